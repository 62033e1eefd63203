"""New classes at each step."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mmagricl.data.readers import read_data
from mmagricl.data.records import Collection, Record
from mmagricl.data.splits import with_splits
from mmagricl.evaluation.detection import DetectionMetric
from mmagricl.evaluation.metric import Metric
from mmagricl.registry import SCENARIOS
from mmagricl.scenarios.base import Scenario, existing_root, taught_by
from mmagricl.scenarios.steps import Steps, cut


@SCENARIOS.register_module()
class ClassIncremental(Scenario):
    """A step gets the images that hold its classes, with the boxes of those classes alone.

    `disjoint` also withholds images that hold a class of a later step. `keep_empty` gives every step
    the images that hold no box at all.
    """

    job = "detection"

    def __init__(
        self,
        *,
        data_root: str | Path | Collection,
        steps: Steps,
        order: str | Sequence[str] | None = None,
        disjoint: bool = False,
        keep_empty: bool = False,
        evaluate_on: str | None = "test",
        split_seed: int = 0,
    ) -> None:
        data = data_root if isinstance(data_root, Collection) else read_data(existing_root(data_root))
        super().__init__(with_splits(data, split_seed), evaluate_on)
        self.disjoint = disjoint
        self.keep_empty = keep_empty
        # A label file may declare classes that it never uses.
        labelled = set().union(*map(taught_by, data.records))
        self.steps = cut([name for name in data.classes if name in labelled], steps, order)
        self.check_steps()

    def records_of(self, index: int) -> list[Record]:
        current = set(self.steps[index])
        future = set().union(*self.steps[index + 1 :]).difference(*self.steps[: index + 1])
        return [
            replace(record, boxes=tuple(box for box in record.boxes if box.name in current))
            for record in self.train
            if (taught_by(record) & current or (self.keep_empty and not record.boxes))
            and not (self.disjoint and any(box.name in future for box in record.boxes))
        ]

    @staticmethod
    def metric_for(records: Sequence[Record]) -> Metric:
        # COCO's cap of 100 would limit the recall on crowded images.
        crowd = max((len(record.boxes) for record in records), default=0)
        return DetectionMetric(max_detections=max(100, 2 * crowd))
