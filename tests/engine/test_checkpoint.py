import errno
import json
import os
import socket
from pathlib import Path

import numpy as np
import pytest
import torch
from mmengine.registry import DefaultScope
from tiny import GRAFT_DETECTOR

from mmagricl import apis
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.errors import InputError

RELEASED = Path(__file__).parents[1] / "format_1"
FINETUNE = "finetune/finetune_sddd_small.py"


def edited(runner, folder, edit):
    content = torch.load(runner.folder.path / "final.pth", weights_only=True)
    edit(content)
    torch.save(content, folder / "edited.pth")
    return folder / "edited.pth"


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickled_object_is_not_run(finished, tmp_path):
    path = edited(finished(GRAFT_DETECTOR), tmp_path, lambda content: content.update(extra=Touch(tmp_path / "ran")))
    with pytest.raises(InputError, match="not a mmagricl model"):
        Checkpoint.read(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("where", "change"),
    [
        ([], {"type": "pathlib.Path"}),
        (["detector"], {"_scope_": "this"}),
        (["detector", "backbone"], {"type": "BertModel"}),
        (["detector", "backbone"], {"type": "mmpretrain.TIMMBackbone"}),
        (["detector", "backbone"], {"init_cfg": {"checkpoint": "other.pth"}}),
        (["detector", "backbone"], {"pretrained": "other.pth"}),
        (["detector", "test_cfg", "rpn", "nms"], {"type": "1 + 1"}),
        (["detector", "test_cfg", "rpn", "nms"], {"type": "ReLU"}),
    ],
)
def test_a_config_that_would_run_or_fetch_something_is_refused(finished, tmp_path, where, change):
    def edit(content):
        level = content["model"]
        for key in where:
            level = level[key]
        level.update(change)

    with pytest.raises(InputError, match="a model file may not hold"):
        Checkpoint.read(edited(finished(FINETUNE), tmp_path, edit))


def test_a_trunk_name_cannot_point_at_the_hub(finished, tmp_path):
    path = edited(finished(GRAFT_DETECTOR), tmp_path, lambda c: c["model"]["trunk"].update(name="hf-hub:a/b"))
    with pytest.raises(InputError, match="not one of timm's"):
        Checkpoint.read(path).build()


@pytest.mark.parametrize("name", ["graft_detector", "faster_rcnn", "graft_counter", "fusion_counter"])
def test_a_model_opens_after_mmdetection_has_set_the_default_scope(name):
    with DefaultScope.overwrite_default_scope("mmdet"):
        assert len(Checkpoint.read(RELEASED / f"{name}.pth").build().steps) == 2


def test_a_newer_format_is_refused(finished, tmp_path):
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        Checkpoint.read(edited(finished(GRAFT_DETECTOR), tmp_path, lambda content: content.update(format=2)))


@pytest.mark.parametrize("cut", [True, False])
def test_a_cut_or_changed_file_is_refused(finished, tmp_path, cut):
    data = (finished(GRAFT_DETECTOR).folder.path / "final.pth").read_bytes()
    middle = len(data) // 2
    (tmp_path / "a.pth").write_bytes(data[:middle] if cut else data[:middle] + b"\x01" * 999 + data[middle + 999 :])
    with pytest.raises(InputError, match=r"a\.pth is cut short, damaged"):
        Checkpoint.read(tmp_path / "a.pth")


def test_a_full_disk_leaves_the_earlier_file_whole(finished, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    checkpoint = Checkpoint.read(finished(GRAFT_DETECTOR).folder.path / "final.pth")
    (tmp_path / "a.pth").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        checkpoint.write(tmp_path / "a.pth")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.pth": b"earlier"}


@pytest.mark.parametrize("name", ["graft_detector", "faster_rcnn", "graft_counter", "fusion_counter"])
def test_released_format_1_files_still_predict_the_same_offline(name, monkeypatch):
    """These files are a promise to users: never write them again."""
    monkeypatch.setattr(socket, "socket", None)
    expected = json.loads((RELEASED / "predictions.json").read_text())[name]
    kind = apis.CountInferencer if "counter" in name else apis.DetectionInferencer
    images = {sensor: next(RELEASED.glob(f"{sensor}.*")) for sensor in ("rgb", "depth", "thermal")}
    found = kind(RELEASED / f"{name}.pth", device="cpu", precision="float32")(images, pred_score_thr=0)["predictions"][
        0
    ]
    for key, value in expected.items():
        if key in ("names", "task"):
            assert found[key][: len(value)] == value
        else:
            assert np.allclose(found[key][: len(value)] if isinstance(value, list) else found[key], value, atol=2e-3)
