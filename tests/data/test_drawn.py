import csv
import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import uniform_filter

from mmagricl.data.drawn import scenes
from mmagricl.data.drawn.rosettes import draw_rosettes
from mmagricl.data.drawn.scenes import draw_scenes
from mmagricl.errors import InputError


def coco(folder, split="train"):
    return json.loads((folder / f"{split}.json").read_text())


def contents(folder, pattern="*"):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob(pattern) if path.is_file()}


@pytest.mark.parametrize("draw", [draw_scenes, draw_rosettes])
def test_the_seed_fixes_every_byte_and_splits_are_independent(tmp_path, draw):
    first, again, other = (
        contents(draw(tmp_path / name, images={"train": 1, "test": 1}, seed=seed))
        for name, seed in (("first", 1), ("again", 1), ("other", 2))
    )
    assert first == again
    assert len(set(first.values())) == len(first)
    pictures = {name: content for name, content in first.items() if name.suffix not in (".json", ".csv")}
    assert not set(pictures.values()) & set(other.values())
    assert pictures.items() <= contents(draw(tmp_path / "more", images={"train": 2, "test": 1}, seed=1)).items()


def test_each_scene_mixes_classes_and_classes_are_balanced(tmp_path):
    content = coco(draw_scenes(tmp_path, images={"train": 30}))
    assert "Synthetic" in content["info"]["description"]
    for image in content["images"]:
        classes = [box["category_id"] for box in content["annotations"] if box["image_id"] == image["id"]]
        assert 2 <= len(set(classes)) <= len(classes) <= 5
    counts = Counter(box["category_id"] for box in content["annotations"])
    assert len(counts) == 4
    assert max(counts.values()) - min(counts.values()) <= 1


def test_boxes_are_tight_around_everything_drawn(tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "soil", lambda rng, size: Image.new("RGB", size))
    content = coco(draw_scenes(tmp_path, classes=24, images={"train": 1}, size=(640, 480), objects=(24, 24)))
    brightness = np.array(Image.open(tmp_path / content["images"][0]["file_name"]).convert("L"))
    for x, y, width, height in (box["bbox"] for box in content["annotations"]):
        plant = brightness[y : y + height, x : x + width]
        assert min(edge.max() for edge in (plant[:2], plant[-2:], plant[:, :2], plant[:, -2:])) > 12
        plant[:] = 0
    assert brightness.max() < 25  # What is left is JPEG's ringing.


def test_a_thousand_plants_of_sixty_classes_lie_apart(tmp_path):
    options = {"size": (1600, 1000), "objects": (1000, 1000), "object_size": (12, 30)}
    content = coco(draw_scenes(tmp_path, classes=60, images={"train": 1}, **options))
    assert len({category["name"] for category in content["categories"]}) == 60
    assert len({box["category_id"] for box in content["annotations"]}) == 60
    assert len(content["annotations"]) == 1000
    covered = np.zeros((1000, 1600), bool)
    for x, y, width, height in (box["bbox"] for box in content["annotations"]):
        assert 12 <= max(width, height) <= 30
        covered[y : y + height, x : x + width] = True
    assert covered.sum() == sum(box["area"] for box in content["annotations"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objects": (99, 99)}, "found room"),
        ({"classes": 0}, "0 classes"),
        ({"size": (20, 20)}, "object_size"),
        ({"images": {"../x": 1}}, "train, val, test"),
        ({"seed": -1}, "seed"),
    ],
)
def test_impossible_scenes_are_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        draw_scenes(tmp_path, **options)


@pytest.fixture(scope="module")
def rosettes(tmp_path_factory):
    """Give the manifest's rows, with pixels in place of paths."""
    folder = draw_rosettes(tmp_path_factory.mktemp("rosettes"), images={"train": 18, "test": 2}, size=64)
    rows = csv.DictReader((folder / "manifest.csv").read_text().splitlines())
    sensors = ("rgb", "depth", "thermal")
    return [row | {name: np.asarray(Image.open(folder / row[name])) for name in sensors} for row in rows]


def test_rosettes_come_in_eight_tasks_and_real_units(rosettes):
    tasks = Counter((row["crop"], row["time"]) for row in rosettes if row["split"] == "train")
    assert list(tasks.values()) == [18] * 8
    assert len({row["group"] for row in rosettes}) == len(rosettes)
    assert {int(row["count"]) for row in rosettes} == set(range(2, 10))
    depth, thermal = (np.stack([row[name] for row in rosettes]) for name in ("depth", "thermal"))
    assert (depth.dtype, thermal.dtype) == (np.uint16, np.float32)
    assert 0 < (depth == 0).mean() < 0.05
    assert 780 < depth[depth > 0].min() < depth.max() < 1050
    assert 0 < np.isnan(thermal).mean() < 0.05
    assert 13 < np.nanmin(thermal) < np.nanmax(thermal) < 35


@pytest.mark.parametrize(("time", "rgb_range"), [("morning", (0.9, 1)), ("evening", (0.55, 0.85))])
def test_each_sensor_shows_leaves_that_the_others_lose(rosettes, time, rgb_range):
    rows = [row for row in rosettes if row["time"] == time]
    rgb, depth, thermal = (np.stack([row[name] for row in rows]) for name in ("rgb", "depth", "thermal"))
    greenness = uniform_filter(rgb[..., 1].astype(float) - rgb[..., 0], (1, 3, 3))
    soil_celsius = np.nanmedian(thermal[:, :4], axis=(1, 2), keepdims=True)
    leaves = np.stack([greenness > 3, (depth > 0) & (depth < 960), thermal < soil_celsius - 2.5])
    rgb_share, *other_shares = leaves.sum((1, 2, 3)) / leaves.any(axis=0).sum()
    assert rgb_range[0] < rgb_share <= rgb_range[1]
    assert all(0.6 < share < 0.9 for share in other_shares)
