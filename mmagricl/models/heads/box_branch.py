"""Graft's detection branch: a small dense head on the trunk's map."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torchvision.ops import generalized_box_iou_loss

from mmagricl.data.pixels import turn_tensor
from mmagricl.data.records import Record
from mmagricl.registry import MODELS

_EMPTY_LOGIT = -4.6  # a score of 0.01
_PADDING, _IGNORED = -2, -1


class BoxTargets(NamedTuple):
    """Padded (batch, boxes, 4) corners in cells, and (batch, boxes) labels, below 0 where not to be learned."""

    boxes: Tensor
    labels: Tensor

    @classmethod
    def of(cls, records: Sequence[Record], names: Sequence[str], grid: int, device: torch.device) -> "BoxTargets":
        rows = []
        for record in records:
            boxes = [[*box.xyxy, _IGNORED if box.ignored else names.index(box.name)] for box in record.boxes]
            scale = [grid / record.width, grid / record.height] * 2 + [1]
            rows.append(torch.tensor(boxes or [[_PADDING] * 5]) * torch.tensor(scale))
        padded = pad_sequence(rows, batch_first=True, padding_value=_PADDING).to(device)
        return cls(padded[..., :4], padded[..., 4].long())


def _norm(channels: int) -> nn.GroupNorm:
    # On a CPU, groups narrower than a 16-value vector are ten times slower.
    return nn.GroupNorm(max(1, channels // 16), channels)


class Body(nn.Module):
    """Residual 3x3 blocks."""

    def __init__(self, channels: int, dilations: Sequence[int]) -> None:
        super().__init__()
        self.dilations = list(dilations)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(channels, channels, 3, padding=dilation, dilation=dilation, bias=False),
                _norm(channels),
                nn.SiLU(),
            )
            for dilation in dilations
        ).to(memory_format=torch.channels_last)

    def forward(self, cells: Tensor) -> Tensor:
        """Refine (batch, grid, grid, channels)."""
        cells = cells.permute(0, 3, 1, 2)
        for block in self.blocks:
            cells = cells + block(cells)
        return cells.permute(0, 2, 3, 1)


@MODELS.register_module()
class BoxBranch(nn.Module):
    """Predicts, for each cell, class logits and a distribution over the distance to each side of a box."""

    def __init__(
        self,
        *,
        in_channels: int,
        classes: int,
        grid: int,
        channels: int = 64,
        dilations: Sequence[int] = (1, 2, 4),
        bins: int = 17,
        top_cells: int = 13,
    ) -> None:
        super().__init__()
        self.grid, self.bins, self.top_cells = grid, bins, top_cells
        self.project = nn.Linear(in_channels, channels)
        # The trunk's cells share a large mean, which without this norm makes short training unstable.
        self.settle = nn.Sequential(_norm(channels), nn.SiLU())
        self.body = Body(channels, dilations)
        self.classify = nn.Linear(channels, classes)
        self.locate = nn.Linear(channels, 4 * bins)
        nn.init.normal_(self.classify.weight, std=0.01)
        nn.init.constant_(self.classify.bias, _EMPTY_LOGIT)
        # Bins are finer near the cell, where small boxes need them.
        self.register_buffer("reach", 0.75 * grid * torch.linspace(0, 1, bins) ** 1.5, persistent=False)
        middles = torch.arange(grid) + 0.5
        self.register_buffer("centres", torch.cartesian_prod(middles, middles).flip(1), persistent=False)

    reach: Tensor
    centres: Tensor

    def forward(self, maps: Tensor, turns: Sequence[int] = ()) -> Tensor:
        """Map (batch, grid, grid, in_channels) to (batch, cells, channels), each map turned to its view in `turns`."""
        cells = self.project(maps)
        if any(turns):
            # After the projection there is far less to move.
            cells = torch.cat([turn_tensor(each, turn) for each, turn in zip(cells.split(1), turns, strict=True)])
        return self.refine(cells)

    def refine(self, cells: Tensor) -> Tensor:
        """Finish `forward` from a projected map."""
        cells = self.settle(cells.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        return self.body(cells).flatten(1, 2)

    def detect(self, cells: Tensor, candidates: int) -> tuple[Tensor, Tensor]:
        """Return the best cells' (batch, candidates, 4) boxes, in cells, and their class scores."""
        logits = self.classify(cells).float()
        best = logits.amax(-1).topk(min(candidates, self.grid**2), dim=1).indices
        rows = torch.arange(cells.shape[0], device=cells.device)[:, None]
        boxes = self._decode(self.locate(cells[rows, best]), self.centres[best])
        return boxes.clamp(0, self.grid), logits[rows, best].sigmoid()

    def loss(self, cells: Tensor, targets: BoxTargets) -> dict[str, Tensor]:
        """Cross-entropy on the aligned score, GIoU, and the distribution loss."""
        logits = self.classify(cells).float()
        with torch.no_grad():
            inside = self._inside(targets.boxes)
            image, box, cell, quality = self._assign(cells, logits, targets, inside)
            wanted = torch.zeros_like(logits)
            wanted[image, cell, targets.labels[image, box]] = quality
            counted = ~(inside & (targets.labels == _IGNORED)[..., None]).any(1)
            counted[image, cell] = True
            total = quality.sum().clamp(min=1)
        truth, centres = targets.boxes[image, box], self.centres[cell]
        sides = self.locate(cells[image, cell]).float()
        overlap = generalized_box_iou_loss(self._decode(sides, centres), truth)
        spread = -(self._two_hot(truth, centres) * sides.unflatten(-1, (4, self.bins)).log_softmax(-1)).sum(-1)
        score = F.binary_cross_entropy_with_logits(logits, wanted, counted[..., None].float(), reduction="sum")
        return {
            "loss_score": score / total,
            "loss_giou": 2.5 * (overlap * quality).sum() / total,
            "loss_sides": 0.5 * (spread.mean(-1) * quality).sum() / total,
        }

    def _decode(self, sides: Tensor, centres: Tensor) -> Tensor:
        distances = (sides.float().unflatten(-1, (4, self.bins)).softmax(-1) * self.reach).sum(-1)
        return torch.cat([centres - distances[..., :2], centres + distances[..., 2:]], -1)

    def _two_hot(self, boxes: Tensor, centres: Tensor) -> Tensor:
        distances = torch.cat([centres - boxes[:, :2], boxes[:, 2:] - centres], -1).clamp(min=0)
        upper = torch.bucketize(distances, self.reach).clamp(1, self.bins - 1)
        share = ((distances - self.reach[upper - 1]) / (self.reach[upper] - self.reach[upper - 1])).clamp(max=1)
        return F.one_hot(upper, self.bins) * share[..., None] + F.one_hot(upper - 1, self.bins) * (1 - share[..., None])

    def _inside(self, boxes: Tensor) -> Tensor:
        """Mark (batch, boxes, cells). The cell under a box's centre always counts, however small the box."""
        middles = self.centres[: self.grid, 0]
        low, high = boxes[..., :2, None], boxes[..., 2:, None]
        within = ((middles > low) & (middles < high)) | ((middles - (low + high) / 2).abs() <= 0.5)
        return (within[..., 1, :, None] & within[..., 0, None, :]).flatten(2)

    def _assign(self, cells: Tensor, logits: Tensor, targets: BoxTargets, inside: Tensor) -> tuple[Tensor, ...]:
        """Task-aligned assignment, for the whole batch at once: (image, box, cell, target score) per match."""
        inside = inside & (targets.labels >= 0)[..., None]
        image, box, cell = inside.nonzero(as_tuple=True)
        guess = self._decode(self.locate(cells[image, cell]), self.centres[cell])
        overlap, aligned = torch.zeros((2, *inside.shape), device=cells.device)
        overlap[image, box, cell] = ious = _paired_iou(guess, targets.boxes[image, box]).clamp(min=1e-3)
        aligned[image, box, cell] = logits[image, cell, targets.labels[image, box]].sigmoid() * ious**6 + 1e-30
        best = aligned.topk(min(self.top_cells, aligned.shape[-1]), dim=-1).indices
        overlap *= torch.zeros_like(inside).scatter_(-1, best, True)
        # A cell wanted by two boxes goes to the one that it fits better.
        overlap *= torch.zeros_like(inside).scatter_(1, overlap.argmax(1, keepdim=True), True)
        aligned *= overlap > 0
        quality = aligned / aligned.amax(-1, keepdim=True).clamp(min=1e-30) * overlap.amax(-1, keepdim=True)
        matches = overlap.nonzero(as_tuple=True)
        return *matches, quality[matches]


def _paired_iou(first: Tensor, second: Tensor) -> Tensor:
    shared = (first[:, 2:].minimum(second[:, 2:]) - first[:, :2].maximum(second[:, :2])).clamp(min=0).prod(1)
    areas = (first[:, 2:] - first[:, :2]).prod(1) + (second[:, 2:] - second[:, :2]).prod(1)
    return shared / (areas - shared).clamp(min=1e-9)
