"""Seeded hold-outs that keep groups whole and every class learnable."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mmagricl.data.records import Collection, Record
from mmagricl.errors import InputError

_Label = tuple[str, ...]
_ANY_IMAGE: _Label = ()


def hold_out(
    records: Iterable[Record], fraction: float, seed: int, *, by: Sequence[str] = ()
) -> tuple[list[Record], list[Record]]:
    """Return the records kept and those held out, each in their first order.

    About `fraction` of each class, and of each combination of the `by` columns, is held out: at least one
    example where that is possible, and never more than half (or `fraction`, if that is more).
    """
    if not 0 <= fraction < 1:
        raise InputError(f"The share to hold out is {fraction}, but must be 0 or more and below 1.")
    records = list(records)
    labels: dict[_Label, Counter[_Label]] = defaultdict(Counter)
    for record in records:
        labels[_unit(record)].update(_labels(record, by))
    # Sorting first makes the draw independent of the records' order and of where their folder lies.
    units = sorted(labels)
    random.Random(seed).shuffle(units)
    totals: Counter[_Label] = Counter()
    units_with = defaultdict(list)
    for unit in units:
        totals.update(labels[unit])
        for label in labels[unit]:
            units_with[label].append(unit)

    held = set()
    taken: Counter[_Label] = Counter()
    most = max(fraction, 0.5) if fraction else 0
    # Rare labels choose first, since they have the fewest units to choose from.
    for label in sorted(totals, key=lambda label: (label == _ANY_IMAGE, len(units_with[label]), label)):
        for unit in units_with[label]:
            wanted = not taken[label] or taken[label] + labels[unit][label] / 2 < fraction * totals[label]
            if wanted and unit not in held:
                spared = all(taken[other] + n <= most * totals[other] for other, n in labels[unit].items())
                if spared:
                    held.add(unit)
                    taken.update(labels[unit])
    return (
        [record for record in records if _unit(record) not in held],
        [record for record in records if _unit(record) in held],
    )


def with_splits(
    collection: Collection,
    seed: int,
    test_fraction: float = 0.2,
    val_fraction: float = 0.1,
    *,
    by: Sequence[str] = (),
) -> Collection:
    """Split a collection that has no splits of its own. Both fractions are shares of the whole."""
    if any(record.split for record in collection.records):
        return collection
    rest, test = hold_out(collection.records, test_fraction, seed, by=by)
    train, val = hold_out(rest, val_fraction / (1 - test_fraction), seed, by=by)
    parts = {"train": train, "val": val, "test": test}
    split_of = {_unit(record): split for split, part in parts.items() for record in part}
    sizes = ", ".join(f"{len(part)} {split}" for split, part in parts.items())
    return replace(
        collection,
        records=tuple(replace(record, split=split_of[_unit(record)]) for record in collection.records),
        notices=(*collection.notices, f"The data has no splits, so seed {seed} drew them: {sizes}."),
    )


def _unit(record: Record) -> _Label:
    """What moves as one: a group, or else an image."""
    return ("image", *record.path.parts) if record.group is None else ("group", record.group)


def _labels(record: Record, by: Sequence[str]) -> list[_Label]:
    labels = [_ANY_IMAGE, *(("class", box.name) for box in record.boxes if not box.ignored)]
    if by:
        labels.append(("cells", *(record.columns.get(column.lower(), "") for column in by)))
    return labels
