"""One task's training samples, in an order and with augmentation that depend on the seed alone."""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from mmengine.dist import get_dist_info
from torch import Tensor
from torch.utils.data import Dataset, Sampler

from mmagricl.data.pixels import rgb_of, sensor_of, sensors_of
from mmagricl.data.records import Box, Record

Transform = Callable[[dict[str, Any]], dict[str, Any]]


def seed_for(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0])


@dataclass
class Sample:
    """A record and the model's `inputs` made from it.

    A replayed sample also has the number of its `draw` from memory, and the `feature` and `output` stored there.
    """

    record: Record
    inputs: Any = None
    draw: int | None = None
    feature: Tensor | None = None
    output: float | None = None


class TaskDataset(Dataset):
    """Runs MMCV transforms on a record, then the model's own `feed`, which also serves prediction."""

    def __init__(
        self,
        records: Sequence[Record],
        names: Sequence[str],
        transforms: Sequence[Transform],
        feed: Callable[[Record], Any],
    ) -> None:
        self.records = records
        self.metainfo = {"classes": tuple(names)}
        self.transforms = list(transforms)
        self.feed = feed

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, key: tuple[int, int]) -> Sample:
        index, seed = key
        if self.transforms:
            random.seed(seed)
            np.random.seed(seed)
        return self.sample(self.records[index])

    def sample(self, record: Record) -> Sample:
        record = self._transformed(record) if self.transforms else record
        return Sample(record, self.feed(record))

    def _transformed(self, record: Record) -> Record:
        names = self.metainfo["classes"]
        results: dict[str, Any] = {
            # MMCV's colour transforms expect BGR.
            "img": np.ascontiguousarray(rgb_of(record)[..., ::-1]),
            "img_shape": (record.height, record.width),
            "gt_bboxes": np.array([box.xyxy for box in record.boxes], np.float32).reshape(-1, 4),
            "gt_bboxes_labels": np.array([names.index(box.name) for box in record.boxes], np.int64),
            "gt_ignore_flags": np.array([box.ignored for box in record.boxes], bool),
            "classes": names,
        }
        from mmdet.structures.bbox import HorizontalBoxes  # slow to import, and most runs have no transforms

        results["gt_bboxes"] = HorizontalBoxes(results["gt_bboxes"])
        for transform in self.transforms:
            # MMDetection's transforms answer None where they would leave no box; skip them then.
            results = transform(dict(results)) or results
        boxes = zip(
            results["gt_bboxes_labels"],
            results["gt_bboxes"].tensor.tolist(),
            results["gt_ignore_flags"],
            strict=True,
        )
        pixels = {sensor: sensor_of(record, sensor) for sensor in sensors_of(record) - {"rgb"}}
        pixels["rgb"] = results["img"][..., ::-1].clip(0, 255).astype(np.uint8)
        height, width = pixels["rgb"].shape[:2]
        kept = tuple(Box(names[label], tuple(xyxy), bool(ignored)) for label, xyxy, ignored in boxes)
        return replace(
            record, width=width, height=height, boxes=kept, pixels=pixels, instances=None, window=None, view=0
        )


class TaskSampler(Sampler):
    """Endless shuffled epochs of (index, seed), dealt out to the processes. `skip` resumes at no cost."""

    def __init__(self, size: int, seed: int) -> None:
        self.size = size
        self.seed = seed
        self.skipped = 0

    def __len__(self) -> int:
        return self.size

    def skip(self, samples: int) -> None:
        self.skipped = samples

    def __iter__(self) -> Iterator[tuple[int, int]]:
        rank, world = get_dist_info()
        shuffled_epoch = None
        for position in itertools.count(self.skipped * world + rank, world):
            epoch, place = divmod(position, self.size)
            if epoch != shuffled_epoch:
                shuffled_epoch, order = (
                    epoch,
                    np.random.default_rng([self.seed, epoch]).permutation(self.size),
                )
            yield int(order[place]), (self.seed + position) % 2**32
