from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mmagricl.data import tiles
from mmagricl.data.dataset import TaskSampler
from mmagricl.data.pixels import rgb_of, turn_tensor, turned
from mmagricl.data.records import Box, Record
from mmagricl.data.sensors import Sensor


def marked(width, height, xyxy):
    image = np.zeros((height, width, 3), np.uint8)
    image[xyxy[1] : xyxy[3], xyxy[0] : xyxy[2]] = 255
    return Record(Path("a"), width, height, boxes=(Box("a", xyxy),), pixels={"rgb": image})


def extent(record):
    ys, xs = np.nonzero(rgb_of(record)[..., 0])
    return xs.min(), ys.min(), xs.max() + 1, ys.max() + 1


@pytest.mark.parametrize("view", range(8))
def test_boxes_follow_the_pixels_into_every_view(view):
    upright = marked(20, 12, (2, 1, 7, 4))
    record = turned(upright, view)
    assert record.boxes[0].xyxy == extent(record)
    assert rgb_of(record).shape[:2] == (record.height, record.width)
    assert np.array_equal(turn_tensor(torch.from_numpy(rgb_of(upright))[None], view)[0], rgb_of(record))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(60, 400), st.integers(60, 400), st.floats(0, 1), st.floats(0, 1), st.integers(2, 20))
def test_some_tile_owns_and_wholly_shows_any_small_object(width, height, across, down, side):
    x, y = int(across * (width - side)), int(down * (height - side))
    record = marked(width, height, (x, y, x + side, y + side))
    box = np.array([record.boxes[0].xyxy])
    owners = [tile for tile in tiles.tiles(record, 120) if tiles.owns(tile.window, record, box)[0]]
    assert owners
    for tile in owners:
        x1, y1, x2, y2 = tile.boxes[0].xyxy
        assert (x2 - x1, y2 - y1, tile.boxes[0].ignored) == (side, side, False)
        assert extent(tile) == (x1, y1, x2, y2)


def test_tiles_are_chosen_only_for_small_objects_in_large_images():
    def side(image, box):
        return tiles.tile_side([Record(Path("a"), image, image, boxes=(Box("a", (0, 0, box, box)),))], grid=24)

    assert (side(4096, 40), side(4096, 1000), side(419, 100), side(200, 8)) == (384, 0, 0, 0)


def test_sampled_tiles_keep_a_rare_class():
    boxes = [Box("common", (x, y, x + 9, y + 9)) for x in range(0, 900, 50) for y in range(0, 900, 50)]
    record = Record(Path("a"), 1000, 1000, boxes=(*boxes, Box("rare", (980, 980, 990, 990))))
    chosen = tiles.sample_tiles([record], 100, most=5, seed=0)
    assert len(chosen) == 5
    assert "rare" in {box.name for tile in chosen for box in tile.boxes}


def test_holes_and_nan_never_reach_the_model():
    depth = np.full((8, 8), 745, np.float32)
    depth[:2], depth[4, 4], depth[5, 5] = 612, 0, np.nan
    record = Record(Path("a"), 8, 8, pixels={"depth": depth})
    image = Sensor("depth", span=(600, 800), zero_is_missing=True).image(record, 16)
    assert image[0, 0, 0] == pytest.approx(255 * 12 / 200)
    assert torch.allclose(image[6:], torch.tensor(255 * 145 / 200))
    assert Sensor("depth").image(Record(Path("a"), 8, 8, pixels={"depth": depth * np.nan}), 4).isfinite().all()


def test_the_sampler_covers_each_epoch_and_resumes_anywhere():
    def take(skip, count):
        sampler = TaskSampler(5, seed=3)
        sampler.skip(skip)
        return [key for key, _ in zip(sampler, range(count), strict=False)]

    whole = take(0, 15)
    assert [sorted(index for index, _ in whole[start : start + 5]) for start in (0, 5, 10)] == [[0, 1, 2, 3, 4]] * 3
    assert take(7, 8) == whole[7:]
