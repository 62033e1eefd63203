"""One table, written as plain text, CSV or LaTeX."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from mmagricl.evaluation.cells import latex_cell, line_cell, text_cell


@dataclass(frozen=True)
class Spread:
    """A mean over seeds, with the sample deviation where there are several."""

    mean: float | None
    deviation: float | None = None


Cell = str | int | float | Spread | None


def show(cell: Cell, decimals: int) -> str:
    if isinstance(cell, Spread):
        deviation = "" if cell.deviation is None else f" ± {show(cell.deviation, decimals)}"
        return show(cell.mean, decimals) + deviation
    if isinstance(cell, float):
        return f"{cell:z.{decimals}f}"
    return "-" if cell is None else str(cell)


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header. A column holds text, or else numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    decimals: int = 2

    def holds(self, kind: type) -> list[bool]:
        """Say for each column whether it has a cell of this kind."""
        return [any(isinstance(row[column], kind) for row in self.rows) for column in range(len(self.header))]

    def shown(self) -> list[list[str]]:
        """Give the header and the rows as they are to be read."""
        return [[line_cell(show(cell, self.decimals)) for cell in row] for row in (self.header, *self.rows)]

    def text(self) -> str:
        columns = []
        for cells, is_text in zip(zip(*self.shown(), strict=True), self.holds(str), strict=True):
            width = max(map(cell_len, cells))
            padded = [(cell, " " * (width - cell_len(cell))) for cell in cells]
            header, *body = (cell + gap if is_text else gap + cell for cell, gap in padded)
            columns.append([header, "-" * width, *body])
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))

    def csv(self) -> str:
        """Write numbers unrounded, and each deviation in a column of its own."""
        stream = io.StringIO()
        writer = csv.writer(stream)
        spreads = self.holds(Spread)
        for row in (self.header, *self.rows):
            cells: list[Cell] = []
            for cell, is_spread in zip(row, spreads, strict=True):
                if isinstance(cell, Spread):
                    cells += [cell.mean, cell.deviation]
                elif is_spread:
                    cells += [cell, f"{cell} deviation" if row is self.header else None]
                else:
                    cells.append(cell)
            writer.writerow(text_cell(cell) if isinstance(cell, str) else cell for cell in cells)
        return stream.getvalue()

    def latex(self) -> str:
        header, *body = (" & ".join(map(latex_cell, row)) + r" \\" for row in self.shown())
        alignment = "".join("l" if is_text else "r" for is_text in self.holds(str))
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", header, r"\hline", *body, r"\hline"]
        return "\n".join([*lines, r"\end{tabular}", ""])
