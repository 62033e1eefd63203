import json

import numpy as np
import pytest
from evaluation.made_up import counting_run, plant

from mmagricl.data.records import Prediction
from mmagricl.errors import InputError
from mmagricl.evaluation.counting import CountMetric
from mmagricl.registry import METRICS

TASKS = [["a"], ["b"], ["c"]]
ERRORS = [(1, 4, 6), (2, 1, 5), (3, 2, 1)]


def transfer(results):
    return [results["final"][key] for key in ("amse", "bwt", "fwt")]


def test_matrix_worked_by_hand():
    results = counting_run(TASKS, ERRORS)
    np.testing.assert_allclose(results["matrix"], ERRORS)
    assert transfer(results) == pytest.approx([2, 4 / 3, 5])
    assert ["2", "b", "2.00", "1.00", "5.00", "2.67"] in map(str.split, CountMetric().table(results).split("\n"))


@pytest.mark.parametrize("steps", range(2, 7))
def test_transfer_agrees_with_the_matrix_formulas(steps):
    errors = np.random.default_rng(steps).uniform(0, 9, (steps, steps))
    pairs = steps * (steps - 1) / 2
    expected = [
        errors[-1].mean(),
        np.tril(errors - errors.diagonal()).sum() / pairs,
        np.triu(errors, 1).sum() / pairs,
    ]
    assert transfer(counting_run([[str(n)] for n in range(steps)], errors)) == pytest.approx(expected)


def test_transfer_is_undefined_for_joint_training_and_for_a_finished_model():
    assert transfer(counting_run([["a", "b", "c"]], ERRORS[-1:])) == pytest.approx([2, None, None])
    finished = METRICS.module_dict["CountMetric"]().summarise(counting_run(TASKS, ERRORS)["steps"][-1:], TASKS)
    assert transfer(finished) == pytest.approx([2, None, None])


def test_a_domain_belongs_to_the_first_step_that_teaches_it():
    metric, tasks, records = CountMetric(), [["a"], ["a", "b"]], [plant("a", 0), plant("b", 0)]
    rows = [[Prediction(count=count) for count in counts] for counts in ((1, 4), (3, 1))]
    scores = [metric.score(records, row, tasks, step) for step, row in enumerate(rows, 1)]
    assert transfer(metric.summarise(scores, tasks)) == [5, 8, 16]


def test_errors_and_intervals_worked_by_hand():
    records = [plant("a", 3), plant("a", 5), plant("a", 0), plant("b", 7)]
    answers = [(2.5, (2, 3)), (7, (6, 8)), (-0.25, (0, 3)), (4, (1, 7))]
    predictions = [Prediction(count=np.float32(count), interval=np.float32(b).tolist()) for count, b in answers]
    score = json.loads(json.dumps(CountMetric().score(records, predictions, TASKS, 1), allow_nan=False))
    assert score["per_task"] == {"a": 4.3125 / 3, "b": 9, "c": None}
    expected = {
        "amse": (4.3125 / 3 + 9) / 2,
        "mae": (2.75 / 3 + 3) / 2,
        "exact": 1 / 3,
        "coverage": 0.75,
        "width": 3,
    }
    assert {key: score[key] for key in expected} == pytest.approx(expected)
    assert score["domains"]["a"]["coverage"] == pytest.approx(2 / 3)


def test_a_domain_that_was_never_taught_is_still_scored():
    score = CountMetric().score([plant("z", 2)], [Prediction(count=5)], [["a"]], 1)
    assert score["per_task"] == {"a": None, "z": 9}
    assert score["coverage"] is None


@pytest.mark.parametrize("count", [None, np.nan, np.inf])
def test_an_answer_that_is_not_a_number_is_refused(count):
    with pytest.raises(InputError, match=r"leaf\.png"):
        CountMetric().score([plant("a", 2, "leaf.png")], [Prediction(count=count)], TASKS, 1)


def test_worst_images_are_the_largest_errors_either_way():
    records = [plant("a", count) for count in range(12)]
    worst = CountMetric().inspect(records, [Prediction(count=4.25)] * 12)["worst"]
    assert [entry["truth"] for entry in worst] == [11, 10, 9, 0, 8, 1, 7, 2]
