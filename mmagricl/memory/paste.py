"""ABR's replay: stored objects pasted into a new step's images."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import torch

from mmagricl.memory.buffer import Entry
from mmagricl.registry import TRANSFORMS

_GREY = 114
_TRIES = 20


@TRANSFORMS.register_module()
class PasteStoredBoxes:
    """Blends up to two stored crops into a `mixup` share of samples, and replaces a `mosaic` share by four."""

    def __init__(self, *, mixup: float = 0.25, mosaic: float = 0.25, max_overlap: float = 0.3) -> None:
        self.mixup, self.mosaic, self.max_overlap = mixup, mosaic, max_overlap
        self.entries: Sequence[Entry] = ()  # set by the memory hook

    def __call__(self, results: dict[str, Any]) -> dict[str, Any]:
        chance = np.random.rand()
        if not self.entries or chance >= self.mixup + self.mosaic:
            return results
        side = float(np.mean(results["img"].shape[:2]))
        kept = len(results["gt_bboxes"]) if chance < self.mixup else 0
        boxes = results["gt_bboxes"].tensor[:kept].tolist()
        image, names = self._mix(results["img"], boxes, side) if chance < self.mixup else self._tile(boxes, side)
        labels = np.array([results["classes"].index(name) for name in names], np.int64)
        return results | {
            "img": image,
            "img_shape": image.shape[:2],
            "gt_bboxes": type(results["gt_bboxes"])(torch.tensor(boxes, dtype=torch.float32).view(-1, 4)),
            "gt_bboxes_labels": np.concatenate([results["gt_bboxes_labels"][:kept], labels]),
            "gt_ignore_flags": np.concatenate([results["gt_ignore_flags"][:kept], np.zeros(len(names), bool)]),
        }

    def _crop(self, side: float) -> tuple[np.ndarray, str]:
        """Draw a crop, in BGR, at a size that suits an image of this mean side."""
        entry = self.entries[np.random.randint(len(self.entries))]
        crop = entry.record.pixels["rgb"][..., ::-1]
        share = np.mean(crop.shape[:2]) / side
        if not 0.2 <= share <= 0.7:
            size = np.maximum(np.array(crop.shape[1::-1]) * np.random.uniform(0.4, 0.6) / share, 1)
            crop = cv2.resize(np.ascontiguousarray(crop), size.astype(int).tolist())
        return crop, entry.name

    def _mix(self, image: np.ndarray, boxes: list[list[float]], side: float) -> tuple[np.ndarray, list[str]]:
        image, names = image.copy(), []
        for _ in range(2):
            crop, name = self._crop(side)
            crop = crop[: image.shape[0], : image.shape[1]]
            height, width = crop.shape[:2]
            for _ in range(_TRIES):
                top, left = (np.random.randint(room + 1) for room in np.subtract(image.shape[:2], (height, width)))
                box: list[float] = [left, top, left + width, top + height]
                if self._is_free(box, boxes):
                    share, patch = np.random.beta(2, 5), image[top : top + height, left : left + width]
                    patch[:] = share * patch + (1 - share) * crop
                    boxes.append(box)
                    names.append(name)
                    break
        return image, names

    def _tile(self, boxes: list[list[float]], side: float) -> tuple[np.ndarray, list[str]]:
        size, names = round(side), []
        image = np.full((size, size, 3), _GREY, np.uint8)
        x, y = (np.random.uniform(0.4, 0.6, 2) * size).astype(int).tolist()
        for leftward, upward in ((True, True), (False, True), (True, False), (False, False)):
            crop, name = self._crop(side)
            left, top = x - leftward * crop.shape[1], y - upward * crop.shape[0]
            x1, y1, x2, y2 = np.clip([left, top, left + crop.shape[1], top + crop.shape[0]], 0, size).tolist()
            image[y1:y2, x1:x2] = crop[y1 - top : y2 - top, x1 - left : x2 - left]
            if min(x2 - x1, y2 - y1) > 2:
                boxes.append([x1, y1, x2, y2])
                names.append(name)
        return image, names

    def _is_free(self, box: list[float], boxes: list[list[float]]) -> bool:
        mine, others = np.array(box), np.array(boxes).reshape(-1, 4)
        shared = (np.minimum(mine[2:], others[:, 2:]) - np.maximum(mine[:2], others[:, :2])).clip(0).prod(1)
        smaller = np.minimum((mine[2:] - mine[:2]).prod(), (others[:, 2:] - others[:, :2]).prod(1))
        return bool((shared <= self.max_overlap * smaller).all())
