"""What each job's final figures are called, and the tables that close a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mmagricl.evaluation.tables import Table

GROUPS = ("base", "intermediate", "new", "all")


@dataclass(frozen=True)
class Figures:
    """How to read one job's results.

    `headline` is the key in `final` that ranks methods, `per_name` the key of its value for each class or
    domain, and `labels` holds the heading of each single figure, by its dotted path in `final`.
    """

    headline: str
    per_name: str
    noun: str
    unit: str
    higher_is_better: bool
    decimals: int
    labels: Mapping[str, str]

    def of(self, final: Mapping[str, Any]) -> dict[str, Any]:
        """Pick the single figures out of `final`, by heading."""
        found = {}
        for path, label in self.labels.items():
            section, _, key = path.rpartition(".")
            found[label] = (final.get(section, {}) if section else final).get(key)
        return found


FIGURES = {
    "detection": Figures(
        headline="all",
        per_name="per_class",
        noun="class",
        unit="AP@0.5:0.95",
        higher_is_better=True,
        decimals=1,
        labels={**{group: group for group in GROUPS}, "at_50.all": "all@0.5", "forgetting": "forgetting"},
    ),
    "counting": Figures(
        headline="amse",
        per_name="per_task",
        noun="task",
        unit="MSE",
        higher_is_better=False,
        decimals=2,
        labels={
            **{key: key.upper() for key in ("amse", "bwt", "fwt", "mae")},
            **{key: key for key in ("exact", "coverage", "width")},
        },
    ),
}


def brief(names: Sequence[str], most: int = 3) -> str:
    """List a step's names, or the first few of many."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return ", ".join(names)


def closing_text(results: Mapping[str, Any], *tables: Table) -> str:
    """Join the tables of a run, and end with its final figures."""
    figures = FIGURES[results["job"]]
    final = figures.of(results["final"])
    last = Table(list(final), [list(final.values())], figures.decimals)
    return "\n\n".join([f"{figures.unit} after each step", *(table.text() for table in (*tables, last))])
