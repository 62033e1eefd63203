"""The hook from which methods are built."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mmengine.hooks import Hook
from torch import Tensor

from mmagricl.data.dataset import Sample, TaskDataset
from mmagricl.errors import InputError
from mmagricl.models.base import ContinualModel, Trace
from mmagricl.models.graft import Graft
from mmagricl.models.losses.term import LossTerm
from mmagricl.registry import MODELS


@dataclass(frozen=True)
class Step:
    """One task as the model trains on it. `dataset.records` is all the data that hooks may read."""

    model: ContinualModel
    dataset: TaskDataset
    seed: int


class TaskHook(Hook):
    """An MMEngine hook that lasts for the whole sequence, and can add to the loss and change gradients.

    The calls come in the order below, among MMEngine's own; those from `extend_batch` to
    `before_optimizer_step` come at every iteration. Draw random numbers from torch, NumPy or `random`:
    they are seeded by task, iteration and process.
    """

    def check(self, model: ContinualModel, hooks: Sequence[Hook], steps: Sequence[Sequence[str]]) -> None:
        """Refuse, before any training, a model or another hook with which this one cannot work."""

    def before_growth(self, model: ContinualModel) -> None:
        """See the model as the previous step left it."""

    def before_task(self, step: Step) -> None:
        """See the grown model and the step's data."""

    def extend_batch(self, batch: list[Sample]) -> list[Sample]:
        """Add samples, or change their targets."""
        return batch

    def losses(self, trace: Trace) -> Mapping[str, Tensor]:
        """Return further loss terms. Only those with "loss" in their name are summed."""
        return {}

    def before_optimizer_step(self) -> None:
        """Change the gradients, which are already averaged over all processes."""

    def after_task(self, step: Step) -> None:
        """Update what is carried to later steps. Every process must end with the same state."""

    def state_dict(self) -> dict[str, Any]:
        """Return what is carried from step to step, as tensors and plain data."""
        return {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take back what `state_dict` returned."""


def clash(part: object, other: object, reason: str) -> InputError:
    return InputError(f"{type(part).__name__} cannot work with {type(other).__name__}: {reason}.")


def build_terms(losses: Mapping[str, Any] | None) -> dict[str, LossTerm]:
    return {name: MODELS.build(loss) for name, loss in (losses or {}).items() if loss is not None}


def check_terms(hook: TaskHook, terms: Mapping[str, LossTerm], model: ContinualModel) -> None:
    """Refuse Graft, which has nothing for a loss term to protect, and terms of the other job."""
    if isinstance(model, Graft):
        raise clash(hook, model, "Graft shares no trained weights between steps, so it has none to protect")
    for term in terms.values():
        if term.job != model.job:
            raise clash(term, model, f"the loss is for {term.job}, and the model for {model.job}")
