from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmagricl.data.records import Box, Collection, Record
from mmagricl.errors import InputError
from mmagricl.scenarios import ClassIncremental, DomainIncremental
from mmagricl.scenarios.steps import cut

SEVEN = list("abcdefg")


def collection(*images):
    """Each image is a string of its boxes' classes; the last is the test image."""
    splits = ["train"] * (len(images) - 2) + ["val", "test"]
    records = (
        Record(Path(f"{i}.png"), 9, 9, split, boxes=tuple(Box(name, (0, 0, 5, 5)) for name in names))
        for i, (names, split) in enumerate(zip(images, splits, strict=True))
    )
    return Collection(Path("data"), "detection", tuple(records), tuple(sorted(set("".join(images)))))


def seen(scenario, step):
    return {r.path.stem: "".join(box.name for box in r.boxes) for r in scenario.task(step).records}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [("3-2", ["abc", "de", "fg"]), ("6-1", ["abcdef", "g"]), ("joint", ["abcdefg"]), ([["B", "a"], "g"], ["ba", "g"])],
)
def test_steps_are_cut_as_the_paper_does(steps, expected):
    assert cut(SEVEN, steps) == list(map(list, expected))


def test_order_reverses_or_picks():
    assert cut(SEVEN, "6-1", "reverse")[1] == ["a"]
    assert cut(SEVEN, "1-1", ["c", "a"]) == [["c"], ["a"]]


def test_names_match_without_the_spaces_that_cfg_options_deletes():
    assert cut(["Leaf Spot", "Gray Mold"], [["leafspot"], ["gray_mold"]]) == [["Leaf Spot"], ["Gray Mold"]]


@pytest.mark.parametrize(
    ("steps", "message"),
    [("3-3", "do not divide"), ("7-1", "do not divide"), ("0-1", "'0-1'"), (3, "is 3"), ([["a"], []], "empty step"),
     ([["a", "zz"]], "'zz'"), ([["a", "A"]], "twice")],
)  # fmt: skip
def test_impossible_steps_are_refused(steps, message):
    with pytest.raises(InputError, match=message):
        cut(SEVEN, steps)


def test_overlapped_and_disjoint():
    data = collection("ab", "a", "bc", "c", "", "b", "abc")
    overlapped = ClassIncremental(data_root=data, steps="1-1")
    assert [seen(overlapped, i) for i in range(3)] == [
        {"0": "a", "1": "a"},
        {"0": "b", "2": "b", "5": "b"},
        {"2": "c", "3": "c"},
    ]
    disjoint = ClassIncremental(data_root=data, steps="1-1", disjoint=True)
    assert [seen(disjoint, i) for i in range(3)] == [{"1": "a"}, {"0": "b", "5": "b"}, {"2": "c", "3": "c"}]
    assert seen(ClassIncremental(data_root=data, steps="1-1", keep_empty=True), 2) == {"2": "c", "3": "c", "4": ""}


def test_tuning_on_val_touches_neither_val_in_training_nor_test():
    scenario = ClassIncremental(data_root=collection("a", "a", "a"), steps="joint", evaluate_on="val")
    assert seen(scenario, 0) == {"0": "a"}
    assert [record.split for record in scenario.test] == ["val"]


def test_a_step_without_training_boxes_is_refused_by_name():
    with pytest.raises(InputError, match="step 2 has no training example of 'b'"):
        ClassIncremental(data_root=collection("a", "a", "ab"), steps="1-1")


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.text("abcd", max_size=5), max_size=8), st.sampled_from(["1-1", "2-1", "2-2", "1-3"]), st.booleans())
def test_a_step_never_sees_another_steps_boxes_or_a_test_image(images, steps, disjoint):
    data = collection(*"abcd", *images, "a", "abcd")
    scenario = ClassIncremental(data_root=data, steps=steps, disjoint=disjoint)
    for index, names in enumerate(scenario.steps):
        records = scenario.task(index).records
        assert {box.name for record in records for box in record.boxes} == set(names)
        assert all(record.split != "test" for record in records)


def test_domains_come_from_columns_in_any_order(rosettes):
    order = ["zucchini_evening", "Capsicum Morning"]
    scenario = DomainIncremental(data_root=rosettes, by=("crop", "time"), order=order)
    assert scenario.steps == [["zucchini_evening"], ["capsicum_morning"]]
    assert {(r.columns["crop"], r.columns["time"]) for r in scenario.task(1).records} == {("capsicum", "morning")}
    assert len(scenario.test) == 4
    cumulative = DomainIncremental(data_root=rosettes, by=("crop", "time"), order=order, cumulative=True)
    assert [len(cumulative.task(i).records) for i in range(2)] == [8, 16]


def test_an_unknown_task_column_is_named(rosettes):
    with pytest.raises(InputError, match="'field'"):
        DomainIncremental(data_root=rosettes, by="field")
