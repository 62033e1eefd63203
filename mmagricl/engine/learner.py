"""The two places where hooks reach into an optimisation step."""

import math
from collections.abc import Sequence
from typing import Any, Self

import torch
from mmengine.dist import all_reduce, all_reduce_params, get_world_size
from mmengine.model import BaseModel
from mmengine.optim import OptimWrapper
from torch import Tensor, nn

from mmagricl.data.dataset import Sample
from mmagricl.engine.hooks.task_hook import TaskHook
from mmagricl.errors import InputError
from mmagricl.models.base import ContinualModel


def average_over_processes(gradients: list[Tensor]) -> None:
    """Unlike DDP, averaging by hand allows unused weights and several backward passes a step."""
    all_reduce_params(gradients, op="mean")


def gradient_of(parameter: nn.Parameter) -> Tensor:
    """Return the parameter's gradient, giving it one of zeros if the batch did not reach it."""
    if parameter.grad is None:
        parameter.grad = torch.zeros_like(parameter)
    return parameter.grad


class Learner(BaseModel):
    """What MMEngine's Runner trains: the model, with the hooks' samples and loss terms added."""

    def __init__(self, model: ContinualModel, hooks: Sequence[TaskHook]) -> None:
        super().__init__()
        self.model = model
        self.hooks = hooks

    def train(self, mode: bool = True) -> Self:
        if self.model.training != mode:
            self.model.train(mode)
        self.training = mode
        return self

    def forward(self, batch: list[Sample], mode: str = "loss") -> dict[str, Any]:
        for hook in self.hooks:
            batch = hook.extend_batch(batch)
        trace = self.model.loss(batch)
        losses = dict(trace.losses)
        for hook in self.hooks:
            losses.update(hook.losses(trace))
        return losses

    def train_step(self, batch: list[Sample], optim_wrapper: OptimWrapper) -> dict[str, Tensor]:
        loss, terms = self.parse_losses(self(batch))
        # Summed, so that all processes stop together.
        total = loss.detach().clone()
        all_reduce(total)
        if not math.isfinite(total):
            broken = [name for name, value in terms.items() if name != "loss" and not value.isfinite()]
            raise InputError(
                f"Training stopped: {', '.join(broken) or 'the loss'} is no longer finite. The last good "
                "checkpoint is kept. Lower the learning rate, or that term's weight."
            )
        optim_wrapper.update_params(loss)
        return terms


class HookedOptimWrapper(OptimWrapper):
    """Averages the gradients over processes and shows them to the hooks, before clipping and the update."""

    hooks: Sequence[TaskHook] = ()

    def step(self, **kwargs: Any) -> None:
        if get_world_size() > 1:
            trained = [p for group in self.optimizer.param_groups for p in group["params"]]
            average_over_processes([gradient_of(parameter) for parameter in trained])
        for hook in self.hooks:
            hook.before_optimizer_step()
        super().step(**kwargs)
