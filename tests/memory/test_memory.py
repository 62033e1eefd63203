import copy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace as Bag

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from mmdet.structures.bbox import HorizontalBoxes
from tiny import same

from mmagricl.data.records import Box, Record
from mmagricl.memory.buffer import Buffer, Entry, in_memory
from mmagricl.memory.paste import PasteStoredBoxes
from mmagricl.memory.selectors import RandomBalanced, Reservoir
from mmagricl.memory.uncertainty_diversity import UncertaintyDiversity


def fill(selector, capacity, sizes):
    """Yield the buffer's entries per task, after each task."""
    buffer, names = Buffer(capacity), []

    def survey(records, passes):
        return torch.randn(len(records), 3), None, torch.rand(len(records))

    for name, size in enumerate(sizes):
        names.append(str(name))
        records = [Record(Path(f"{name}_{i}"), 1, 1, count=1, columns={"task": str(name)}) for i in range(size)]
        buffer.entries = selector.select(buffer, records, Bag(names=names, steps=[names[-1:]], survey=survey))
        buffer.offered += size
        assert len({entry.record.path for entry in buffer.entries}) == len(buffer.entries)
        yield Counter(entry.name for entry in buffer.entries)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(5, 12), st.lists(st.integers(1, 15), min_size=1, max_size=5))
def test_the_buffer_keeps_to_its_capacity_and_by_default_loses_no_task(capacity, sizes):
    for selector in (RandomBalanced(), UncertaintyDiversity(), Reservoir(), UncertaintyDiversity(balanced=False)):
        for tasks, held in enumerate(fill(selector, capacity, sizes), 1):
            assert held.total() <= capacity
            assert len(held) == tasks or not selector.balanced


def test_spare_places_go_to_the_earliest_tasks():
    assert list(fill(UncertaintyDiversity(), 8, [20] * 3))[-1] == {"0": 3, "1": 3, "2": 2}
    assert list(fill(RandomBalanced(per_name=2), 8, [20] * 2))[-1] == {"0": 2, "1": 2}


def test_the_reservoir_holds_every_example_equally():
    np.random.seed(0)
    shares = [list(fill(Reservoir(), 10, [30, 10]))[-1]["1"] for _ in range(300)]
    assert np.mean(shares) == pytest.approx(2.5, abs=0.2)


def test_picks_worked_by_hand():
    features, variances = torch.tensor([[0.0], [10.0], [9.5], [4.0]]), torch.tensor([0.0, 4.0, 3.0, 1.0])
    nothing, held = features[:0], torch.tensor([[10.0]])
    # Variance alone picks 1. Then scores are (0 + 1, 1 + 0, 1/3 + 5.5/9.5) / 2, and the first of the tie wins.
    assert UncertaintyDiversity().pick(features, variances, nothing, 3) == [1, 0, 2]
    assert UncertaintyDiversity(beta=0.6).pick(features, variances, nothing, 2) == [1, 0]
    assert UncertaintyDiversity(greedy=False).pick(features, variances, nothing, 2) == [1, 2]
    # With an entry at 10: 0.2 * (0, 1, 0.75, 0.25) + 0.8 * (1, 0, 0.05, 0.6).
    assert UncertaintyDiversity(alpha=0.2, beta=0.8).pick(features, variances, held, 2) == [0, 3]


def test_scoring_samples_leaves_the_model_unchanged(finished):
    runner = finished("mclc/mclc_rosettes_small.py")
    model = copy.deepcopy(runner.model).train()
    before = copy.deepcopy(model.state_dict())
    features, _, variances = model.survey(runner.scenario.test, passes=5)
    assert same(before, model.state_dict())
    assert model.training
    assert (variances > 0).all()
    assert torch.equal(features, model.survey(runner.scenario.test, passes=0)[0])


def test_stored_features_are_the_latest_models(finished):
    runner = finished("mclc/mclc_rosettes_small.py")
    entries = runner.hooks["memory_hook"].buffer.entries
    now = runner.model.survey([entry.record for entry in entries], passes=0)[0]
    assert torch.allclose(torch.stack([entry.feature for entry in entries]), now, atol=1e-5)


def test_an_entry_outlives_its_file_with_its_boxes_scaled(finished):
    record = finished("rehearsal/rehearsal_sddd_small.py").scenario.train[0]
    buffer = Buffer(1)
    buffer.load_state_dict(Buffer(1, [Entry(in_memory(record, 48), "a")]).state_dict())
    stored = buffer.entries[0].record
    assert not stored.path.exists()
    assert stored.pixels["rgb"].shape == (40, 48, 3)
    assert stored.boxes[0].xyxy == pytest.approx(np.divide(record.boxes[0].xyxy, 2))


def test_box_prototypes_are_crops_of_each_class(finished):
    runner = finished("abr/abr_sddd_small.py")
    groups = runner.hooks["memory_hook"].buffer.by_name()
    assert {name: len(group) for name, group in groups.items()} == dict(zip(runner.model.names, (2, 2, 1), strict=True))
    assert all(max(entry.record.pixels["rgb"].shape[:2]) <= 36 for group in groups.values() for entry in group)


@pytest.mark.parametrize("mosaic", [False, True])
def test_pasted_boxes_lie_on_the_pasted_pixels(mosaic):
    paste = PasteStoredBoxes(mixup=1 - mosaic, mosaic=mosaic)
    red = np.zeros((30, 20, 3), np.uint8) + np.uint8([255, 0, 0])
    paste.entries = [Entry(Record(Path("a"), 20, 30, boxes=(Box("old", (0, 0, 20, 30)),), pixels={"rgb": red}), "old")]
    for seed in range(10):
        np.random.seed(seed)
        sample = {"img": np.zeros((100, 100, 3), np.uint8), "gt_bboxes": HorizontalBoxes([[0, 0, 30, 30]])}
        result = paste(
            sample
            | {"gt_bboxes_labels": np.array([1]), "gt_ignore_flags": np.array([False]), "classes": ("old", "new")}
        )
        assert result["gt_bboxes_labels"].tolist() == ([0] * 4 if mosaic else [1, 0, 0])
        covered = np.zeros((100, 100), bool)
        for x1, y1, x2, y2 in result["gt_bboxes"].tensor[1 - mosaic :].int().tolist():
            covered[y1:y2, x1:x2] = True
        assert np.array_equal(covered, result["img"][..., 2] > result["img"][..., 0])
