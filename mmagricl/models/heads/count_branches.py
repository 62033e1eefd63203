"""Graft's counting branches, one for each way to count: density, regression, segmentation, detection."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.ops import nms

from mmagricl.data.instances import counted_leaves, leaves_of
from mmagricl.data.records import Box, Record
from mmagricl.models.heads.box_branch import Body, BoxBranch, BoxTargets
from mmagricl.registry import MODELS

_SUBCELLS = 4


class CountBranch(nn.Module):
    """Projects each sensor's map, averages those that are present, and refines the result."""

    needs_instances = False
    has_few_images = False  # the counter sets this before training

    def __init__(
        self,
        *,
        in_channels: int,
        sensors: int,
        grid: int,
        channels: int = 64,
        dilations: Sequence[int] = (),
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.grid, self.channels, self.dropout = grid, channels, dropout
        self.projections = nn.ModuleList(nn.Linear(in_channels, channels) for _ in range(sensors))
        self.body = Body(channels, dilations)

    def forward(self, maps: Sequence[Tensor], present: Tensor) -> Tensor:
        """Map each sensor's (batch, grid, grid, in_channels) to (batch, grid, grid, channels)."""
        shares = (present / present.sum(1, keepdim=True))[:, :, None, None, None]
        projected = [project(maps[i]) * shares[:, i].to(maps[i].dtype) for i, project in enumerate(self.projections)]
        cells = F.gelu(sum(projected[1:], projected[0]))
        if self.training:
            cells = cells * F.dropout(torch.ones_like(cells[:, :1, :1]), self.dropout)
        return self.body(cells).float()

    @abstractmethod
    def count(self, cells: Tensor) -> Tensor: ...

    def loss(self, cells: Tensor, records: Sequence[Record]) -> dict[str, Tensor]:
        truth = cells.new_tensor([record.count for record in records])
        return {"loss_count": F.smooth_l1_loss(self.count(cells), truth)}


@MODELS.register_module()
class DensityBranch(CountBranch):
    """Sums a density over the cells. Where `instances` say where the leaves are, the density follows them.

    To spread a leaf evenly, each cell must learn the whole leaf's area, which takes many images. With few, an
    outlined leaf need only hold a mass of one, anywhere within it. Boxes overlap too much for that.
    """

    def __init__(self, *, leaf_weight: float = 3.0, density_weight: float = 10.0, **branch: Any) -> None:
        super().__init__(**branch)
        self.leaf_weight, self.density_weight = leaf_weight, density_weight
        self.output = nn.Linear(self.channels, 1)
        nn.init.normal_(self.output.weight, std=0.01)
        nn.init.constant_(self.output.bias, -1)

    def density(self, cells: Tensor) -> Tensor:
        # Scaled so that an untrained branch counts about six leaves on any grid.
        return F.softplus(self.output(cells)[..., 0]) * (18 / self.grid**2)

    def count(self, cells: Tensor) -> Tensor:
        return self.density(cells).sum((1, 2))

    def loss(self, cells: Tensor, records: Sequence[Record]) -> dict[str, Tensor]:
        losses = super().loss(cells, records)
        losses |= {"loss_leaves": cells.new_zeros(()), "loss_density": cells.new_zeros(())}
        for density, record in zip(self.density(cells), records, strict=True):
            if leaves := counted_leaves(record, self.grid):
                maps = torch.from_numpy(leaves.maps / leaves.maps.sum((0, 1)).clip(1e-9)).to(cells)
                if leaves.outlined and self.has_few_images:
                    losses["loss_leaves"] += self.leaf_weight * leaf_error(density, maps) / len(records)
                else:
                    error = (self.grid / 24) ** 2 * ((density - maps.sum(2)) ** 2).sum()
                    losses["loss_density"] += self.density_weight * error / len(records)
        return losses


def leaf_error(density: Tensor, maps: Tensor) -> Tensor:
    """Sum each leaf's squared distance from a mass of one, and the mass that lies on no leaf.

    `maps` is (grid, grid, leaves), each summing to one. Leaves divide a cell in the ratio of their values there,
    so a sliver holds its own beside a large leaf.
    """
    owners = maps / maps.sum(2, keepdim=True).clamp(min=1e-9)
    masses = (density[..., None] * owners).sum((0, 1))
    return ((masses - 1) ** 2).sum() + density.sum() - masses.sum()


@MODELS.register_module()
class RegressionBranch(CountBranch):
    """Regresses the count from the mean of the cells."""

    def __init__(self, **branch: Any) -> None:
        super().__init__(**branch)
        self.output = nn.Sequential(nn.Linear(self.channels, self.channels), nn.GELU(), nn.Linear(self.channels, 1))

    def count(self, cells: Tensor) -> Tensor:
        return self.output(cells.mean((1, 2)))[:, 0]


@MODELS.register_module()
class SegmentationBranch(CountBranch):
    """Segments the leaves' cores, which do not touch, and counts the regions of `least_pixels` or more."""

    needs_instances = True

    def __init__(self, *, least_pixels: int = 3, **branch: Any) -> None:
        super().__init__(**branch)
        self.least_pixels = least_pixels
        self.output = nn.Linear(self.channels, _SUBCELLS**2)

    def logits(self, cells: Tensor) -> Tensor:
        return F.pixel_shuffle(self.output(cells).permute(0, 3, 1, 2), _SUBCELLS)[:, 0]

    def count(self, cells: Tensor) -> Tensor:
        regions = [scipy.ndimage.label(mask)[0] for mask in (self.logits(cells) > 0).cpu().numpy()]
        return cells.new_tensor([(np.bincount(each.ravel())[1:] >= self.least_pixels).sum() for each in regions])

    def loss(self, cells: Tensor, records: Sequence[Record]) -> dict[str, Tensor]:
        cores = np.zeros((len(records), *[_SUBCELLS * self.grid] * 2), np.float32)
        for core, record in zip(cores, records, strict=True):
            for leaf in _leaf_masks(record, len(core)):
                depth = scipy.ndimage.distance_transform_cdt(leaf)
                core[depth > depth.max() / 2] = 1
        logits, wanted = self.logits(cells), torch.from_numpy(cores).to(cells)
        return {"loss_mask": 10 * F.binary_cross_entropy_with_logits(logits, wanted, pos_weight=wanted.new_tensor(3))}


@MODELS.register_module()
class DetectionBranch(CountBranch):
    """Detects each leaf, and counts the boxes that score `threshold` or more."""

    needs_instances = True

    def __init__(self, *, threshold: float = 0.4, **branch: Any) -> None:
        super().__init__(**branch)
        self.threshold = threshold
        self.boxes = BoxBranch(in_channels=self.channels, classes=1, grid=self.grid, channels=self.channels)

    def count(self, cells: Tensor) -> Tensor:
        found = zip(*self.boxes.detect(self.boxes(cells), 200), strict=True)
        return torch.stack(
            [(scores[nms(boxes, scores[:, 0], 0.5)] >= self.threshold).sum() for boxes, scores in found]
        ).float()

    def loss(self, cells: Tensor, records: Sequence[Record]) -> dict[str, Tensor]:
        size, labelled = _SUBCELLS * self.grid, []
        for record in records:
            extents = [scipy.ndimage.find_objects(leaf.astype(np.uint8))[0] for leaf in _leaf_masks(record, size)]
            boxes = tuple(Box("leaf", (x.start, y.start, x.stop, y.stop)) for y, x in extents)
            labelled.append(replace(record, width=size, height=size, boxes=boxes))
        return self.boxes.loss(self.boxes(cells), BoxTargets.of(labelled, ["leaf"], self.grid, cells.device))


def _leaf_masks(record: Record, size: int) -> list[np.ndarray]:
    leaves = leaves_of(record, size)
    assert leaves is not None, "the counter checks this before training"
    return [leaf >= leaf.max() / 2 for leaf in np.moveaxis(leaves.maps, 2, 0)]
