"""A CSV table as a spreadsheet saves it."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mmagricl.data.limits import MAX_COUNT
from mmagricl.data.readers.documents import read_text, wrong
from mmagricl.data.readers.findings import Findings
from mmagricl.errors import InputError

_DELIMITERS = ",;\t|"
_TITLE_LINES = 50


def read_table(path: Path, needed: Sequence[str], findings: Findings) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line and its trimmed cells, by lower-case heading.

    The header is the line that holds the most of `needed`, which also settles the delimiter.
    """
    lines = read_text(path).split("\n")
    start, delimiter, headings = _header(path, lines[:_TITLE_LINES], needed)
    rows = csv.reader((f"{line}\n" for line in lines[start + 1 :]), delimiter=delimiter, skipinitialspace=True)
    while True:
        line = start + rows.line_num + 2
        with findings.at(f"{path}, line {line}"):
            try:
                row = next(rows, None)
            except csv.Error as error:
                findings.faults.append(f"{path}, line {line}: {error}. Close the quotation mark.")
                return
            if row is None:
                return
            if any("\n" in cell for cell in row) and start + rows.line_num + 1 == len(lines):
                _check_quotes(lines[line - 1 :], delimiter)
            cells = [cell.strip() for cell in row]
            if not any(cells) or _as_headings(cells) == headings:
                continue
            if any(cells[len(headings) :]):
                raise InputError(
                    f"{len(cells)} cells stand under {len(headings)} headings. "
                    f"Remove the extra cell, or put quotation marks around a value that holds {delimiter!r}."
                )
            if any(headings[len(cells) :]):
                findings.note("short row(s), whose last cells are read as empty", f"{path}, line {line}")
            cells += [""] * (len(headings) - len(cells))
            yield line, {heading: cell for heading, cell in zip(headings, cells, strict=False) if heading}


def parse_count(text: str) -> int:
    """Return the count in a cell, where a spreadsheet may have written 7 as "7.0", "7,00" or "7E+00"."""
    if not text:
        raise InputError("there is no count, which is not the same as 0. Fill it in, or remove the row.")
    if re.fullmatch(r"[1-9]\d{0,2}[.,]000", text):
        raise InputError(f"count {text} could be {text[:-4]} or {text[:-4]}000. Write it with digits only.")
    try:
        count = float(text.replace(",", "."))
    except ValueError:
        count = math.nan
    if not (count.is_integer() and 0 <= count <= MAX_COUNT):
        raise wrong("count", text, f"a whole number from 0 to {MAX_COUNT}")
    return int(count)


def _header(path: Path, lines: list[str], needed: Sequence[str]) -> tuple[int, str, list[str]]:
    candidates = [
        (
            start,
            delimiter,
            _as_headings(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])),
        )
        for start, line in enumerate(line[: csv.field_size_limit()] for line in lines)
        for delimiter in _DELIMITERS
    ]
    start, delimiter, headings = max(
        candidates, key=lambda found: (len(set(needed) & set(found[2])), sum(map(bool, found[2])))
    )
    named = [heading for heading in headings if heading]
    if missing := [heading for heading in needed if heading not in named]:
        raise InputError(
            f"{path}: has no column {', '.join(missing)}. Line {start + 1} holds {', '.join(named)[:200]!r}. "
            "Add the column, or correct its heading."
        )
    if repeated := sorted({heading for heading in named if named.count(heading) > 1}):
        raise InputError(f"{path}, line {start + 1}: two columns are headed {repeated[0]}. Rename one.")
    return start, delimiter, headings


def _as_headings(cells: Iterable[str]) -> list[str]:
    return [" ".join(cell.lower().split()) for cell in cells]


def _check_quotes(lines: list[str], delimiter: str) -> None:
    """Refuse a cell that swallowed the rest of the file."""
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise InputError("a quotation mark is never closed. Close it, or remove it.") from error
