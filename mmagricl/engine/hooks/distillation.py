"""Learning from the previous step's model."""

from collections.abc import Mapping, Sequence
from typing import Any

from mmengine.hooks import Hook
from torch import Tensor

from mmagricl.engine.hooks.memory import MemoryBufferHook
from mmagricl.engine.hooks.task_hook import Step, TaskHook, build_terms, check_terms, clash
from mmagricl.models.base import ContinualModel, Trace
from mmagricl.models.teacher import Teacher
from mmagricl.registry import HOOKS, MODELS


@HOOKS.register_module()
class DistillationHook(TaskHook):
    """Adds each of `losses`, by name, from the second step on. A loss that is set to None is left out."""

    def __init__(self, *, losses: Mapping[str, Any], teacher: Mapping[str, Any] | None = None) -> None:
        self.teacher: Teacher = MODELS.build({"type": "Teacher", **(teacher or {})})
        self.terms = build_terms(losses)

    def check(self, model: ContinualModel, hooks: Sequence[Hook], steps: Sequence[Sequence[str]]) -> None:
        check_terms(self, self.terms, model)
        for term in self.terms.values():
            if self.teacher.head_only and getattr(term, "needs_backbone", True):
                raise clash(term, self.teacher, "with head_only=True the teacher has no features of its own")
        replays = any(isinstance(hook, MemoryBufferHook) and hook.batch_size for hook in hooks)
        if self.teacher.on_memory and not (replays and model.job == "counting"):
            raise clash(self, model, "on_memory=True needs a counter and a MemoryBufferHook that replays")

    def before_growth(self, model: ContinualModel) -> None:
        if model.steps:
            self.teacher.learn_from(model)

    def before_task(self, step: Step) -> None:
        self.student = step.model

    def losses(self, trace: Trace) -> dict[str, Tensor]:
        if self.teacher.model is None:
            return {}
        pair = self.teacher.compare(self.student, trace)
        return {f"loss_distil_{name}": term.weighted(pair, pair.new_classes) for name, term in self.terms.items()}
