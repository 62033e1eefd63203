"""ABR's memory: crops of the most typical objects."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mmagricl.data.pixels import rgb_of
from mmagricl.data.records import Box, Record
from mmagricl.memory.buffer import Buffer, Entry
from mmagricl.memory.selectors import Selector, interleaved
from mmagricl.models.detectors.two_stage import as_rois
from mmagricl.progress import bar, batches
from mmagricl.registry import SELECTORS


@SELECTORS.register_module()
class BoxPrototypes(Selector):
    """Keeps the objects whose RoI features, averaged over channels, lie nearest their class's mean.

    Boxes with both sides at most `least_side` pixels come last.
    """

    job = "detection"

    def __init__(self, *, least_side: float = 70) -> None:
        self.least_side = least_side

    def select(self, buffer: Buffer, records: Sequence[Record], model: Any) -> list[Entry]:
        objects = [(record, box) for record in records for box in record.boxes if not box.ignored]
        features = torch.cat([self._pooled(part, model) for part in bar("prototypes", batches(records, 4))]).numpy()
        small = np.array([max(np.subtract(box.xyxy[2:], box.xyxy[:2])) <= self.least_side for _, box in objects])
        groups, quotas = buffer.by_name(), buffer.quotas(model.names)
        for name in model.steps[-1]:
            mine = np.flatnonzero([box.name == name for _, box in objects])
            distances = np.linalg.norm(features[mine] - features[mine].mean(0), axis=1)
            chosen = mine[np.lexsort((distances, small[mine]))][: quotas[name]]
            groups[name] = interleaved(groups.get(name, []), [Entry(_crop(*objects[i]), name) for i in chosen])
        return [entry for name, quota in quotas.items() for entry in groups.get(name, [])[:quota]]

    @staticmethod
    @torch.no_grad()
    def _pooled(records: Sequence[Record], model: Any) -> torch.Tensor:
        trace = model.trace(model.samples(records))
        rois = as_rois([sample.gt_instances.bboxes for sample in trace.data_samples])
        return model.roi_outputs(trace, rois).pooled.float().mean(1).flatten(1).cpu()


def _crop(record: Record, box: Box) -> Record:
    (x1, y1), (x2, y2) = np.floor(box.xyxy[:2]).astype(int), np.ceil(box.xyxy[2:]).astype(int)
    pixels = rgb_of(record)[y1:y2, x1:x2].copy()
    height, width = pixels.shape[:2]
    return Record(
        Path(record.path.name),
        width,
        height,
        boxes=(Box(box.name, (0, 0, width, height)),),
        pixels={"rgb": pixels},
    )
