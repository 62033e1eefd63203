"""Finding runs, and sorting them into seeds of a method and methods that can be compared."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from mmagricl.errors import InputError
from mmagricl.evaluation.figures import FIGURES, Figures
from mmagricl.evaluation.metric import first_steps
from mmagricl.evaluation.results import (
    RESULTS_FILE,
    Results,
    over_seeds,
    ratio_to_joint,
    read_results,
    spread,
)
from mmagricl.evaluation.tables import Spread


@dataclass(frozen=True)
class Method:
    """Runs that differ only in their seed."""

    label: str
    runs: Sequence[Results]

    @property
    def first(self) -> Results:
        return self.runs[0]

    @property
    def figures(self) -> Figures:
        return FIGURES[self.first["job"]]

    def final(self, name: str) -> Spread:
        """Give the last score of one class or domain."""
        return spread([run["final"][self.figures.per_name].get(name) for run in self.runs])

    def course(self, name: str | None = None) -> list[tuple[int, Spread]]:
        """Give each step with the score of one class or domain, or else with the headline figure."""
        course = []
        for scores in zip(*(run["steps"] for run in self.runs), strict=True):
            if name is None:
                values = [score[self.figures.headline] for score in scores]
            else:
                values = [score[self.figures.per_name].get(name) for score in scores]
            course.append((scores[0]["learned"], spread(values)))
        return course

    def matrix(self) -> list[list[Spread]]:
        rows_by_step = zip(*(run["matrix"] for run in self.runs), strict=True)
        return [[spread(cells) for cells in zip(*rows, strict=True)] for rows in rows_by_step]

    def joint_among(self, methods: Sequence["Method"]) -> "Method | None":
        """Pick the one-step method whose name is closest. A one-step method has none."""
        joints = [method for method in methods if len(method.first["tasks"]) == 1]
        if not joints or len(self.first["tasks"]) == 1:
            return None
        return max(joints, key=lambda m: SequenceMatcher(None, self.first["name"], m.first["name"]).ratio())

    def ratio_to(self, joint: "Method") -> Spread:
        """Divide each seed by the mean of the joint runs."""
        bound = {**joint.first, "final": over_seeds(joint.runs)["mean"]}
        with suppress(InputError):  # A joint score of zero has no ratio, and the rest is still worth showing.
            return spread([ratio_to_joint(run, bound) for run in self.runs])
        return Spread(None)


def comparisons(places: Sequence[Path]) -> list[list[Method]]:
    """Read the runs at or below `places`, as lists of methods that learned the same names."""
    files: dict[Path, None] = {}
    for place in map(Path, places):
        if not (found := list(_results_files(place))):
            raise InputError(f"There is no {RESULTS_FILE} in or below {place}. Give a finished run's folder.")
        files.update(dict.fromkeys(file.resolve() for file in found))
    if not files:
        raise InputError("There are no runs to report on. Give the folder of one or more.")

    grouped: dict[tuple[str, frozenset[str]], dict[str, list[Results]]] = {}
    for run in map(read_results, files):
        learned = [step["learned"] for step in run["steps"]]
        scored = list(run["final"][FIGURES[run["job"]].per_name])
        methods = grouped.setdefault((run["job"], frozenset(first_steps(run["tasks"]))), {})
        methods.setdefault(json.dumps([run["name"], run["tasks"], learned, scored]), []).append(run)
    return [_labelled(list(methods.values())) for methods in grouped.values()]


def scenario_of(run: Results) -> str:
    """Name the split as a config would, such as "3-1" or "joint"."""
    first, *later = map(len, run["tasks"])
    if not later:
        return "joint"
    if run["job"] == "detection" and set(later[:-1]) <= {later[0]} and later[-1] <= later[0]:
        return f"{first}-{later[0]}"
    return f"{len(later) + 1} steps"


def _results_files(place: Path) -> Iterator[Path]:
    if place.is_file():
        yield place
    elif (place / RESULTS_FILE).is_file():
        yield place / RESULTS_FILE
    else:
        yield from sorted(place.rglob(RESULTS_FILE))


def _labelled(seeds_by_method: Sequence[Sequence[Results]]) -> list[Method]:
    labels = [f"{runs[0]['name']} ({scenario_of(runs[0])})" for runs in seeds_by_method]
    seen: Counter[str] = Counter()
    methods = []
    for label, runs in zip(labels, seeds_by_method, strict=True):
        seen[label] += 1
        methods.append(Method(f"{label} #{seen[label]}" if labels.count(label) > 1 else label, runs))
    return methods
