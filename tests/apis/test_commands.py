import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
from tiny import GRAFT_COUNTER, GRAFT_DETECTOR, shrunk

from mmagricl import apis
from mmagricl.cli import main
from mmagricl.data.images import load_rgb, load_sensor
from mmagricl.data.readers import read_data
from mmagricl.data.records import Box, Prediction, Record
from mmagricl.data.writers import write_coco, write_manifest
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.errors import InputError
from mmagricl.evaluation.calibration import Calibration


def call(*arguments):
    try:
        return main(list(map(str, arguments)))
    except SystemExit as stop:
        return stop.code


def rows_of(folder):
    with (folder / "predictions.csv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def tiny_config(name, data, folder):
    shrunk(name, data, folder).dump(folder / "tiny.py")
    return folder / "tiny.py"


@pytest.fixture
def detector(finished):
    return finished(GRAFT_DETECTOR).folder.path / "final.pth"


@pytest.fixture(scope="module")
def counter(rosettes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("counter")
    config = tiny_config(GRAFT_COUNTER, rosettes, folder)
    apis.learn(rosettes, folder / "first.pth", classes=["zucchini"], config=config)
    apis.learn(
        rosettes, folder / "model.pth", from_model=folder / "first.pth", classes=["capsicum", "Zucchini"], config=config
    )
    return folder / "model.pth"


def test_help_and_check_load_no_deep_learning_library(scenes):
    code = "import sys; from mmagricl.cli import main; main(sys.argv[1:]); "
    code += "assert not {'torch', 'mmengine'} & set(sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code, "check", scenes, "--json"], check=True, capture_output=True)
    assert len(json.loads(printed.stdout)["images"]) == 17


def test_bad_input_exits_with_2_and_a_message(detector, scenes, rosettes, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    for arguments, message in [
        (["check", tmp_path / "gone"], "no such file"),
        (["learn", scenes, "--from", detector, "--out", detector, "--overwrite"], "never overwritten"),
        (["learn", scenes, "--out", detector], "exists"),
        (["learn", scenes, "--out", tmp_path / "m.pth", "--classes", "clovr"], "Did you mean 'clover'"),
        (["learn", rosettes, "--from", detector, "--out", tmp_path / "m.pth"], "is a GraftDetector, but counting"),
        (["evaluate", detector, rosettes], "is a detection model"),
        (["evaluate", detector, scenes, "--out", detector.parent], "would be lost"),
        (["predict", scenes / "test.json", scenes, "--out", tmp_path], "not a mmagricl model"),
        (["predict", detector, tmp_path / "empty", "--out", tmp_path], "no image"),
        (["export", detector, "--out", detector], "must end in .onnx"),
        (["report", tmp_path / "empty", "--out", tmp_path], "empty"),
        (["demo", "--out", scenes], "holds other files"),
    ]:
        assert call(*arguments) == 2
        assert message in capsys.readouterr().err


def test_one_unreadable_image_costs_no_other_result(detector, scenes, tmp_path, capsys):
    image = next(scenes.rglob("*.jpg"))
    for name in ("a/x.jpg", "b/x.JPG"):
        (tmp_path / name).parent.mkdir()
        shutil.copy(image, tmp_path / name)
    (tmp_path / "a/cut.jpg").write_bytes(image.read_bytes()[:900])
    for _ in range(2):
        assert call("predict", detector, tmp_path, "--out", tmp_path / "out", "--threshold", 1) == 2
        assert "cut.jpg" in capsys.readouterr().err
        assert [(Path(row["image"]).name, row["class"]) for row in rows_of(tmp_path / "out")] == [
            ("x.jpg", ""),
            ("x.JPG", ""),
        ]
        assert sorted(path.name for path in (tmp_path / "out/pictures").iterdir()) == ["x-2.jpg", "x.jpg"]


def test_odd_class_names_stay_text(scenes, tmp_path):
    data, odd = read_data(scenes), ["<b>x</b>", "=1+1", "../x"]
    new = dict(zip(data.classes, odd, strict=True))
    records = [replace(r, boxes=tuple(replace(box, name=new[box.name]) for box in r.boxes)) for r in data.records]
    work = tmp_path / "work"
    write_coco(records, odd, work / "labels.json")
    config = tiny_config(GRAFT_DETECTOR, scenes, work)
    assert call("learn", work / "labels.json", "--out", work / "m.pth", "--config", config) == 0
    assert call("predict", work / "m.pth", scenes, "--out", work / "out", "--threshold", 0) == 0
    assert call("evaluate", work / "m.pth", work / "labels.json", "--out", work / "out") == 0
    assert {row["class"] for row in rows_of(work / "out")} == {"<b>x</b>", "'=1+1", "../x"}
    assert "&lt;b&gt;x" in (page := (work / "out/report.html").read_text())
    assert "<b>x" not in page
    assert list(tmp_path.iterdir()) == [work]


def test_mixed_known_and_new_classes_and_a_single_image(detector, scenes, tmp_path):
    record = replace(read_data(scenes).records[0], boxes=(Box("Clover", (1, 1, 30, 30)), Box("aster", (40, 9, 70, 50))))
    write_coco([record], ["Clover", "aster"], tmp_path / "one.json")
    config = tiny_config(GRAFT_DETECTOR, scenes, tmp_path)
    assert apis.learn(tmp_path / "one.json", tmp_path / "m.pth", from_model=detector, config=config) == {}
    before, after = (Checkpoint.read(path).build() for path in (detector, tmp_path / "m.pth"))
    assert after.names == [*before.names, "aster"]
    assert after.arbiter.counts.tolist() == [before.arbiter.counts[0] + 1, *before.arbiter.counts[1:], 1]


def test_a_method_with_a_memory_goes_on_from_its_model_file(rosettes, tmp_path):
    config = tiny_config("mclc/mclc_rosettes_small.py", rosettes, tmp_path)
    apis.learn(rosettes, tmp_path / "a.pth", classes=["zucchini"], config=config)
    apis.learn(rosettes, tmp_path / "b.pth", classes=["capsicum"], config=config, from_model=tmp_path / "a.pth")
    entries = Checkpoint.read(tmp_path / "b.pth").hooks["memory_hook"]["entries"]
    assert {entry["name"] for entry in entries} == {"zucchini", "capsicum"}


def test_counts_come_with_intervals_and_learning_ends_on_train_and_val(counter, rosettes, tmp_path):
    model = Checkpoint.read(counter).build()
    assert model.steps == [["zucchini"], ["capsicum"], ["zucchini"]]
    assert model.samples_seen.tolist() == [[16, 0], [0, 16], [16, 0]]
    write_manifest([replace(r, count=None) for r in read_data(rosettes).records[:3]], tmp_path / "new.csv")
    assert call("predict", counter, tmp_path / "new.csv", "--out", tmp_path) == 0
    assert [float(row["low"]) < float(row["count"]) < float(row["high"]) for row in rows_of(tmp_path)] == [True] * 3
    assert list(apis.evaluate(counter, rosettes)["final"]["per_task"]) == ["zucchini", "capsicum"]


def test_inferencers_take_paths_or_bgr_arrays(detector, counter, rosettes, tmp_path):
    record = read_data(rosettes).records[0]
    found = apis.DetectionInferencer(weights=detector)(
        [record.path, cv2.imread(record.path)], pred_score_thr=0, return_vis=True, out_dir=tmp_path
    )
    assert found["predictions"][0]["labels"] == found["predictions"][1]["labels"] != []
    assert np.allclose(found["predictions"][0]["bboxes"], found["predictions"][1]["bboxes"], atol=0.01)
    assert len(found["visualization"]) == len(list((tmp_path / "vis").iterdir())) == 2
    count = apis.CountInferencer(counter, precision="float32")
    arrays = {"rgb": cv2.imread(record.path), **{name: load_sensor(path) for name, path in record.sensors.items()}}
    files, given, rgb_only = (
        p["count"] for p in count([{"rgb": record.path, **record.sensors}, arrays, record.path])["predictions"]
    )
    assert files == pytest.approx(given, abs=1e-5)
    assert files != rgb_only
    with pytest.raises(InputError, match="uint8"):
        count(np.zeros((9, 9, 3)))


def test_onnxruntime_gives_the_same_count_with_or_without_a_sensor(counter, rosettes, tmp_path):
    apis.export(counter, tmp_path / "model.onnx")
    session, count = (
        onnxruntime.InferenceSession(tmp_path / "model.onnx"),
        apis.CountInferencer(counter, precision="float32"),
    )
    record = read_data(rosettes).records[0]
    inputs = {"rgb": load_rgb(record.path)}
    inputs |= {sensor.name: sensor.image(record, 96)[..., 0].numpy() / 255 for sensor in count.saved.model.sensors[1:]}
    for present, given in (([True] * 3, record.sensors), ([True, False, False], {})):
        expected = count({"rgb": record.path, **given})["predictions"][0]
        found, task, _ = session.run(None, inputs | {"present": np.array(present)})
        assert (found, count.names[task]) == (pytest.approx(expected["count"], abs=0.005), expected["task"])


def test_intervals_cover_nine_in_ten_for_crops_of_different_noise():
    rng = np.random.default_rng(0)

    def crop(name, noise, images):
        counts = rng.integers(3, 20, images)
        records = [Record(Path(str(i)), 1, 1, count=int(n), columns={"task": name}) for i, n in enumerate(counts)]
        return records, [Prediction(count=c + noise * np.sqrt(c) * rng.normal(), domain=name) for c in counts]

    calibration = Calibration()
    for name, noise in (("quiet", 0.1), ("noisy", 0.4)):
        calibration.update(*crop(name, noise, 400), [name])
    for name, noise in (("quiet", 0.1), ("noisy", 0.4)):
        records, predictions = crop(name, noise, 2000)
        low, high = np.transpose([calibration.with_interval(each).interval for each in predictions])
        counts = [record.count for record in records]
        assert np.mean((low <= counts) & (counts <= high)) == pytest.approx(0.9, abs=0.04)


def test_many_images_of_one_plant_count_as_one_group():
    calibration = Calibration(errors={"one plant": [[0.1] * 100], "many": [[0.5]] * 100})
    assert calibration.reach("one plant") == pytest.approx((0.1 + 2 * 0.3) / 3)
    assert calibration.reach("many") == pytest.approx((100 * 0.5 + 2 * 0.3) / 102)


def test_a_threshold_lies_between_wrong_and_right_boxes():
    records = [Record(Path("a"), 99, 99, boxes=(Box("a", (0, 0, 9, 9)),))] * 90
    found = Prediction(np.array([[0, 0, 9, 9], [50, 50, 60, 60]]), np.array([0.805, 0.605]), ("a", "a"))
    calibration = Calibration()
    calibration.update(records, [found] * 90, ["a"])
    assert calibration.threshold("a") == pytest.approx(0.9 * 0.705 + 0.1 * 0.35)
    assert calibration.confident(found).scores.tolist() == [0.805]
