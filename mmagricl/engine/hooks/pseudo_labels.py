"""Labelling old classes in a new step's images with the previous model."""

from collections.abc import Sequence
from typing import Any

from mmengine.hooks import Hook
from mmengine.structures import InstanceData
from torchvision.ops import box_iou

from mmagricl.data.dataset import Sample
from mmagricl.engine.hooks.task_hook import TaskHook, clash
from mmagricl.models.base import ContinualModel
from mmagricl.models.detectors.two_stage import IncrementalDetector
from mmagricl.models.teacher import frozen_copy
from mmagricl.registry import HOOKS


@HOOKS.register_module()
class PseudoLabelHook(TaskHook):
    """Adds the teacher's detections as ground truth, unless they overlap a real box by over `max_iou`."""

    def __init__(self, *, rpn_score: float = 0.5, roi_score: float = 0.7, max_iou: float = 0.7) -> None:
        self.rpn_score, self.roi_score, self.max_iou = rpn_score, roi_score, max_iou
        self.teacher: Any = None

    def check(self, model: ContinualModel, hooks: Sequence[Hook], steps: Sequence[Sequence[str]]) -> None:
        if not isinstance(model, IncrementalDetector):
            raise clash(self, model, "pseudo-labels are for a two-stage detector")

    def before_growth(self, model: ContinualModel) -> None:
        if model.steps:
            self.teacher = frozen_copy(model)

    def extend_batch(self, batch: list[Sample]) -> list[Sample]:
        if self.teacher is not None:
            for sample, found in zip(batch, self.teacher.detect(batch), strict=True):
                self.add_labels(sample.inputs["data_sample"], found.cpu())
        return batch

    def add_labels(self, data_sample: Any, found: InstanceData) -> None:
        real = data_sample.gt_instances
        found = found[~(box_iou(found.bboxes, real.bboxes) > self.max_iou).any(1)]

        def with_found(score: float) -> InstanceData:
            kept = found[found.scores > score]
            return InstanceData.cat([real, InstanceData(bboxes=kept.bboxes, labels=kept.labels)])

        data_sample.rpn_instances, data_sample.gt_instances = (
            with_found(self.rpn_score),
            with_found(self.roi_score),
        )
