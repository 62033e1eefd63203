"""Elastic weight consolidation, for counters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmengine.dist import all_reduce_params
from mmengine.hooks import Hook
from torch import Tensor

from mmagricl.data.records import Record
from mmagricl.engine.hooks.task_hook import Step, TaskHook, check_terms, clash
from mmagricl.engine.learner import gradient_of
from mmagricl.models.base import ContinualModel
from mmagricl.progress import bar, my_share
from mmagricl.registry import HOOKS


def fisher_information(model: Any, records: Sequence[Record]) -> dict[str, Tensor]:
    """Return the mean squared gradient of the predicted count: the Fisher for unit Gaussian noise."""
    names, parameters = zip(*((n, p) for n, p in model.named_parameters() if p.requires_grad), strict=True)
    totals = [torch.zeros_like(parameter) for parameter in parameters]
    for record in bar("Fisher", my_share(records)):
        count = model.trace(model.samples([record])).counts.sum()
        gradients = torch.autograd.grad(count, parameters, materialize_grads=True)
        torch._foreach_addcmul_(totals, gradients, gradients)
    all_reduce_params(totals)
    return {name: total / len(records) for name, total in zip(names, totals, strict=True)}


@HOOKS.register_module()
class EWCHook(TaskHook):
    """Penalises (weight / 2) * the sum over earlier tasks of Fisher * (parameter - its value then) ** 2.

    That sum is itself one quadratic, so a single Fisher and centre are kept, whatever the number of tasks,
    and the penalty's gradient is added directly. The Fisher is taken over at most `most_samples`.
    """

    # Before any projection of the gradient.
    priority = "ABOVE_NORMAL"

    def __init__(self, *, weight: float = 1.0, most_samples: int | None = None) -> None:
        self.weight, self.most_samples = weight, most_samples
        self.fisher: dict[str, Tensor] = {}
        self.centre: dict[str, Tensor] = {}

    def check(self, model: ContinualModel, hooks: Sequence[Hook], steps: Sequence[Sequence[str]]) -> None:
        check_terms(self, {}, model)
        if model.job != "counting":
            raise clash(self, model, "its Fisher information is that of a predicted count")

    def before_task(self, step: Step) -> None:
        self.parameters = dict(step.model.named_parameters())
        self._move(step.model.device)

    @torch.no_grad()
    def before_optimizer_step(self) -> None:
        for name, fisher in self.fisher.items():
            parameter = self.parameters[name]
            gradient_of(parameter).addcmul_(fisher, parameter - self.centre[name], value=self.weight)

    def after_task(self, step: Step) -> None:
        records = step.dataset.records
        chosen = [records[i] for i in sorted(np.random.permutation(len(records))[: self.most_samples])]
        parameters = dict(step.model.named_parameters())
        for name, fisher in fisher_information(step.model, chosen).items():
            now = parameters[name].detach()
            total = self.fisher.get(name, 0) + fisher
            self.centre[name] = self.centre.get(name, now).lerp(now, fisher / total.clamp(min=1e-30))
            self.fisher[name] = total

    def state_dict(self) -> dict[str, Any]:
        return {"fisher": self.fisher, "centre": self.centre}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.fisher, self.centre = state["fisher"], state["centre"]

    def _move(self, device: torch.device) -> None:
        self.load_state_dict({k: {n: t.to(device) for n, t in state.items()} for k, state in self.state_dict().items()})
