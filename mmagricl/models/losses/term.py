"""The base of loss terms that hooks add."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from mmagricl.data.records import Job


class LossTerm(nn.Module):
    """`forward` gives the unweighted value, and `job` says which kind of model it reads.

    `weight` is a number, or (new classes, weight) pairs, of which the last that the step reaches applies.
    """

    job: Job

    def __init__(self, *, weight: float | Sequence[Sequence[float]] = 1.0) -> None:
        super().__init__()
        self._weights = [(0, weight)] if isinstance(weight, int | float) else sorted(map(tuple, weight))

    def weighted(self, given: Any, new_classes: int) -> Tensor:
        reached = [weight for least, weight in self._weights if new_classes >= least]
        return (reached[-1] if reached else self._weights[0][1]) * self(given)


def mean(values: Tensor) -> Tensor:
    """Unlike torch's, this mean of nothing is 0."""
    return values.sum() / max(values.numel(), 1)
