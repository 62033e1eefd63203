"""COCO average precision over a sequence of classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from mmagricl.data.records import Prediction, Record
from mmagricl.errors import InputError
from mmagricl.evaluation.figures import GROUPS, brief, closing_text
from mmagricl.evaluation.matching import find_mistakes, ranked
from mmagricl.evaluation.metric import Tasks, first_steps, mean
from mmagricl.evaluation.tables import Table
from mmagricl.registry import METRICS


@METRICS.register_module()
class DetectionMetric:
    """Average precision in percent, on the classes learned so far.

    As in COCO, `max_detections` is the limit for each class in each image.
    """

    def __init__(self, max_detections: int = 100) -> None:
        if max_detections < 1:
            raise InputError(f"max_detections is {max_detections}, but must be 1 or more.")
        self.max_detections = max_detections

    def score(
        self, records: Sequence[Record], predictions: Sequence[Prediction], tasks: Tasks, learned: int
    ) -> dict[str, Any]:
        steps = first_steps(tasks[:learned])
        precisions = self._average_precisions(records, predictions, list(steps))

        def by_group(values: np.ndarray) -> dict[str, Any]:
            per_class = {n: None if v < 0 else v for n, v in zip(steps, values.tolist(), strict=True)}
            return {
                "all": mean(per_class.values()),
                "base": mean(ap for name, ap in per_class.items() if steps[name] == 1),
                "intermediate": mean(ap for name, ap in per_class.items() if 1 < steps[name] < learned),
                "new": mean(ap for name, ap in per_class.items() if 1 < steps[name] == learned),
                "per_class": per_class,
            }

        return {"learned": learned, **by_group(precisions.mean(0)), "at_50": by_group(precisions[0])}

    def summarise(self, scores: Sequence[Mapping[str, Any]], tasks: Tasks) -> dict[str, Any]:
        steps = first_steps(tasks)
        columns = [[name for name in steps if steps[name] == step] for step in range(1, len(tasks) + 1)]
        return {
            "job": "detection",
            "matrix": [[mean(map(score["per_class"].get, names)) for names in columns] for score in scores],
            "steps": list(scores),
            "final": {**_final(scores), "at_50": _final([score["at_50"] for score in scores])},
        }

    def inspect(self, records: Sequence[Record], predictions: Sequence[Prediction]) -> dict[str, Any]:
        return find_mistakes(records, predictions)

    def table(self, results: Mapping[str, Any]) -> str:
        final = results["final"]
        steps = [
            [step["learned"], brief(results["tasks"][step["learned"] - 1]), *(step[key] for key in GROUPS)]
            for step in results["steps"]
        ]
        classes = [[name, ap, final["at_50"]["per_class"][name]] for name, ap in final["per_class"].items()]
        return closing_text(
            results,
            Table(["step", "learned", *GROUPS], steps, decimals=1),
            Table(["class", "AP", "AP@0.5"], classes, decimals=1),
        )

    def _average_precisions(
        self, records: Sequence[Record], predictions: Sequence[Prediction], names: Sequence[str]
    ) -> np.ndarray:
        """Give (IoU thresholds, names) in percent, negative for a class without boxes to find."""
        categories = {name: number for number, name in enumerate(names, 1)}
        truth: list[dict[str, Any]] = []
        found: list[dict[str, Any]] = []

        def add(to: list[dict[str, Any]], image: int, name: str, xyxy: Sequence[float], **more: float) -> None:
            if name in categories:
                x1, y1, x2, y2 = xyxy
                # Ids start at 1, because the evaluator takes a match to id 0 for a miss.
                to.append(
                    dict(
                        more,
                        id=len(to) + 1,
                        image_id=image,
                        category_id=categories[name],
                        bbox=[x1, y1, x2 - x1, y2 - y1],
                        area=1.0,  # Sizes are not told apart, so any area in range will do.
                    )
                )

        for image, (record, prediction) in enumerate(zip(records, predictions, strict=True), 1):
            for box in record.boxes:
                add(truth, image, box.name, [*map(float, box.xyxy)], iscrowd=int(box.ignored))
            boxes, scores, labels = ranked(prediction)
            for name, xyxy, score in zip(labels, boxes.tolist(), scores.tolist(), strict=True):
                add(found, image, name, xyxy, score=score)
        if not truth:
            return np.full((1, len(names)), -1.0)

        index = {
            "images": [{"id": image} for image in range(1, len(records) + 1)],
            "categories": [{"id": number} for number in categories.values()],
        }
        truth_set, found_set = (COCO({**index, "annotations": boxes}) for boxes in (truth, found))
        evaluator = COCOeval_faster(truth_set, found_set, "bbox", print_function=lambda *_: None)
        evaluator.params.areaRng = evaluator.params.areaRng[:1]
        evaluator.params.maxDets = [self.max_detections]
        evaluator.evaluate()
        evaluator.accumulate()
        return 100 * evaluator.eval["precision"][:, :, :, 0, 0].mean(axis=1)


def _final(scores: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Take the last score, with the mean fall of each older class from its best."""
    *earlier, last = scores
    falls = []
    for name, ap in last["per_class"].items():
        before = [value for score in earlier if (value := score["per_class"].get(name)) is not None]
        if before and ap is not None:
            falls.append(max(before) - ap)
    return {**{key: last[key] for key in (*GROUPS, "per_class")}, "forgetting": mean(falls)}
