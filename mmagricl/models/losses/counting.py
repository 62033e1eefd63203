"""Replay and distillation losses for counters."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from mmagricl.models.counters.fusion import CountTrace, FusionCounter
from mmagricl.models.losses.term import LossTerm, mean
from mmagricl.models.teacher import Comparison
from mmagricl.registry import MODELS


class ReplayLoss(LossTerm):
    """A loss of the memory hook. Terms with the same `draw` share one batch from memory."""

    job = "counting"

    def __init__(self, *, draw: int = 0, **term: Any) -> None:
        super().__init__(**term)
        self.draw = draw

    def forward(self, given: tuple[FusionCounter, CountTrace]) -> Tensor:
        model, trace = given
        return self.on_replayed(model, trace.rows(lambda sample: sample.draw == self.draw))

    def on_replayed(self, model: FusionCounter, trace: CountTrace) -> Tensor:
        raise NotImplementedError


@MODELS.register_module()
class InputReplayLoss(ReplayLoss):
    """The model's own loss on stored images."""

    def on_replayed(self, model: FusionCounter, trace: CountTrace) -> Tensor:
        return F.smooth_l1_loss(trace.counts, trace.truth)


@MODELS.register_module()
class FeatureReplayLoss(ReplayLoss):
    """The head's loss on stored features."""

    def on_replayed(self, model: FusionCounter, trace: CountTrace) -> Tensor:
        stored = torch.stack([sample.feature for sample in trace.batch if sample.feature is not None])
        return F.smooth_l1_loss(model.head(stored.to(model.device)), trace.truth)


@MODELS.register_module()
class OutputReplayLoss(ReplayLoss):
    """DER: the squared change of the prediction since the image was stored."""

    def on_replayed(self, model: FusionCounter, trace: CountTrace) -> Tensor:
        return F.mse_loss(trace.counts, trace.counts.new_tensor([sample.output for sample in trace.batch]))


class CountDistillationLoss(LossTerm):
    job = "counting"
    needs_backbone = True


@MODELS.register_module()
class FusedFeatureLoss(CountDistillationLoss):
    """Squared change of the fused feature: its mean, or with `summed` the paper's squared norm."""

    def __init__(self, *, summed: bool = False, **term: Any) -> None:
        super().__init__(**term)
        self.summed = summed

    def forward(self, pair: Comparison) -> Tensor:
        change = (pair.new.features - pair.old.features) ** 2
        return mean(change.sum(1) if self.summed else change)


@MODELS.register_module()
class CountChangeLoss(CountDistillationLoss):
    def forward(self, pair: Comparison) -> Tensor:
        return mean((pair.new.counts - pair.old.counts) ** 2)


@MODELS.register_module()
class SpatialAttentionLoss(CountDistillationLoss):
    """KL divergence of where each encoder responds, from where the teacher's did."""

    def forward(self, pair: Comparison) -> Tensor:
        new, old = (side.attention.log_softmax(2) for side in (pair.new, pair.old))
        return mean(F.kl_div(new, old, reduction="none", log_target=True).sum(2)[pair.new.present])


@MODELS.register_module()
class QueryTokenLoss(CountDistillationLoss):
    """Cosine distance of the first sensor's token from the teacher's."""

    def forward(self, pair: Comparison) -> Tensor:
        distances = 1 - F.cosine_similarity(pair.new.tokens[:, 0], pair.old.tokens[:, 0])
        return mean(distances[pair.new.present[:, 0]])
