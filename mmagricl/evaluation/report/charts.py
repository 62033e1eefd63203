"""Positions and shades for the page's charts; the template turns them into SVG and CSS."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mmagricl.evaluation.tables import Cell, Spread, Table

Course = Sequence[tuple[int, Spread]]

_MOST_X_TICKS = 12


class Point(NamedTuple):
    """Positions are in percent of the plot, from its top left; `low` and `high` bound the deviation."""

    x: float
    y: float
    low: float
    high: float
    value: Spread


@dataclass(frozen=True)
class Axes:
    """A plot whose x runs over whole numbers, and whose y rises from zero in round steps."""

    first: int
    last: int
    tick: float
    ticks: int

    @classmethod
    def around(cls, courses: Sequence[Course]) -> "Axes":
        points = [point for course in courses for point in course]
        highest = max((value.mean or 0) + (value.deviation or 0) for _, value in points)
        highest = highest if highest > 0 else 1
        power = 10 ** math.floor(math.log10(highest / 5))
        tick = next(power * factor for factor in (1, 2, 5, 10, 20) if 5 * power * factor >= highest)
        steps = [x for x, _ in points]
        return cls(min(steps), max(steps), tick, math.ceil(highest / tick))

    def x(self, step: int) -> float:
        return round(100 * (step - self.first) / (self.last - self.first), 2) if self.last > self.first else 50

    def y(self, value: float) -> float:
        return round(100 - 100 * max(value, 0) / (self.tick * self.ticks), 2)

    def x_ticks(self) -> list[tuple[float, str]]:
        stride = math.ceil((self.last - self.first + 1) / _MOST_X_TICKS)
        return [(self.x(step), str(step)) for step in range(self.first, self.last + 1, stride)]

    def y_ticks(self) -> list[tuple[float, str]]:
        return [(self.y(n * self.tick), f"{n * self.tick:g}") for n in range(self.ticks + 1)]

    def points(self, course: Course) -> list[Point]:
        points = []
        for step, value in course:
            if value.mean is not None:
                y, low, high = (self.y(value.mean + side * (value.deviation or 0)) for side in (0, -1, 1))
                points.append(Point(self.x(step), y, low, high, value))
        return points


def shades(table: Table, full: float | None = None) -> list[list[float | None]]:
    """Give each cell past the first column a strength from 0 to 1: its share of `full`, or of its row."""
    strengths = []
    for _, *cells in table.rows:
        values = [number(cell) for cell in cells]
        whole = (sum(filter(None, values)) if full is None else full) or 1
        strengths.append([value and round(min(1, max(0, value / whole)), 2) for value in values])
    return strengths


def number(cell: Cell) -> float | None:
    return cell.mean if isinstance(cell, Spread) else None if isinstance(cell, str) else cell
