"""A model file, opened for use."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmagricl.data.names import name_key
from mmagricl.data.records import Prediction, Record
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.engine.scoring import gather_results
from mmagricl.errors import InputError
from mmagricl.evaluation.calibration import Calibration
from mmagricl.evaluation.metric import Metric
from mmagricl.hardware import keep_freed_memory
from mmagricl.progress import map_batches
from mmagricl.scenarios.base import taught_by


class SavedModel:
    def __init__(self, path: str | Path, device: str | None = None, precision: str = "auto") -> None:
        keep_freed_memory()
        checkpoint = Checkpoint.read(path)
        self.path = Path(path)
        self.model = checkpoint.build().place(device, precision)
        self.calibration = Calibration.from_stored(checkpoint.calibration, str(path))

    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        """Give all boxes, whatever their score, or counts with their intervals."""
        return list(map(self.calibration.with_interval, self.model.predict(records)))

    def score(self, records: Sequence[Record], metric: Metric, source: Path) -> dict[str, Any]:
        """Return the content of results.json for the records."""
        started, steps = time.monotonic(), self.model.steps
        spelling = {name_key(name): name for name in self.model.names}
        records = [respelt(record, spelling) for record in records]
        known = set(self.model.names)
        if not any(taught_by(record) & known for record in records):
            raise InputError(
                f"{source} has no example of what {self.path} knows: {', '.join(self.model.names)}."
            )
        if self.model.job == "counting":
            records = [record for record in records if taught_by(record) <= known]
        predictions = map_batches(self.predict, records, self.model.inference_batch, "test")
        scores = [metric.score(records, predictions, steps, len(steps))]
        details = {"name": self.path.stem, **metric.inspect(records, predictions)}
        return gather_results(
            self.model, metric, scores, steps, seconds=time.monotonic() - started, **details
        )


def respelt(record: Record, spelling: Mapping[str, str]) -> Record:
    """Spell the record's classes or domain as the model does; `spelling` is keyed by `name_key`."""
    if "task" in record.columns:
        task = record.columns["task"]
        return replace(record, columns={**record.columns, "task": spelling.get(name_key(task), task)})
    boxes = (replace(box, name=spelling.get(name_key(box.name), box.name)) for box in record.boxes)
    return replace(record, boxes=tuple(boxes))
