import os
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from tiny import TRUNK

from mmagricl.data.records import Record
from mmagricl.errors import InputError
from mmagricl.models.backbones import pretrained
from mmagricl.models.backbones.feature_cache import FeatureCache
from mmagricl.models.backbones.frozen_trunk import FrozenTrunk


def build(cache=None, seed=0, **options):
    torch.manual_seed(seed)
    trunk = FrozenTrunk(**TRUNK | options)
    trunk.init_weights()
    trunk.cache = cache and FeatureCache(cache, 10**8)
    trunk.passes = []
    trunk.register_forward_hook(lambda module, inputs, output: module.passes.append(len(output)))
    return trunk


def image(path, seed=0):
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (40, 50, 3), np.uint8)).save(path)
    return Record(path, 50, 40)


def maps(trunk, record, dtype=torch.float32):
    return trunk.maps([record], dtype)


@pytest.fixture
def record(tmp_path):
    return image(tmp_path / "a.bmp")


@pytest.fixture
def cache(tmp_path, record):
    maps(build(tmp_path / "cache"), record)
    return tmp_path / "cache"


def test_the_same_content_is_a_hit_under_any_name(cache, record, tmp_path):
    trunk = build(cache)
    assert torch.equal(maps(trunk, image(tmp_path / "copy.bmp")), maps(build(), record))
    assert trunk.passes == []


def test_a_changed_image_of_the_same_size_and_time_is_not_stale(cache, record):
    trunk, before = build(cache), record.path.stat()
    old = maps(trunk, record)
    image(record.path, seed=1)
    os.utime(record.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert torch.equal(maps(trunk, record), maps(build(), record))
    assert not torch.equal(maps(trunk, record), old)


@pytest.mark.parametrize("change", [{"seed": 1}, {"blocks": (0, 2)}, {"size": 64}])
def test_another_trunk_is_not_stale(cache, record, change):
    assert torch.equal(maps(build(cache, **change), record), maps(build(**change), record))


def test_weights_loaded_later_are_not_stale(cache, record):
    trunk, other = build(cache), build(seed=1)
    for dtype in (torch.float32, torch.bfloat16):
        maps(trunk, record, dtype)
    trunk.load_state_dict(other.state_dict())
    for dtype in (torch.bfloat16, torch.float32):
        assert torch.equal(maps(trunk, record, dtype), maps(other, record, dtype))


@pytest.mark.parametrize("change", [{"view": 1}, {"window": (0, 0, 20, 20)}])
def test_another_view_is_not_stale(cache, record, change):
    assert torch.equal(maps(build(cache), replace(record, **change)), maps(build(), replace(record, **change)))


@pytest.mark.parametrize(
    "damage", [lambda data: data[:100], lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:]]
)
def test_a_damaged_entry_is_computed_again(cache, record, damage):
    (entry,) = cache.glob("*.map")
    sound = entry.read_bytes()
    entry.write_bytes(damage(sound))
    assert torch.equal(maps(build(cache), record), maps(build(), record))
    assert entry.read_bytes() == sound


def test_a_cache_that_cannot_be_written_changes_nothing(record):
    assert torch.equal(maps(build(record.path / "below_a_file"), record), maps(build(), record))


def test_the_cache_keeps_to_its_cap_and_favours_the_current_step(tmp_path):
    def step(keys):
        cache = FeatureCache(tmp_path, 3 * 404)
        for key in keys:
            cache.write(key, torch.zeros(100))
        return "".join(sorted(path.stem for path in tmp_path.glob("*.map")))

    assert step("abcde") == "abc"
    assert step("xy")[1:] == "xy"


def test_a_killed_runs_half_entry_is_swept_and_a_live_runs_is_not(tmp_path):
    for name in (".killed.partial", ".live.partial"):
        (tmp_path / name).touch()
    os.utime(tmp_path / ".killed.partial", (0, 0))
    FeatureCache(tmp_path, 1000)
    assert [path.name for path in tmp_path.iterdir()] == [".live.partial"]


def test_weights_come_from_a_file(tmp_path, record):
    source = build(seed=5)
    save_file(source.network.state_dict(), tmp_path / "w.safetensors")
    assert torch.equal(maps(build(weights=str(tmp_path / "w.safetensors")), record), maps(source, record))
    save_file({"other": torch.zeros(1)}, tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="does not hold"):
        build(weights=str(tmp_path / "other.safetensors"))


def test_weights_that_cannot_be_had_say_what_to_do(monkeypatch):
    def offline(*arguments):
        raise ConnectionError

    monkeypatch.setattr(pretrained, "hf_hub_download", offline)
    with pytest.raises(InputError, match=r"huggingface\.co/timm/no_such\.weights elsewhere"):
        build(weights="timm://no_such.weights")


def test_a_convolutional_trunk_joins_its_stages(record):
    assert maps(build(name="resnet18", blocks=(3, 4)), record).shape == (1, 6, 6, 256 + 512)
