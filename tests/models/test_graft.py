from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from tiny import GRAFT_COUNTER, GRAFT_DETECTOR, run, same, under

from mmagricl.data.pixels import turn_back, turned
from mmagricl.data.records import Box, Record
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.models.detectors.graft import cell_weights
from mmagricl.models.heads.box_branch import BoxBranch, BoxTargets


def step_weights(runner, index):
    return Checkpoint.read(runner.folder.task(index) / "checkpoint.pth").weights


@pytest.mark.parametrize("config", [GRAFT_DETECTOR, GRAFT_COUNTER])
def test_old_branches_and_the_trunk_are_bit_identical_after_later_steps(finished, config):
    first, second, last = (step_weights(finished(config), index) for index in range(3))
    assert same(under(first, "branches.0."), under(last, "branches.0."))
    assert same(under(second, "branches.1."), under(last, "branches.1."))
    assert same(under(first, "trunk."), under(last, "trunk."))
    assert not same(under(last, "branches.1."), under(last, "branches.2."))


def test_no_training_image_is_kept(finished):
    runner = finished(GRAFT_DETECTOR)
    assert Checkpoint.read(runner.folder.task(1) / "checkpoint.pth").hooks == {}


def test_cached_and_uncached_features_give_the_same_detections(finished, scenes, tmp_path):
    """In float32, to a thousandth of a pixel and 1e-5 of a score."""
    uncached = run(GRAFT_DETECTOR, scenes, tmp_path, feature_cache_hook=None)
    assert uncached.model.trunk.cache is None
    for mine, cached in zip(uncached.predictions, finished(GRAFT_DETECTOR).predictions, strict=True):
        assert len(mine.names) > 10
        assert mine.names == cached.names
        assert np.allclose(mine.boxes, cached.boxes, atol=1e-3, rtol=0)
        assert np.allclose(mine.scores, cached.scores, atol=1e-5, rtol=0)


def test_random_transforms_bypass_the_cache(scenes, tmp_path):
    pipeline = [{"type": "mmdet.RandomCrop", "crop_size": (60, 60)}, {"type": "mmdet.PhotoMetricDistortion"}]
    options = {"train_dataloader__pipeline": pipeline, "feature_cache_hook__directory": str(tmp_path / "cache")}
    runner = run(GRAFT_DETECTOR, scenes, tmp_path, **options)
    assert len(list((tmp_path / "cache").iterdir())) == len(runner.scenario.train) + len(runner.scenario.test)


def test_cell_weights_take_the_mean_over_a_box():
    values = torch.arange(9.0)
    assert cell_weights(torch.tensor([0.5, 1.0, 2.0, 2.0]), 3) @ values == pytest.approx((0.5 * 3 + 4) / 1.5)


def branch_loss(*boxes):
    torch.manual_seed(0)
    branch = BoxBranch(in_channels=4, classes=1, grid=4, channels=8)
    cells = torch.randn(1, 16, 8, requires_grad=True)
    losses = branch.loss(cells, BoxTargets.of([Record(Path("a"), 40, 40, boxes=boxes)], ["a"], 4, torch.device("cpu")))
    return losses, cells


def test_a_box_smaller_than_a_cell_gets_its_nearest_cell():
    losses, cells = branch_loss(Box("a", (21, 11, 23, 13)))
    losses["loss_giou"].backward()
    assert cells.grad[0].abs().sum(1).nonzero().tolist() == [[1 * 4 + 2]]


def test_an_ignored_region_takes_no_loss():
    losses, cells = branch_loss(Box("a", (0, 0, 40, 20), ignored=True))
    sum(losses.values()).backward()
    assert cells.grad[0].abs().sum(1).nonzero().flatten().tolist() == list(range(8, 16))


def test_a_branch_learns_to_reproduce_its_box():
    torch.manual_seed(0)
    branch, maps = BoxBranch(in_channels=8, classes=2, grid=6, channels=16), torch.randn(1, 6, 6, 8)
    record = Record(Path("a"), 60, 120, boxes=(Box("b", (12, 30, 47, 80)),))
    optimizer = torch.optim.Adam(branch.parameters(), 0.01)
    for _ in range(120):
        optimizer.zero_grad()
        sum(branch.loss(branch(maps), BoxTargets.of([record], ["a", "b"], 6, maps.device)).values()).backward()
        optimizer.step()
    boxes, scores = branch.detect(branch(maps), 1)
    assert boxes[0, 0].tolist() == pytest.approx([1.2, 1.5, 4.7, 4.0], abs=0.1)
    assert scores[0, 0, 1] > 0.7 > 0.1 > scores[0, 0, 0]


@pytest.mark.parametrize("view", range(8))
def test_a_turned_map_and_its_turned_boxes_agree(view):
    """With no convolution a branch follows a marked cell, so the cell shows where the map has moved."""
    branch, maps = BoxBranch(in_channels=4, classes=1, grid=6, channels=16, dilations=()), torch.zeros(1, 6, 6, 4)
    maps[0, 1, 3] = 50
    cells = branch(maps, [view])[0]
    marked = (cells - cells.median(0).values).norm(dim=1).argmax()
    record = turned(Record(Path("a"), 120, 60, boxes=(Box("a", (60, 10, 80, 20)),)), view)
    box = BoxTargets.of([record], ["a"], 6, maps.device).boxes[0, 0]
    assert ((box[:2] + box[2:]) / 2).tolist() == pytest.approx(branch.centres[marked].tolist())
    assert turn_back(box, view, 6).tolist() == pytest.approx([3, 1, 4, 2])


def test_a_crops_branches_are_averaged_by_their_samples(finished):
    runner = finished(GRAFT_COUNTER)
    model = Checkpoint.read(runner.folder.path / "final.pth").build()
    maps, present = model.run_trunk(runner.scenario.test[:2])
    model.samples_seen = torch.tensor([[500.0, 500, 500], [5, 5, 5], [0, 0, 0]])
    own = [branch.count(branch(maps, present)) for branch in model.branches]
    assert torch.allclose(model.count(maps, present)[0], (500 * own[0] + 5 * own[1]) / 505)


@pytest.mark.parametrize("config", [GRAFT_COUNTER, "mclc/mclc_rosettes_small.py"])
@pytest.mark.parametrize("sensor", ["rgb", "depth", "thermal"])
def test_an_absent_sensor_is_never_read_and_spoils_no_other_sample(finished, config, sensor):
    model, (first, second, *_) = finished(config).model, finished(config).scenario.test
    gone = {"path": Path("gone")} if sensor == "rgb" else {"sensors": {**first.sensors, sensor: Path("gone")}}
    without = replace(first, absent=(sensor,), **gone)
    counts = [
        model.trace(model.samples(batch)).counts.tolist()
        if "mclc" in config
        else [p.count for p in model.predict(batch)]
        for batch in ([without, second], [without], [first, second])
    ]
    assert counts[0] == pytest.approx([counts[1][0], counts[2][1]], abs=1e-5)
    assert counts[0][0] != counts[2][0]
