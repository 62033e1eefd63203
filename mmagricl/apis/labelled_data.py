"""Reading labelled data in the terms of a model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mmagricl.data.names import name_key
from mmagricl.data.readers import read_data
from mmagricl.data.records import Collection, Record
from mmagricl.scenarios.domain_incremental import with_domains

USUAL_SENSORS = ("depth", "thermal")
_TASK_COLUMNS = (("task",), ("crop", "time"), ("crop",))


def read_for_model(
    source: str | Path, known: Sequence[str], by: Sequence[str] | None, sensors: Sequence[str]
) -> Collection:
    """Read data, spelling the `known` names as the model does, and give a manifest's rows their domains.

    Without `by`, domains come from the columns that give known names, or else from `task` or `crop`.
    """
    data = read_data(source, sensors=[name for name in sensors if name != "rgb"] or USUAL_SENSORS)
    if data.job == "counting":
        data = with_domains(data, by or _task_columns(data, known))
    spelt = {name_key(name): name for name in known}
    classes = tuple(spelt.get(name_key(name), name) for name in data.classes)
    return replace(data, records=tuple(respelt(data.records, known)), classes=classes)


def respelt(records: Sequence[Record], known: Sequence[str]) -> list[Record]:
    spelt = {name_key(name): name for name in known}

    def respell(record: Record) -> Record:
        if task := record.columns.get("task"):
            return replace(record, columns={**record.columns, "task": spelt.get(name_key(task), task)})
        boxes = (replace(box, name=spelt.get(name_key(box.name), box.name)) for box in record.boxes)
        return replace(record, boxes=tuple(boxes))

    return list(map(respell, records))


def _task_columns(data: Collection, known: Sequence[str]) -> Sequence[str]:
    keys = set(map(name_key, known))
    present = [by for by in _TASK_COLUMNS if all(column in data.records[0].columns for column in by)]
    for by in present:
        if any(name_key("_".join(record.columns[column] for column in by)) in keys for record in data.records):
            return by
    # A column called "time" may as well hold a clock's time, so it never starts a domain unasked.
    return next((by for by in present if len(by) == 1), ())
