"""What a data set holds, for people and for programs."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from mmagricl.data.records import SPLITS, Collection, Record

_OVERLAPS_SHOWN = 20
_VALUES_SHOWN = 20


def describe(collection: Collection) -> str:
    """Return counts by class and split, then the repairs, then what sits in two splits."""
    records = collection.records
    splits = [split for split in (*SPLITS, None) if any(record.split == split for record in records)]
    rows = _tallies(collection)
    width = max(map(len, rows)) + 2
    lines = [f"{collection.source}: {collection.job}, {_scope(collection)}", ""]
    lines.append(" " * width + "".join(f"{split or 'all':>8}" for split in splits))
    lines += [f"{title:{width}}" + "".join(f"{row[split]:8}" for split in splits) for title, row in rows.items()]
    if collection.notices:
        lines += ["", "Notices:", *(f"  {notice}" for notice in collection.notices)]
    overlaps = [
        *(f"group {group}: {' and '.join(parts)}" for group, parts in _shared_groups(records).items()),
        *(" = ".join(f"{record.path} ({record.split})" for record in copies) for copies in _copies(records)),
    ]
    if overlaps:
        lines += ["", f"In two splits, which flatters scores ({len(overlaps)}):"]
        lines += [f"  {overlap}" for overlap in overlaps[:_OVERLAPS_SHOWN]]
        if len(overlaps) > _OVERLAPS_SHOWN:
            lines.append(f"  and {len(overlaps) - _OVERLAPS_SHOWN} more, which --json lists")
    return "\n".join(lines)


def as_json(collection: Collection) -> dict[str, Any]:
    """Return everything that was read as plain data."""
    return {
        "source": str(collection.source),
        "job": collection.job,
        "classes": list(collection.classes),
        "notices": list(collection.notices),
        "in_two_splits": {
            "groups": _shared_groups(collection.records),
            "images": [
                [{"path": str(record.path), "split": record.split} for record in copies]
                for copies in _copies(collection.records)
            ],
        },
        "images": [_image_json(record, collection.job) for record in collection.records],
    }


def _image_json(record: Record, job: str) -> dict[str, Any]:
    image = {
        "path": str(record.path),
        "width": record.width,
        "height": record.height,
        "split": record.split,
        "group": record.group,
    }
    if job == "detection":
        boxes = [{"class": box.name, "xyxy": list(box.xyxy), "ignored": box.ignored} for box in record.boxes]
        return {**image, "boxes": boxes}
    return {
        **image,
        "count": record.count,
        "sensors": {sensor: str(path) for sensor, path in record.sensors.items()},
        "instances": record.instances and str(record.instances),
        "columns": dict(record.columns),
    }


def _scope(collection: Collection) -> str:
    if collection.job == "detection":
        return "1 class" if len(collection.classes) == 1 else f"{len(collection.classes)} classes"
    counts = [record.count for record in collection.records if record.count is not None]
    return f"counts from {min(counts)} to {max(counts)}" if counts else "no counts"


def _tallies(collection: Collection) -> dict[str, Counter[str | None]]:
    """Return each row of the table: its title, and its number in each split."""
    records = collection.records
    rows: dict[str, Counter[str | None]] = defaultdict(Counter)
    rows["images"].update(record.split for record in records)
    rows.update({f"boxes of {name}": Counter() for name in collection.classes})
    for record in records:
        for box in record.boxes:
            rows["ignored boxes" if box.ignored else f"boxes of {box.name}"][record.split] += 1
        for sensor in record.sensors:
            rows[f"with {sensor}"][record.split] += 1
    for column in records[0].columns if records else ():
        values = sorted({record.columns[column] for record in records} - {""})
        # A column of many values holds ids or notes, not tasks.
        for value in values if len(values) <= _VALUES_SHOWN else ():
            rows[f"{column} {value}"].update(r.split for r in records if r.columns[column] == value)
    return rows


def _shared_groups(records: Sequence[Record]) -> dict[str, list[str]]:
    grouped = (record for record in records if record.group is not None)
    return {
        str(members[0].group): [split for split in SPLITS if any(r.split == split for r in members)]
        for members in _across_splits(grouped, lambda record: record.group)
    }


def _copies(records: Sequence[Record]) -> list[list[Record]]:
    """Return the sets of byte-identical images that span splits. Only files of equal size are read."""
    return [
        copies
        for same_size in _across_splits(records, lambda record: record.path.stat().st_size)
        for copies in _across_splits(same_size, lambda r: hashlib.sha256(r.path.read_bytes()).digest())
    ]


def _across_splits(records: Iterable[Record], key: Callable[[Record], Hashable]) -> list[list[Record]]:
    alike = defaultdict(list)
    for record in records:
        alike[key(record)].append(record)
    return [members for members in alike.values() if len({record.split for record in members}) > 1]
