"""A count manifest: a CSV table with a row for each plant."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from mmagricl.data.images import Header, check_image, check_photo_mode
from mmagricl.data.names import SPLIT_NAMES, merge_spellings
from mmagricl.data.readers.documents import wrong
from mmagricl.data.readers.findings import Findings
from mmagricl.data.readers.locator import Locator
from mmagricl.data.readers.table import parse_count, read_table
from mmagricl.data.records import Collection, Record
from mmagricl.errors import InputError

_OWN_COLUMNS = ("rgb", "count", "split", "group", "instances")


def read_manifest(path: Path, sensors: Sequence[str], required: Sequence[str], labelled: bool) -> Collection:
    findings = Findings()
    reader = _RowReader(path, [*sensors, *required], required, labelled, findings)
    needed = ["rgb", *(["count"] if labelled else []), *(sensor.lower() for sensor in required)]
    rows = dict(read_table(path, needed, findings))
    merges = _merge_cells(list(rows.values()), reader.sensors)
    has_splits = any(row.get("split") for row in rows.values())
    records = {}
    for line, row in rows.items():
        if record := reader.record(f"{path}, line {line}", row, has_splits):
            records[line] = record
    _check_repeats(path, records, findings)
    findings.raise_faults(path)
    return Collection(path, "counting", tuple(records.values()), notices=(*findings.notices(path.parent), *merges))


class _RowReader:
    def __init__(
        self, path: Path, sensors: Sequence[str], required: Sequence[str], labelled: bool, findings: Findings
    ) -> None:
        self.sensors = {sensor.lower(): sensor for sensor in sensors if sensor.lower() != "rgb"}
        self._required = {"rgb", *(sensor.lower() for sensor in required)}
        self._labelled = labelled
        self._findings = findings
        self._folder = path.parent
        self._locator = Locator()
        self._checked = cache(self._check)

    def record(self, place: str, row: dict[str, str], has_splits: bool) -> Record | None:
        """Return the row's record, or None once each of its faults is recorded."""
        known_faults = len(self._findings.faults)
        count = instances = None
        with self._findings.at(place):
            if self._labelled or row.get("count"):
                count = parse_count(row["count"])
        with self._findings.at(place):
            split = SPLIT_NAMES.get(row.get("split", "").lower())
            if has_splits and split is None:
                raise wrong("split", row["split"], "train, val or test")
        with self._findings.at(place):
            if row.get("instances"):
                instances = self._locator.require(row["instances"], self._folder)
        images = {}
        for column in ("rgb", *self.sensors):
            with self._findings.at(place):
                if row.get(column):
                    images[column] = self._checked(column, row[column])
                elif column in self._required:
                    raise InputError(f"the {column} cell is empty. Name an image, or remove the row.")
        if len(self._findings.faults) > known_faults:
            return None
        rgb, header = images.pop("rgb")
        return Record(
            rgb,
            header.width,
            header.height,
            split=split,
            group=row.get("group") or None,
            count=count,
            sensors={self.sensors[column]: path for column, (path, _) in images.items()},
            instances=instances,
            columns={key: cell for key, cell in row.items() if key not in _OWN_COLUMNS and key not in self.sensors},
        )

    def _check(self, column: str, written: str) -> tuple[Path, Header]:
        path = self._locator.require(written, self._folder)
        header = check_image(path)
        if column == "rgb":
            check_photo_mode(path, header.mode)
        elif not header.mode.startswith(("1", "L", "I", "F")):
            self._findings.note(f"{column} image(s) in colour, read as brightness", path)
        return path, header


def _merge_cells(rows: list[dict[str, str]], sensors: dict[str, str]) -> list[str]:
    """Give each value one spelling within its column, in place, and return the notices."""
    notices = []
    for column in rows[0] if rows else ():
        if column == "group" or (column not in _OWN_COLUMNS and column not in sensors):
            shown, merges = merge_spellings(row[column] for row in rows)
            notices += [f"Column {column}: {merge}" for merge in merges]
            for row in rows:
                row[column] = shown[row[column]]
    return notices


def _check_repeats(path: Path, records: dict[int, Record], findings: Findings) -> None:
    image_lines: dict[Path, int] = {}
    group_lines: dict[str, int] = {}
    for line, record in records.items():
        with findings.at(f"{path}, line {line}"):
            first = image_lines.setdefault(record.path, line)
            _check_one_split(f"the image {record.path.name}", first, records[first], record)
            if record.group is not None:
                first_of_group = group_lines.setdefault(record.group, line)
                _check_one_split(f"the group {record.group}", first_of_group, records[first_of_group], record)
            if first != line:
                if (records[first].count, records[first].group) != (record.count, record.group):
                    raise InputError(
                        f"the image {record.path.name} has another count or group on line {first}. Keep one row."
                    )
                findings.note("row(s) repeating an earlier row's image", f"line {line}")


def _check_one_split(what: str, line: int, first: Record, second: Record) -> None:
    if first.split != second.split:
        raise InputError(
            f"{what} of line {line} is in both {first.split} and {second.split}, which would flatter scores. "
            "Keep it in one split."
        )
