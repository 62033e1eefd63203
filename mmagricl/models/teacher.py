"""The previous step's model, frozen, and what it makes of the student's batch."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from mmagricl.models.detectors.two_stage import RoIOutputs, as_rois
from mmagricl.registry import MODELS


def frozen_copy(model: Any) -> Any:
    """Copy a model for use outside the student's modules, where no `train()` or checkpoint reaches it."""
    model.zero_grad()
    return copy.deepcopy(model).requires_grad_(False).eval()


@MODELS.register_module()
class Teacher:
    """Runs the whole previous model or, if `head_only`, its head on the student's backbone maps.

    A detector's RoI heads are compared on `rois` boxes an image, drawn from the teacher's `best_proposals`.
    A counter is compared on the step's own samples or, if `on_memory`, on those replayed from memory.
    """

    def __init__(
        self, *, head_only: bool = False, rois: int = 64, best_proposals: int = 128, on_memory: bool = False
    ) -> None:
        self.head_only, self.rois, self.best_proposals, self.on_memory = (
            head_only,
            rois,
            best_proposals,
            on_memory,
        )
        self.model: Any = None

    def learn_from(self, model: Any) -> None:
        self.model = frozen_copy(model)

    def compare(self, student: Any, trace: Any) -> "Comparison":
        if student.job == "counting":
            trace = trace.rows(lambda sample: (sample.draw is not None) == self.on_memory)
        with torch.no_grad():
            old = self.model.trace(trace.batch, like=trace, head_only=self.head_only)
        return Comparison(self, student, trace, old)


@dataclass
class Comparison:
    """What a distillation loss is given: the student's pass, `new`, and the teacher's, `old`."""

    teacher: Teacher
    student: Any
    new: Any
    old: Any

    @property
    def new_classes(self) -> int:
        return len(self.student.steps[-1])

    @cached_property
    def roi_outputs(self) -> tuple[RoIOutputs, RoIOutputs]:
        """Return both RoI heads' outputs, new and old, on the same boxes."""
        best = [each.bboxes[: self.teacher.best_proposals] for each in self.teacher.model.proposals(self.old)]
        rois = as_rois([boxes[torch.randperm(len(boxes))[: self.teacher.rois]] for boxes in best])
        with torch.no_grad():
            old = self.teacher.model.roi_outputs(self.old, rois)
        return self.student.roi_outputs(self.new, rois), old
