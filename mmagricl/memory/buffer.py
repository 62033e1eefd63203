"""The buffer: the only way in which a step may see an earlier step's data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from mmagricl.data.pixels import rgb_of, sensor_of, sensors_of
from mmagricl.data.records import Box, Record


@dataclass(frozen=True)
class Entry:
    """A stored example of the class or domain `name`, with the model's `feature` and `output` for it."""

    record: Record
    name: str
    feature: Tensor | None = None
    output: float | None = None


@dataclass
class Buffer:
    """Entries in order of preference within each name. `offered` counts all examples ever considered."""

    capacity: int
    entries: Sequence[Entry] = ()
    offered: int = 0

    def by_name(self) -> dict[str, list[Entry]]:
        groups: dict[str, list[Entry]] = {}
        for entry in self.entries:
            groups.setdefault(entry.name, []).append(entry)
        return groups

    def quotas(self, names: Sequence[str]) -> dict[str, int]:
        """Share the capacity equally; spare places go to the earliest names."""
        share, spare = divmod(self.capacity, len(names))
        return {name: share + (index < spare) for index, name in enumerate(names)}

    def state_dict(self) -> dict[str, Any]:
        entries = [
            {
                "name": entry.name,
                "file": entry.record.path.name,
                "pixels": {sensor: torch.from_numpy(image) for sensor, image in entry.record.pixels.items()},
                "boxes": [(box.name, box.xyxy, box.ignored) for box in entry.record.boxes],
                "count": entry.record.count,
                "feature": entry.feature,
                "output": entry.output,
            }
            for entry in self.entries
        ]
        return {"offered": self.offered, "entries": entries}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        def entry(stored: dict[str, Any]) -> Entry:
            pixels = {sensor: image.numpy() for sensor, image in stored["pixels"].items()}
            height, width = pixels["rgb"].shape[:2]
            boxes = tuple(Box(*box) for box in stored["boxes"])
            record = Record(Path(stored["file"]), width, height, boxes=boxes, count=stored["count"], pixels=pixels)
            return Entry(record, stored["name"], stored["feature"], stored["output"])

        self.offered, self.entries = state["offered"], list(map(entry, state["entries"]))


def in_memory(record: Record, max_side: int) -> Record:
    """Return the record with its own pixels, so that it outlives its files, shrunk to at most `max_side`."""
    if record.pixels:
        return record

    def shrunk(image: np.ndarray, method: int) -> np.ndarray:
        factor = max_side / max(image.shape[:2])
        size = max(round(image.shape[1] * factor), 1), max(round(image.shape[0] * factor), 1)
        return cv2.resize(image, size, interpolation=method) if factor < 1 else image

    # Averaging would blend a sensor's holes into false readings.
    pixels = {name: shrunk(sensor_of(record, name), cv2.INTER_NEAREST) for name in sorted(sensors_of(record) - {"rgb"})}
    pixels["rgb"] = shrunk(rgb_of(record), cv2.INTER_AREA)
    height, width = pixels["rgb"].shape[:2]
    factors = [width / record.width, height / record.height] * 2
    boxes = tuple(replace(box, xyxy=tuple(np.multiply(box.xyxy, factors).tolist())) for box in record.boxes)
    return replace(record, width=width, height=height, boxes=boxes, pixels=pixels, window=None, view=0)
