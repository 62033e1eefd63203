"""Distillation losses for two-stage detectors. The background is the last class."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from mmagricl.models.losses.term import LossTerm, mean
from mmagricl.models.teacher import Comparison
from mmagricl.registry import MODELS


class DetectionLoss(LossTerm):
    job = "detection"
    needs_backbone = False  # whether the teacher must run a backbone of its own


@MODELS.register_module()
class RoILogitLoss(DetectionLoss):
    """ILOD: squared difference of the old classes' and the background's logits, each model's centred."""

    def forward(self, pair: Comparison) -> Tensor:
        new, old = (side.logits - side.logits.mean(1, keepdim=True) for side in pair.roi_outputs)
        return mean((torch.cat([new[:, : old.shape[1] - 1], new[:, -1:]], 1) - old) ** 2)


@MODELS.register_module()
class RoIBoxLoss(DetectionLoss):
    """ILOD: squared distance of the old classes' box deltas."""

    def forward(self, pair: Comparison) -> Tensor:
        new, old = (side.deltas for side in pair.roi_outputs)
        return mean(((new[:, : old.shape[1]] - old) ** 2).sum(2))


@MODELS.register_module()
class RPNLoss(DetectionLoss):
    """Faster-ILOD: objectness may not fall below the teacher's; where it is `margin` below, boxes count too."""

    def __init__(self, *, margin: float = 0.1, **term: Any) -> None:
        super().__init__(**term)
        self.margin = margin

    def forward(self, pair: Comparison) -> Tensor:
        drop = (_by_anchor(pair.old.rpn[0], 1) - _by_anchor(pair.new.rpn[0], 1))[:, 0]
        moved = ((_by_anchor(pair.old.rpn[1], 4) - _by_anchor(pair.new.rpn[1], 4)) ** 2).sum(1)
        return mean(drop.relu() ** 2 + (drop > self.margin) * moved)


@MODELS.register_module()
class FeatureMapLoss(DetectionLoss):
    """Faster-ILOD: centred backbone activations may not fall below the teacher's. Levels are averaged."""

    needs_backbone = True

    def forward(self, pair: Comparison) -> Tensor:
        gaps = [old.float() - new.float() for old, new in zip(pair.old.maps, pair.new.maps, strict=True)]
        return torch.stack([(gap - gap.mean()).relu().mean() for gap in gaps]).mean()


@MODELS.register_module()
class UnbiasedLogitLoss(DetectionLoss):
    """MMA: the teacher's background stands for the student's background and new classes together."""

    def forward(self, pair: Comparison) -> Tensor:
        new, old = pair.roi_outputs
        classes, logs = old.logits.shape[1] - 1, new.logits.log_softmax(1)
        merged = torch.cat([logs[:, :classes], logs[:, classes:].logsumexp(1, keepdim=True)], 1)
        return -mean(old.logits.softmax(1) * merged)


@MODELS.register_module()
class AttentiveRoILoss(DetectionLoss):
    """ABR: RoI features stay close where the teacher attends, and so does the attention itself."""

    needs_backbone = True

    def __init__(self, *, attention_weight: float = 1.0, **term: Any) -> None:
        super().__init__(**term)
        self.attention_weight = attention_weight

    def forward(self, pair: Comparison) -> Tensor:
        new, old = (side.pooled.float().flatten(2) for side in pair.roi_outputs)
        new_attention, old_attention = (f.shape[2] * (f**2).mean(1, keepdim=True).softmax(2) for f in (new, old))
        drift = mean((old_attention - new_attention).abs())
        return mean(old_attention * (old - new) ** 2) + self.attention_weight * drift


@MODELS.register_module()
class UnbiasedCrossEntropy(nn.Module):
    """MMA's `loss_cls` for the box head: a background RoI may also be an old class, which is unlabelled now."""

    def __init__(self, *, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.loss_weight = loss_weight
        self.old_classes = 0  # set by the detector at each step

    def forward(
        self,
        logits: Tensor,
        labels: Tensor,
        weight: Tensor,
        avg_factor: float,
        reduction_override: None = None,
    ) -> Tensor:
        logs = logits.log_softmax(1)
        unlabelled = torch.cat([logs[:, : self.old_classes], logs[:, -1:]], 1).logsumexp(1)
        picked = torch.where(labels == logits.shape[1] - 1, unlabelled, logs.gather(1, labels[:, None])[:, 0])
        return -self.loss_weight * (weight * picked).sum() / avg_factor


def _by_anchor(levels: Sequence[Tensor], values: int) -> Tensor:
    return torch.cat([level.permute(0, 2, 3, 1).reshape(-1, values) for level in levels])
