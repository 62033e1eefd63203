"""MMDetection's Faster R-CNN, learning classes in steps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import cv2
import mmcv
import numpy as np
import torch
from mmengine import ConfigDict
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torchvision.ops import batched_nms

from mmagricl.data.dataset import Sample
from mmagricl.data.pixels import rgb_of
from mmagricl.data.records import Prediction, Record
from mmagricl.hardware import lay_out
from mmagricl.models.backbones.resnet_stages import has_frozen_stem, run_stages, run_stem
from mmagricl.models.base import ContinualModel, Trace
from mmagricl.models.detectors.widening import widen
from mmagricl.models.libraries import import_library
from mmagricl.registry import MODELS


@dataclass
class DetectorTrace(Trace):
    """A pass up to the RPN: `maps` are the backbone's, `features` the neck's, and `rpn` holds each level's
    objectness logits and box deltas.
    """

    images: Tensor
    data_samples: list[Any]
    stem: Tensor | None
    maps: tuple[Tensor, ...]
    features: tuple[Tensor, ...] = ()
    rpn: tuple[list[Tensor], list[Tensor]] = field(default_factory=lambda: ([], []))


@dataclass
class RoIOutputs:
    """(rois, classes + 1) logits with the background last, (rois, classes, 4) deltas, and RoIAlign's output."""

    logits: Tensor
    deltas: Tensor
    pooled: Tensor


@MODELS.register_module()
class IncrementalDetector(ContinualModel):
    """Wraps a two-stage `detector`, whose box head it widens at each step.

    Images are scaled to fit `scale`, (long side, short side). With a GrowBranchResNet, each step's classes
    are predicted from that step's branch. `channels_last` and `share_stem` (with a teacher) only save time.
    """

    job = "detection"
    inference_batch = 4

    def __init__(
        self, *, detector: Mapping[str, Any], scale: Sequence[int], channels_last: bool = True, share_stem: bool = True
    ) -> None:
        super().__init__()
        import_library("mmdet")
        config = ConfigDict(detector)
        config.roi_head.bbox_head.num_classes = 1
        self.detector: Any = MODELS.build(config)
        self.scale, self.share_stem = tuple(scale), share_stem
        self.layout = lay_out(self.detector, channels_last)
        self.box_head.register_forward_hook(_in_float32)

    @property
    def box_head(self) -> Any:
        return self.detector.roi_head.bbox_head

    @property
    def grows_branches(self) -> bool:
        return hasattr(self.detector.backbone, "store_branch")

    def init_weights(self) -> None:
        self.detector.init_weights()

    def grow(self, names: Sequence[str]) -> None:
        if self.steps and self.grows_branches:
            self.detector.backbone.store_branch()
        if hasattr(self.box_head.loss_cls, "old_classes"):
            self.box_head.loss_cls.old_classes = len(self.names)
        super().grow(names)
        widen(self.box_head, len(self.names))

    def feed(self) -> Callable[[Record], Any]:
        return partial(_pack, scale=self.scale, names=self.names)

    def trace(
        self, batch: Sequence[Sample], like: DetectorTrace | None = None, head_only: bool = False
    ) -> DetectorTrace:
        """Run up to the RPN. Another model's pass, `like`, lends its frozen stem or, if `head_only`, its maps."""
        images, data_samples = (like.images, like.data_samples) if like else self._collate(batch)
        backbone, stem = self.detector.backbone, like.stem if like else None
        with self.autocast():
            if like and head_only:
                maps = tuple(level.detach() for level in like.maps)
            elif self.share_stem and has_frozen_stem(backbone):
                stem = run_stem(backbone, images) if stem is None else stem
                maps = run_stages(backbone, stem)
            else:
                maps = backbone(images)
        return self._heads(DetectorTrace(batch, {}, images, data_samples, stem, maps))

    def loss(self, batch: Sequence[Sample]) -> DetectorTrace:
        trace, rpn = self.trace(batch), self.detector.rpn_head
        samples = trace.data_samples
        # Pseudo-labels may give the RPN more boxes than the RoI head.
        boxes = [sample.get("rpn_instances", sample.gt_instances).bboxes for sample in samples]
        objects = [InstanceData(bboxes=each, labels=each.new_zeros(len(each), dtype=torch.long)) for each in boxes]
        metas, ignored = (
            [sample.metainfo for sample in samples],
            [sample.ignored_instances for sample in samples],
        )
        trace.losses = rpn.loss_by_feat(*trace.rpn, objects, metas, ignored)
        proposals = self.proposals(trace, self.detector.train_cfg.rpn_proposal)
        with self.autocast():
            trace.losses |= self.detector.roi_head.loss(trace.features, proposals, samples)
        return trace

    @torch.no_grad()
    def proposals(self, trace: DetectorTrace, config: ConfigDict | None = None) -> list[InstanceData]:
        """Return each image's proposals, best first, by default in the test settings."""
        metas = [sample.metainfo for sample in trace.data_samples]
        return self.detector.rpn_head.predict_by_feat(*trace.rpn, batch_img_metas=metas, cfg=config)

    def roi_outputs(self, trace: DetectorTrace, rois: Tensor) -> RoIOutputs:
        """Run the RoI head on (rois, 5) rows of image number and corners."""
        head = self.detector.roi_head
        with self.autocast():
            pooled = head.bbox_roi_extractor(trace.features[: head.bbox_roi_extractor.num_inputs], rois)
            logits, deltas = self.box_head(head.shared_head(pooled) if head.with_shared_head else pooled)
        return RoIOutputs(logits, deltas.unflatten(1, (-1, 4)), pooled)

    @torch.no_grad()
    def detect(self, batch: Sequence[Sample]) -> list[InstanceData]:
        """Return each image's `bboxes`, in the pixels of the scaled image, with `scores` and `labels`."""
        if not self.grows_branches:
            found = [self._candidates(self.trace(batch), range(len(self.names)))]
        else:
            images, data_samples = self._collate(batch)
            with self.autocast():
                branches = self.detector.backbone.branches(images)
            found = [
                self._candidates(
                    self._heads(DetectorTrace(batch, {}, images, data_samples, None, maps)),
                    [self.names.index(name) for name in names],
                )
                for maps, names in zip(branches, self.steps, strict=True)
            ]
        settings, results = self.detector.test_cfg.rcnn, []
        for parts in zip(*found, strict=True):
            merged = InstanceData.cat(list(parts))
            kept = batched_nms(merged.bboxes, merged.scores, merged.labels, settings.nms.iou_threshold)
            results.append(merged[kept[: settings.max_per_img]])
        return results

    def answer(self, batch: Sequence[Sample]) -> list[Prediction]:
        predictions, names = [], self.names
        for sample, found in zip(batch, self.detect(batch), strict=True):
            boxes = found.bboxes.cpu().numpy() / np.tile(sample.inputs["data_sample"].scale_factor, 2)
            labels = tuple(names[label] for label in found.labels.tolist())
            predictions.append(Prediction(boxes.astype(np.float32), found.scores.cpu().numpy(), labels))
        return predictions

    def _candidates(self, trace: DetectorTrace, labels: Sequence[int]) -> list[InstanceData]:
        """Return each image's boxes of these classes that pass the score threshold, before NMS."""
        proposals = [each.bboxes for each in self.proposals(trace)]
        rois = as_rois(proposals)
        outputs, wanted = self.roi_outputs(trace, rois), torch.tensor(labels, device=self.device)
        scores = outputs.logits.softmax(1)[:, wanted]
        deltas = outputs.deltas.expand(-1, len(self.names), -1)[:, wanted]
        passed, found = scores > self.detector.test_cfg.rcnn.score_thr, []
        for image, sample in enumerate(trace.data_samples):
            roi, column = (passed & (rois[:, :1] == image)).nonzero(as_tuple=True)
            boxes = self.box_head.bbox_coder.decode(rois[roi, 1:], deltas[roi, column], sample.img_shape)
            found.append(InstanceData(bboxes=boxes, scores=scores[roi, column], labels=wanted[column]))
        return found

    def _collate(self, batch: Sequence[Sample]) -> tuple[Tensor, list[Any]]:
        data = {key + "s": [sample.inputs[key] for sample in batch] for key in ("input", "data_sample")}
        data = self.detector.data_preprocessor(data, self.training)
        return data["inputs"].contiguous(memory_format=self.layout), data["data_samples"]

    def _heads(self, trace: DetectorTrace) -> DetectorTrace:
        with self.autocast():
            trace.features = self.detector.neck(trace.maps) if self.detector.with_neck else trace.maps
            logits, deltas = self.detector.rpn_head(trace.features)
        trace.rpn = [level.float() for level in logits], [level.float() for level in deltas]
        return trace


def as_rois(boxes: Sequence[Tensor]) -> Tensor:
    return torch.cat([nn.functional.pad(each, (1, 0), value=image) for image, each in enumerate(boxes)])


def _in_float32(module: nn.Module, inputs: Any, outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """bfloat16 has too few digits for scores and coordinates."""
    return tuple(output.float() for output in outputs)


def _pack(record: Record, scale: tuple[int, ...], names: Sequence[str]) -> dict[str, Any]:
    from mmdet.structures import DetDataSample  # only this detector needs MMDetection's slow import

    width, height = mmcv.rescale_size((record.width, record.height), scale)
    method = cv2.INTER_AREA if 2 * width < record.width else cv2.INTER_LINEAR
    image = cv2.resize(rgb_of(record), (max(width, 1), max(height, 1)), interpolation=method)
    factor = image.shape[1] / record.width, image.shape[0] / record.height

    def instances(ignored: bool) -> InstanceData:
        boxes = [box for box in record.boxes if box.ignored == ignored and box.name in names]
        return InstanceData(
            bboxes=torch.tensor([box.xyxy for box in boxes]).view(-1, 4).float() * torch.tensor(factor * 2),
            labels=torch.tensor([names.index(box.name) for box in boxes], dtype=torch.long),
        )

    sample = DetDataSample(metainfo={"img_shape": image.shape[:2], "scale_factor": factor})
    sample.gt_instances, sample.ignored_instances = instances(False), instances(True)
    # MMDetection's preprocessors take BGR.
    return {"input": torch.from_numpy(image).permute(2, 0, 1).flip(0), "data_sample": sample}
