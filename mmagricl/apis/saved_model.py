"""A model file, opened for use."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmagricl.apis.labelled_data import respelt
from mmagricl.data.records import Prediction, Record
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.engine.scoring import gather_results
from mmagricl.errors import InputError
from mmagricl.evaluation.calibration import Calibration
from mmagricl.evaluation.metric import Metric
from mmagricl.hardware import keep_freed_memory
from mmagricl.progress import map_batches, say
from mmagricl.scenarios.base import taught_by


class SavedModel:
    def __init__(self, path: str | Path, device: str | None = None, precision: str = "auto") -> None:
        keep_freed_memory()
        checkpoint = Checkpoint.read(path)
        self.path = Path(path)
        self.model = checkpoint.build().place(device, precision)
        self.sensors = [name for name, options in checkpoint.model.get("sensors", {}).items() if options is not None]
        self.calibration = Calibration.from_stored(checkpoint.calibration, str(path))

    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        """Give all boxes, whatever their score, or counts with their intervals."""
        return list(map(self.calibration.with_interval, self.model.predict(records)))

    def score(self, records: Sequence[Record], metric: Metric, source: Path) -> dict[str, Any]:
        """Return the content of results.json for the records."""
        started, steps = time.monotonic(), self.model.steps
        records = respelt(records, self.model.names)
        known = set(self.model.names)
        if not any(taught_by(record) & known for record in records):
            raise InputError(f"{source} has no example of what {self.path} knows: {', '.join(self.model.names)}.")
        if unknown := set().union(*map(taught_by, records)) - known:
            say(f"Not scored, since the model has not learned them: {', '.join(sorted(unknown))}")
        if self.model.job == "counting":
            records = [record for record in records if taught_by(record) <= known]
        predictions = map_batches(self.predict, records, self.model.inference_batch, "test")
        scores = [metric.score(records, predictions, steps, len(steps))]
        details = {"name": self.path.stem, **metric.inspect(records, predictions)}
        return gather_results(self.model, metric, scores, steps, seconds=time.monotonic() - started, **details)
