"""RoIAlign as one weighted gather."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from mmdet.models.roi_heads import SingleRoIExtractor
from torch import Tensor

from mmagricl.registry import MODELS


@MODELS.register_module()
class GatherRoIExtractor(SingleRoIExtractor):
    """Gives what SingleRoIExtractor gives with an aligned, averaging RoIAlign of fixed `sampling_ratio`.

    Each bin is a weighted sum of cells, so all bins of all levels take one `embedding_bag`. That works on
    whole channel vectors, where RoIAlign's CPU kernel goes value by value.
    """

    def forward(self, feats: Sequence[Tensor], rois: Tensor, roi_scale_factor: float | None = None) -> Tensor:
        layer = self.roi_layers[0]
        if layer.sampling_ratio <= 0 or not layer.aligned or layer.pool_mode != "avg" or roi_scale_factor:
            return super().forward([level.float() for level in feats], rois, roi_scale_factor)
        rows, columns = layer.output_size
        table = torch.cat([level.permute(0, 2, 3, 1).flatten(0, 2) for level in feats])
        sizes = torch.tensor([level.shape[-2:] for level in feats], device=rois.device)
        cells = len(feats[0]) * sizes.prod(1)
        levels = self.map_roi_levels(rois, len(feats))
        height, width = sizes[levels].T
        corners = rois[:, 1:] / rois.new_tensor(self.featmap_strides)[levels, None] - 0.5
        ys, y_weights = _taps(corners[:, 1], corners[:, 3], height, rows, layer.sampling_ratio)
        xs, x_weights = _taps(corners[:, 0], corners[:, 2], width, columns, layer.sampling_ratio)
        first = (cells.cumsum(0) - cells)[levels] + rois[:, 0].long() * height * width
        starts = first[:, None, None] + ys * width[:, None, None]
        indices = starts[:, :, None, :, None] + xs[:, None, :, None, :]
        weights = y_weights[:, :, None, :, None] * x_weights[:, None, :, None, :]
        taps = (2 * layer.sampling_ratio) ** 2
        with torch.autocast(rois.device.type, enabled=False):
            bins = F.embedding_bag(
                indices.view(-1, taps), table.float(), mode="sum", per_sample_weights=weights.view(-1, taps)
            )
        return bins.to(table.dtype).view(len(rois), rows, columns, table.shape[1]).permute(0, 3, 1, 2)


def _taps(start: Tensor, end: Tensor, length: Tensor, bins: int, ratio: int) -> tuple[Tensor, Tensor]:
    """Return the (rois, bins, 2 * ratio) cells along one axis that each bin reads, and their weights."""
    steps = (torch.arange(bins * ratio, device=start.device) + 0.5) / (bins * ratio)
    points, last = start[:, None] + (end - start)[:, None] * steps, length[:, None] - 1
    inside = (points >= -1) & (points <= last + 1)
    points = points.nan_to_num().clamp(min=0).minimum(last)
    below = points.long()
    share = points - below
    cells = torch.stack([below, (below + 1).minimum(last)], -1)
    weights = torch.stack([1 - share, share], -1) * inside[..., None] / ratio
    return cells.view(-1, bins, 2 * ratio), weights.view(-1, bins, 2 * ratio)
