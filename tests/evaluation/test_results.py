import csv
import io
import json

import pytest
from evaluation.made_up import counting_run, detection_run, saved

from mmagricl.errors import InputError
from mmagricl.evaluation.cells import latex_cell, text_cell
from mmagricl.evaluation.results import over_seeds, ratio_to_joint, read_results, seeds_table
from mmagricl.evaluation.tables import Spread, Table

TASKS = [["a", "b", "c"], ["d"]]


@pytest.mark.parametrize("results", [detection_run(TASKS, ["a"]), counting_run([["a"]], [[4]])])
def test_results_come_back_from_a_folder_or_a_file(tmp_path, results):
    saved(tmp_path, results)
    assert read_results(tmp_path) == read_results(tmp_path / "results.json") == results


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "Upgrade"),
        ({"job": "weighing"}, "weighing"),
        ({"final": {"all": 1}}, r"final\.per_class"),
        ({"final": {"all": float("nan"), "per_class": {}}}, r"final\.all"),
        ({"matrix": [[1, "2"], [3, 4]]}, r"matrix\[0\]\[1\]"),
        ({"matrix": [[1]]}, "matrix does not fit"),
        ({"tasks": [["a"]]}, "steps do not fit"),
        ({"confusions": {"names": ["a"], "threshold": 0.5, "counts": [[1]]}}, "confusions do not fit"),
    ],
)
def test_damaged_results_are_named(tmp_path, change, message):
    (tmp_path / "results.json").write_text(json.dumps(detection_run(TASKS) | change))
    with pytest.raises(InputError, match=rf"results\.json.*{message}"):
        read_results(tmp_path)


@pytest.mark.parametrize("content", [None, b"", b"[]", b'{"job":', b"\xff\xfe\x00"])
def test_other_files_are_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "results.json").write_bytes(content)
    with pytest.raises(InputError, match=r"results\.json"):
        read_results(tmp_path)


def test_ratio_to_joint():
    run = detection_run(TASKS, ["a", "b"])
    assert ratio_to_joint(run, detection_run([list("dcba")], ["a"])) == pytest.approx(50 / 75)
    with pytest.raises(InputError, match="learned d, e"):
        ratio_to_joint(run, detection_run([list("abce")]))
    with pytest.raises(InputError, match="no ratio"):
        ratio_to_joint(run, detection_run([list("abcd")], missed="abcd"))


def test_mean_and_sample_deviation_over_seeds():
    runs = [detection_run(TASKS, missed, seed=len(missed)) for missed in ("", "a", "ab")]
    summary = over_seeds(runs)
    assert summary["mean"]["all"] == summary["mean"]["at_50"]["all"] == pytest.approx(75)
    assert summary["deviation"]["all"] == pytest.approx(25)
    assert summary["mean"]["per_class"]["a"] == pytest.approx(100 / 3)
    assert summary["mean"]["intermediate"] is None
    assert ["all", "75.0", "25.0"] in map(str.split, seeds_table(summary).split("\n"))
    assert over_seeds(runs[:1])["deviation"]["all"] is None
    with pytest.raises(InputError, match="different tasks"):
        over_seeds([runs[0], detection_run(TASKS[::-1])])


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", "  =1"])
def test_formulas_become_text(text):
    assert text_cell(text) == "'" + text


@pytest.mark.parametrize("text", ["", "leaf spot", "a=b", "<b>x</b>", "../x"])
def test_ordinary_text_is_unchanged(text):
    assert text_cell(text) == text


def test_latex_cells():
    assert latex_cell("a_b%") == r"a\_b\%"
    assert latex_cell("\\input{x}\n&") == r"\textbackslash{}input\{x\} \&"


def test_csv_keeps_numbers_as_numbers():
    table = Table(["name", "bwt"], [["-x", Spread(-0.125, 0.5)], ["y", Spread(None)]])
    rows = [["name", "bwt", "bwt deviation"], ["'-x", "-0.125", "0.5"], ["y", "", ""]]
    assert list(csv.reader(io.StringIO(table.csv()))) == rows


def test_text_lines_up_wide_characters():
    table = Table(["name", "n"], [["苗苗苗", 1], ["a\nb", -0.001]])
    assert table.text().split("\n") == ["name       n", "------  ----", "苗苗苗     1", "a b     0.00"]
