from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmagricl.data.records import Box, Collection, Record
from mmagricl.data.splits import hold_out, with_splits
from mmagricl.errors import InputError


def record(number, classes="", group=None, **columns):
    boxes = tuple(Box(name, (0, 0, 1, 1)) for name in classes)
    return Record(Path(f"/set/{number}.png"), 9, 9, group=group, boxes=boxes, columns=columns)


def box_counts(records):
    return Counter(box.name for record in records for box in record.boxes)


def names(records):
    return {record.path.name for record in records}


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.text("abc", max_size=4), st.sampled_from([None, None, "p", "q", "r"])), max_size=20),
    st.sampled_from([0, 0.1, 0.3, 0.5]),
    st.integers(0, 9),
)
def test_a_hold_out_is_a_partition_that_spares_groups_and_classes(entries, fraction, seed):
    records = [record(number, *entry) for number, entry in enumerate(entries)]
    kept, held = hold_out(records, fraction, seed)
    assert sorted(kept + held, key=records.index) == records
    assert {r.group for r in kept} & {r.group for r in held} <= {None}
    assert box_counts(held) <= box_counts(kept)
    assert len(held) <= (len(kept) if fraction else 0)

    moved = [replace(r, path=Path("/else/where", r.path.name)) for r in reversed(records)]
    assert names(hold_out(moved, fraction, seed)[1]) == names(held)


@pytest.mark.parametrize("seed", range(3))
def test_rare_classes_get_an_example_and_a_lone_one_stays(seed):
    records = [record(number, classes) for number, classes in enumerate("a" * 97 + "bbc")]
    assert box_counts(hold_out(records, 0.1, seed)[1]) == {"a": 10, "b": 1}


def test_the_seed_matters_and_the_fraction_is_checked():
    records = [record(number) for number in range(50)]
    first, second = (names(hold_out(records, 0.2, seed)[1]) for seed in (1, 2))
    assert len(first) == len(second) == 10
    assert first != second
    with pytest.raises(InputError, match="below 1"):
        hold_out(records, 1, 0)


def test_each_task_is_split_in_proportion_though_a_plant_spans_tasks():
    records = tuple(
        record(f"{crop}{plant}{time}", group=f"{crop}{plant}", crop=crop, time=time)
        for crop, plants in (("bean", 10), ("pea", 40))
        for plant in range(plants)
        for time in ("morning", "evening")
    )
    split = with_splits(Collection(Path("/set"), "counting", records), 0, by=("Crop", "time"))
    sizes = Counter((r.columns["crop"], r.split) for r in split.records if r.columns["time"] == "evening")
    assert [sizes[crop, part] for crop in ("bean", "pea") for part in ("train", "val", "test")] == [
        7,
        1,
        2,
        28,
        4,
        8,
    ]
    assert len({(r.group, r.split) for r in split.records}) == 50
    assert "70 train, 10 val, 20 test" in split.notices[-1]
    assert with_splits(split, 1) is split
