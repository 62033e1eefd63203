"""Score thresholds and count intervals, set on held-out data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

import numpy as np

from mmagricl.data.records import Prediction, Record
from mmagricl.errors import InputError
from mmagricl.evaluation.matching import match_boxes

DEFAULT_THRESHOLD = 0.35
COVERAGE = 0.9
_THRESHOLDS = np.arange(0.05, 0.91, 0.01)
# Few held-out examples say little, so they are weighed against this many that agree with the default.
_PRIOR_EXAMPLES = 10
_PRIOR_GROUPS = 2


@dataclass
class Calibration:
    """A threshold per class, or each domain's held-out errors by group, divided by the square root of the count."""

    thresholds: dict[str, float] = field(default_factory=dict)
    errors: dict[str, list[list[float]]] = field(default_factory=dict)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], source: str) -> "Calibration":
        try:
            thresholds = {name: float(value) for name, value in stored.get("thresholds", {}).items()}
            errors = stored.get("errors", {}).items()
            return cls(thresholds, {name: [list(map(float, group)) for group in groups] for name, groups in errors})
        except (TypeError, ValueError, AttributeError):
            raise InputError(f"{source} is not a mmagricl model: its calibration is not numbers by name.") from None

    def update(self, records: Sequence[Record], predictions: Sequence[Prediction], names: Sequence[str]) -> None:
        """Learn about `names` from held-out records. Other names keep what they have."""
        pairs = list(zip(records, predictions, strict=True))
        groups: dict[tuple[str, str], list[float]] = {}
        for record, prediction in pairs:
            if record.count is not None and prediction.count is not None:
                error = abs(prediction.count - record.count) / _spread(prediction.count)
                groups.setdefault((record.columns["task"], record.group or str(record.path)), []).append(error)
        for (domain, _), errors in groups.items():
            self.errors.setdefault(domain, []).append(errors)
        matches = [match for pair in pairs for match in match_boxes(*pair)]
        for name in names:
            objects = sum(box.name == name and not box.ignored for record in records for box in record.boxes)
            if objects:
                found = np.array([(m.score, m.truth == name) for m in matches if m.name == name]).reshape(-1, 2)
                kept = found[:, 0] >= _THRESHOLDS[:, None]
                f1 = 2 * (kept * found[:, 1]).sum(1) / (kept.sum(1) + objects)
                # The middle of the best stretch, since its ends rest on single boxes.
                best = float(np.median(_THRESHOLDS[f1 >= f1.max() - 0.01])) if f1.any() else self.threshold(name)
                trust = objects / (objects + _PRIOR_EXAMPLES)
                self.thresholds[name] = trust * best + (1 - trust) * self.threshold(name)

    def threshold(self, name: str) -> float:
        return self.thresholds.get(name, DEFAULT_THRESHOLD)

    def confident(self, prediction: Prediction, threshold: float | None = None) -> Prediction:
        """Keep the boxes that reach `threshold`, or else their own class's."""
        limits = [self.threshold(name) if threshold is None else threshold for name in prediction.names]
        kept = np.flatnonzero(prediction.scores >= np.array(limits))
        names = tuple(prediction.names[i] for i in kept)
        return replace(prediction, boxes=prediction.boxes[kept], scores=prediction.scores[kept], names=names)

    def with_interval(self, prediction: Prediction) -> Prediction:
        if prediction.count is None or not self.errors:
            return prediction
        reach = self.reach(prediction.domain) * _spread(prediction.count)
        return replace(prediction, interval=(max(prediction.count - reach, 0.0), prediction.count + reach))

    def reach(self, domain: str | None) -> float:
        """Return the half-width of an interval for a count of 1.

        All domains pool their errors, each divided by its own mean, for a split-conformal quantile. Images of
        one plant err alike, so a domain's own mean is trusted by its number of groups, not of images.
        """
        errors = {name: np.concatenate(groups) for name, groups in self.errors.items()}
        means = {name: max(float(own.mean()), 1e-9) for name, own in errors.items()}
        pooled = np.sort(np.concatenate([own / means[name] for name, own in errors.items()]))
        quantile = float(pooled[min(math.ceil((len(pooled) + 1) * COVERAGE), len(pooled)) - 1])
        overall, groups = fmean(means.values()), len(self.errors.get(domain or "", ()))
        return quantile * (groups * means.get(domain or "", 0) + _PRIOR_GROUPS * overall) / (groups + _PRIOR_GROUPS)


def _spread(count: float) -> float:
    return math.sqrt(max(count, 1.0))
