"""The tutorials, as a user follows them, with the real trunk."""

import csv
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image
from tiny import run

from mmagricl import apis
from mmagricl.apis.onnx_export import stretch_rows
from mmagricl.cli import main
from mmagricl.data.drawn.scenes import draw_scenes
from mmagricl.data.readers import read_data
from mmagricl.data.writers import write_coco

DOCS = Path(__file__).parents[2] / "docs"
QUICK = """
_base_ = ["mmagricl::graft/graft_sddd.py"]
model = dict(trunk=dict(size=140), view_budget=0)
train_cfg = dict(epochs=0, min_iters=120)
later_steps = dict(train_cfg=dict(min_iters=120))
"""


def season(data, names, folder):
    """Copy the training images of some classes, with only those labelled."""
    folder.mkdir()
    records = [
        replace(record, path=Path(shutil.copy(record.path, folder)), boxes=boxes)
        for record in data.records
        if record.split == "train" and (boxes := tuple(box for box in record.boxes if box.name in names))
    ]
    write_coco(records, names, folder / "labels.json")
    return folder / "labels.json"


@pytest.fixture(scope="module")
def garden(tmp_path_factory):
    """Learn two classes, delete that data, learn a third in a new process, and move the model."""
    root = tmp_path_factory.mktemp("garden")
    data = read_data(
        draw_scenes(root / "all", classes=3, images={"train": 40, "test": 12}, size=(160, 140), object_size=(36, 60))
    )
    (root / "quick.py").write_text(QUICK)
    old = season(data, ["daisy", "poppy"], root / "old")
    assert main(["learn", str(old), "--out", str(root / "first.pth"), "--config", str(root / "quick.py")]) == 0
    shutil.rmtree(root / "old")
    before = (root / "first.pth").read_bytes()
    new = season(data, ["clover"], root / "new")
    command = ["learn", new, "--from", "first.pth", "--out", "second.pth", "--config", "quick.py"]
    printed = subprocess.run(
        [sys.executable, "-m", "mmagricl", *command], cwd=root, check=True, stdout=subprocess.PIPE, text=True
    )
    assert re.search(r"clover +new", printed.stdout)
    assert (root / "first.pth").read_bytes() == before
    (root / "second.pth").rename(root / "moved.pth")
    return root, [record for record in data.records if record.split == "test"]


def test_a_new_class_that_sorts_first_is_learned_and_the_old_ones_are_kept(garden):
    root, _ = garden
    before = apis.evaluate(root / "first.pth", root / "all")["final"]
    assert main(["evaluate", str(root / "moved.pth"), str(root / "all"), "--out", str(root / "scores")]) == 0
    after = json.loads((root / "scores/results.json").read_text())["final"]
    assert list(after["per_class"]) == ["daisy", "poppy", "clover"]
    assert min(after["at_50"]["per_class"].values()) > 85
    assert after["base"] > before["all"] - 2


def test_default_thresholds_find_the_plants(garden):
    root, records = garden
    assert (
        main(["predict", str(root / "moved.pth"), *(str(r.path) for r in records), "--out", str(root / "found")]) == 0
    )
    with (root / "found/predictions.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    found = Counter((row["image"], row["class"]) for row in rows)
    truth = Counter((str(record.path), box.name) for record in records for box in record.boxes)
    assert (found & truth).total() > 0.85 * max(found.total(), truth.total())
    assert sum(len(record.boxes) for record in read_data(root / "found/predictions.json").records) == len(rows)
    assert len(list((root / "found/pictures").iterdir())) == 12


def test_an_image_unlike_anything_learned_is_flagged(garden):
    root, records = garden
    noise = np.random.default_rng(0).integers(0, 255, (140, 160, 3), np.uint8)
    flags = [
        p["unfamiliar"]
        for p in apis.DetectionInferencer(root / "moved.pth")([noise, *(r.path for r in records)])["predictions"]
    ]
    assert flags[0]
    assert sum(flags[1:]) <= 3


def test_a_few_wrong_boxes_do_not_spoil_a_known_class(garden, tmp_path):
    root, _ = garden
    records = [record for record in read_data(root / "all").records if record.split == "train"][:3]
    wrong = [replace(r, boxes=(replace(r.boxes[0], name="Daisy", xyxy=(5, 5, 70, 50)),)) for r in records]
    write_coco(wrong, ["Daisy"], tmp_path / "few.json")
    apis.learn(tmp_path / "few.json", tmp_path / "more.pth", from_model=root / "moved.pth", config=root / "quick.py")
    before, after = (apis.evaluate(model, root / "all") for model in (root / "moved.pth", tmp_path / "more.pth"))
    assert after["tasks"][-1] == ["daisy"]
    assert after["final"]["per_class"]["daisy"] > before["final"]["per_class"]["daisy"] - 2


def test_onnxruntime_gives_the_same_boxes(garden):
    """To a hundredth of a pixel, and 0.0005 of a score."""
    root, records = garden
    assert main(["export", str(root / "moved.pth"), "--out", str(root / "model.onnx")]) == 0
    session = onnxruntime.InferenceSession(root / "model.onnx")
    names = json.loads(session.get_modelmeta().custom_metadata_map["names"])
    inferencer = apis.DetectionInferencer(root / "moved.pth", precision="float32")
    for record in records[:4]:
        boxes, scores, labels, _ = session.run(None, {"rgb": np.asarray(Image.open(record.path))})
        expected = inferencer(record.path)["predictions"][0]
        assert [names[label] for label in labels] == expected["names"] != []
        assert np.allclose(boxes, expected["bboxes"], atol=0.01)
        assert np.allclose(scores, expected["scores"], atol=0.0005)


@pytest.mark.parametrize("seed", range(12))
def test_the_exported_stretch_is_pillows_to_the_last_bit(seed):
    random = np.random.default_rng(seed)
    rows, size = random.choice([1, 80, 96, 112, 419, 3000]), random.choice([112, 224, 336])
    image = random.integers(256, size=(rows, 50, 3), dtype=np.uint8)
    expected = Image.fromarray(image).resize((50, size), Image.Resampling.BILINEAR)
    assert np.array_equal(stretch_rows(torch.from_numpy(image), int(size)), expected)


def test_small_plants_in_a_large_image_are_each_found_once(tmp_path):
    sizes = {"size": (640, 480), "objects": (40, 50), "object_size": (14, 22)}
    data = draw_scenes(tmp_path / "data", classes=1, images={"train": 3, "test": 1}, **sizes)
    (tmp_path / "quick.py").write_text(QUICK)
    apis.learn(data, tmp_path / "model.pth", config=tmp_path / "quick.py")
    record = next(record for record in read_data(data).records if record.split == "test")
    inferencer = apis.DetectionInferencer(tmp_path / "model.pth")
    assert 0 < inferencer.saved.model.tile < 200
    boxes = np.array(inferencer(record.path)["predictions"][0]["bboxes"])
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    hits = [((centres > box.xyxy[:2]) & (centres < box.xyxy[2:])).all(1).sum() for box in record.boxes]
    assert max(hits) == 1
    assert np.mean(hits) > 0.9


def test_the_tutorial_on_a_loss_of_ones_own(scenes, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n# (\S+\.py)\n(.*?)```", (DOCS / "extending.md").read_text(), re.DOTALL)
    for name, code in blocks:
        (tmp_path / name).write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    runner = run(str(tmp_path / "my_method.py"), scenes, tmp_path / "run")
    assert "memory_hook" in runner.hooks
    assert float(re.findall(r"loss_distil_soft: (\S+)", (tmp_path / "run/task_3/train.log").read_text())[-1]) > 0
