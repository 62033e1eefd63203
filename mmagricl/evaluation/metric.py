"""What the runner asks of a metric, and the arithmetic that both jobs share."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, Protocol

from mmagricl.data.records import Prediction, Record

Tasks = Sequence[Sequence[str]]
WORST_IMAGES = 8


class Metric(Protocol):
    """Scores a sequence of tasks, each a list of class or domain names.

    Every dictionary returned is plain JSON data, with None where a figure is undefined.
    """

    def score(
        self, records: Sequence[Record], predictions: Sequence[Prediction], tasks: Tasks, learned: int
    ) -> dict[str, Any]:
        """Score the model that has learned the first `learned` tasks."""

    def summarise(self, scores: Sequence[Mapping[str, Any]], tasks: Tasks) -> dict[str, Any]:
        """Give `job`, `matrix`, `steps` and `final` from the scores of some steps, in order."""

    def inspect(self, records: Sequence[Record], predictions: Sequence[Prediction]) -> dict[str, Any]:
        """Say where the model goes wrong, for the report."""

    def table(self, results: Mapping[str, Any]) -> str:
        """Lay the results out as plain text."""


def first_steps(tasks: Tasks) -> dict[str, int]:
    """Map each name, in order of appearance, to the step that first teaches it, counted from 1."""
    steps: dict[str, int] = {}
    for step, names in enumerate(tasks, 1):
        for name in names:
            steps.setdefault(name, step)
    return steps


def mean(values: Iterable[float | None]) -> float | None:
    """Average the values that are defined."""
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None
