"""Pairing predicted boxes with true ones across classes, to show what a detector gets wrong."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mmagricl.data.records import Prediction, Record
from mmagricl.evaluation.metric import WORST_IMAGES

MATCH_IOU = 0.5


class Match(NamedTuple):
    """A predicted box, with the class of the object under it, or None for background."""

    score: float
    name: str
    xyxy: list[float]
    truth: str | None


def ranked(prediction: Prediction) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Give the finite boxes with their scores and names, best first."""
    boxes = np.asarray(prediction.boxes, np.float64).reshape(-1, 4)
    scores = np.asarray(prediction.scores, np.float64)
    order = np.argsort(-scores, kind="stable")
    order = order[(np.isfinite(boxes).all(axis=1) & np.isfinite(scores))[order]]
    return boxes[order], scores[order], [prediction.names[index] for index in order.tolist()]


def match_boxes(record: Record, prediction: Prediction) -> list[Match]:
    """Let each box in turn take a free object, of its own class if it can.

    Boxes on an ignored object of their class are left out.
    """
    boxes, scores, names = ranked(prediction)
    objects = record.boxes
    taken: dict[int, int] = {}
    excused = set()
    if names and objects:
        ignored = np.array([box.ignored for box in objects])
        overlaps = _overlaps(boxes, np.array([box.xyxy for box in objects], np.float64), ignored)
        same_class = np.array(names)[:, None] == np.array([box.name for box in objects])
        close = overlaps >= MATCH_IOU
        excused = set(np.flatnonzero((close & same_class & ignored).any(axis=1)).tolist())
        preference = np.where(close & ~ignored, overlaps + same_class, 0)
        for index in np.flatnonzero(preference.any(axis=1)).tolist():
            best = int(preference[index].argmax())
            if preference[index, best] and (same_class[index, best] or index not in excused):
                taken[index] = best
                preference[:, best] = 0
    return [
        Match(score, name, xyxy, objects[taken[index]].name if index in taken else None)
        for index, (score, name, xyxy) in enumerate(zip(scores.tolist(), names, boxes.tolist(), strict=True))
        if index in taken or index not in excused
    ]


def find_mistakes(records: Sequence[Record], predictions: Sequence[Prediction]) -> dict[str, Any]:
    """Give the confusions and the worst images, at the score threshold with the best F1.

    `counts` has a row for each true class and a column for each predicted one; the last of both is
    the background.
    """
    matches = [match_boxes(*pair) for pair in zip(records, predictions, strict=True)]
    objects = [Counter(box.name for box in record.boxes if not box.ignored) for record in records]
    threshold = _best_threshold([m for found in matches for m in found], sum(o.total() for o in objects))
    matches = [[match for match in found if match.score >= threshold] for found in matches]

    pairs: Counter[tuple[str | None, str | None]] = Counter()
    mistakes = []
    for found, present in zip(matches, objects, strict=True):
        here: Counter[tuple[str | None, str | None]] = Counter((match.truth, match.name) for match in found)
        missed = present - Counter(match.truth for match in found if match.truth is not None)
        here.update({(name, None): number for name, number in missed.items()})
        mistakes.append(sum(number for (truth, name), number in here.items() if truth != name))
        pairs.update(here)
    names = sorted({name for pair in pairs for name in pair if name is not None})
    worst = sorted(range(len(records)), key=lambda index: -mistakes[index])[:WORST_IMAGES]
    return {
        "confusions": {
            "names": names,
            "threshold": threshold,
            "counts": [[pairs[truth, name] for name in (*names, None)] for truth in (*names, None)],
        },
        "worst": [_example(records[i], matches[i], mistakes[i]) for i in worst if mistakes[i]],
    }


def _overlaps(boxes: np.ndarray, objects: np.ndarray, ignored: np.ndarray) -> np.ndarray:
    """Give (boxes, objects) IoU, or for an ignored object the share of the box that lies on it."""
    low = np.maximum(boxes[:, None, :2], objects[:, :2])
    high = np.minimum(boxes[:, None, 2:], objects[:, 2:])
    shared = (high - low).clip(0).prod(axis=2)
    box_areas, object_areas = ((each[:, 2:] - each[:, :2]).prod(axis=1) for each in (boxes, objects))
    union = box_areas[:, None] + np.where(ignored, 0, object_areas - shared)
    return shared / np.maximum(union, 1e-12)


def _best_threshold(matches: Sequence[Match], objects: int) -> float:
    if not matches:
        return 0.0
    thresholds, levels = np.unique([-match.score for match in matches], return_inverse=True)
    right = np.bincount(levels, [match.name == match.truth for match in matches]).cumsum()
    f1 = 2 * right / (np.bincount(levels).cumsum() + objects)
    return -float(thresholds[f1.argmax()])


def _example(record: Record, matches: Sequence[Match], mistakes: int) -> dict[str, Any]:
    def rounded(xyxy: Sequence[float]) -> list[float]:
        return [round(float(value), 1) for value in xyxy]

    return {
        "path": str(record.path.absolute()),
        "size": [record.width, record.height],
        "error": mistakes,
        "truth": [{"class": box.name, "xyxy": rounded(box.xyxy)} for box in record.boxes if not box.ignored],
        "prediction": [
            {"class": match.name, "xyxy": rounded(match.xyxy), "score": round(match.score, 3)} for match in matches
        ],
    }
