import json

import numpy as np
import pytest
from evaluation.made_up import detection_run, found, scene
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from mmagricl.data.records import Prediction
from mmagricl.evaluation.detection import DetectionMetric
from mmagricl.registry import METRICS

NAMES = ["weed", "crop", "pest"]
CROP, WEED, PEST = (8, 8, 24, 24), (32, 16, 56, 40), (8, 32, 16, 40)


def score(records, predictions, names=NAMES, **options):
    return DetectionMetric(**options).score(records, predictions, [names], 1)


def random_case(seed):
    """Make images with crowds, and answers with near misses, duplicates and wrong classes."""
    rng = np.random.default_rng(seed)
    records, predictions = [], []
    for _ in range(12):
        corners = rng.uniform(0, 120, (rng.integers(0, 8), 2))
        boxes = np.hstack([corners, corners + rng.uniform(4, 150, corners.shape)])
        names = rng.choice(NAMES, len(boxes)).tolist()
        records.append(scene(*zip(names, map(tuple, boxes), rng.random(len(boxes)) < 0.2, strict=True)))
        guesses = []
        for name, box in zip(names, boxes, strict=True):
            for _ in range(rng.integers(0, 5)):
                moved = box + np.tile(box[2:] - box[:2], 2) * rng.uniform(-0.2, 0.2, 4)
                guesses.append((name if rng.random() < 0.8 else str(rng.choice(NAMES)), moved, rng.random()))
        predictions.append(found(*guesses))
    return records, predictions


def pycocotools_precision(records, predictions, max_detections):
    def entry(image, name, xyxy):
        x1, y1, x2, y2 = map(float, xyxy)
        box = {"bbox": [x1, y1, x2 - x1, y2 - y1], "area": (x2 - x1) * (y2 - y1)}
        return {"image_id": image, "category_id": NAMES.index(name), **box}

    boxes = [(image, box) for image, record in enumerate(records) for box in record.boxes]
    truth = COCO()
    truth.dataset = {
        "info": {},
        "images": [{"id": image} for image in range(len(records))],
        "categories": [{"id": number} for number in range(len(NAMES))],
        "annotations": [
            {**entry(image, box.name, box.xyxy), "id": number, "iscrowd": int(box.ignored)}
            for number, (image, box) in enumerate(boxes, 1)
        ],
    }
    truth.createIndex()
    answers = [
        {**entry(image, name, xyxy), "score": float(confidence)}
        for image, answer in enumerate(predictions)
        for name, xyxy, confidence in zip(answer.names, answer.boxes, answer.scores, strict=True)
    ]
    evaluator = COCOeval(truth, truth.loadRes(answers), "bbox")
    evaluator.params.maxDets = [max_detections]
    evaluator.evaluate()
    evaluator.accumulate()
    return 100 * evaluator.eval["precision"][:, :, :, 0, 0]


@pytest.mark.parametrize("max_detections", [2, 100, 300])
@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_pycocotools(seed, max_detections):
    records, predictions = random_case(seed)
    expected = pycocotools_precision(records, predictions, max_detections)
    ours = score(records, predictions, max_detections=max_detections)
    assert list(ours["per_class"].values()) == pytest.approx(expected.mean((0, 1)))
    assert list(ours["at_50"]["per_class"].values()) == pytest.approx(expected[0].mean(0))
    assert 1 < ours["all"] == pytest.approx(expected.mean())


def test_precision_worked_by_hand():
    # A hit at IoU 0.72, a false box, then an exact hit: 51 recall levels at precision 1, and 50 at 2/3.
    records = [scene(("crop", (0, 0, 10, 10)), ("crop", WEED))]
    answer = found(("crop", (0, 0, 10, 7.2), 0.9), ("crop", PEST, 0.8), ("crop", WEED, 0.7))
    loose, strict = (51 + 50 * 2 / 3) / 1.01, 51 / 3 / 1.01
    result = score(records, [answer])
    assert result["at_50"]["all"] == pytest.approx(loose)
    assert result["all"] == pytest.approx((loose + strict) / 2)


@pytest.mark.parametrize("seed", range(4))
def test_order_of_images_and_classes_does_not_matter(seed):
    records, predictions = random_case(seed)
    backwards = score(records[::-1], predictions[::-1], NAMES[::-1])
    assert backwards["per_class"] == pytest.approx(score(records, predictions)["per_class"])


def test_scores_land_under_their_own_names():
    result = score([scene(("crop", CROP), ("weed", WEED), ("pest", PEST))], [found(("weed", WEED, 0.9))])
    assert result["per_class"] == pytest.approx({"weed": 100, "crop": 0, "pest": 0})


def test_right_answers_score_100_with_bare_images_and_crowds():
    records = [scene(("crop", CROP), ("weed", WEED)), scene(), scene(("crop", CROP), ("weed", WEED, True))]
    on_crowd = [("weed", (34, 18, 40, 24), 1.0), ("weed", (44, 30, 50, 36), 1.0)]
    answers = [
        found(("crop", CROP, 0.5), ("weed", WEED, 0.5)),
        found(),
        found(("crop", CROP, 0.5), *on_crowd),
    ]
    assert score(records, answers)["all"] == pytest.approx(100)


def test_no_predictions_give_zeros_and_no_test_boxes_give_none():
    result = score([scene(("crop", CROP), ("pest", PEST, True))], [Prediction()])
    assert result["per_class"] == result["at_50"]["per_class"] == {"weed": None, "crop": 0, "pest": None}
    assert result["all"] == 0
    assert score([scene()], [found(("crop", CROP, 1))])["all"] is None
    assert score([], [])["all"] is None


def test_false_boxes_on_a_bare_image_count():
    answers = [found(("crop", CROP, 0.5)), found(("crop", CROP, 0.9))]
    assert score([scene(("crop", CROP)), scene()], answers)["all"] == pytest.approx(50)


def test_more_than_100_boxes_in_an_image():
    boxes = [("crop", (10 * i, 0, 10 * i + 8, 8)) for i in range(400)]
    case = [scene(*boxes)], [found(*((*box, 0.5) for box in boxes))]
    assert score(*case, max_detections=1000)["all"] == pytest.approx(100)
    assert score(*case)["all"] == pytest.approx(26 / 1.01)


def test_boxes_that_are_not_numbers_find_nothing():
    answer = found(("crop", (np.nan,) * 4, 0.9), ("weed", WEED, np.nan), ("pest", PEST, 0.5))
    case = [scene(("crop", CROP), ("weed", WEED), ("pest", PEST))], [answer]
    assert score(*case)["per_class"] == pytest.approx({"weed": 0, "crop": 0, "pest": 100})
    json.dumps(DetectionMetric().inspect(*case), allow_nan=False)


def test_groups_matrix_and_forgetting():
    results = detection_run([["a", "b", "c"], ["d"], ["e"]], missed=["a", "d"])
    expected = [[100, None, None], [100, 100, None], [200 / 3, 0, 100]]
    assert results["matrix"] == [pytest.approx(row) for row in expected]
    assert list(results["steps"][0]["per_class"]) == ["a", "b", "c"]
    figures = {"all": 60, "base": 200 / 3, "intermediate": 0, "new": 100, "forgetting": 50}
    for final in (results["final"], results["final"]["at_50"]):
        assert {key: final[key] for key in figures} == pytest.approx(figures)
    assert ["3", "e", "66.7", "0.0", "100.0", "60.0"] in map(str.split, DetectionMetric().table(results).split("\n"))


def test_forgetting_is_measured_from_the_best_step():
    metric, tasks, records = DetectionMetric(), [["crop"], ["weed"], ["pest"]], [scene(("crop", CROP))]
    half, full = found(("crop", PEST, 0.9), ("crop", CROP, 0.5)), found(("crop", CROP, 0.5))
    scores = [metric.score(records, [a], tasks, step) for step, a in enumerate([half, full, found()], 1)]
    assert metric.summarise(scores, tasks)["final"]["forgetting"] == pytest.approx(100)


def test_a_finished_model_with_a_class_taught_twice():
    metric, tasks = METRICS.module_dict["DetectionMetric"](), [["crop"], ["crop", "weed"]]
    last = metric.score([scene(("crop", CROP), ("weed", WEED))], [found(("crop", CROP, 1))], tasks, 2)
    summary = metric.summarise([last], tasks)
    assert summary["matrix"] == [pytest.approx([100, 0])]
    assert [summary["final"][key] for key in ("new", "intermediate", "forgetting")] == [0, None, None]


def test_confusions_and_worst_images():
    records = [
        scene(("crop", CROP), ("weed", WEED), ("pest", PEST, True), path="right.png"),
        scene(("crop", CROP), ("weed", WEED), path="wrong.png"),
    ]
    answers = [
        found(("crop", CROP, 0.5), ("weed", WEED, 0.75), ("pest", PEST, 0.9), ("weed", PEST, 0.1)),
        found(("weed", CROP, 0.8), ("crop", PEST, 0.6)),
    ]
    seen = DetectionMetric().inspect(records, answers)
    counts = [[1, 1, 0], [0, 1, 1], [1, 0, 0]]
    assert seen["confusions"] == {"names": ["crop", "weed"], "threshold": 0.5, "counts": counts}
    [worst] = seen["worst"]
    assert worst["path"].endswith("wrong.png")
    assert worst["error"] == 3
    assert worst["prediction"][0] == {"class": "weed", "xyxy": list(CROP), "score": 0.8}


@pytest.mark.parametrize("seed", range(4))
def test_every_object_is_in_the_confusions_once(seed):
    records, predictions = random_case(seed)
    seen = DetectionMetric().inspect(records, predictions)
    names = [box.name for record in records for box in record.boxes if not box.ignored]
    assert list(map(sum, seen["confusions"]["counts"][:-1])) == list(map(names.count, sorted(NAMES)))
    errors = [entry["error"] for entry in seen["worst"]]
    assert len(errors) <= 8
    assert errors == sorted(errors, reverse=True)
