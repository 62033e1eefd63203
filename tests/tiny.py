"""Shipped configs, shrunk to train in a moment with no download."""

import numpy as np
import torch
from mmengine import ConfigDict

from mmagricl.engine.config import read_config
from mmagricl.engine.runner import TaskSequenceRunner

GRAFT_DETECTOR = "graft/graft_sddd.py"
GRAFT_COUNTER = "graft/graft_rosettes.py"
DETECTION_METHODS = [
    GRAFT_DETECTOR,
    *(f"{name}/{name}_sddd_small.py" for name in ("finetune", "ilod", "faster_ilod", "dynamic_ykd")),
    *(f"{name}/{name}_sddd_small.py" for name in ("rehearsal", "mma", "pseudo_labels", "abr")),
    "dynamic_ykd/dynamic_ykd_sddd_small_rehearsal_mma.py",
]
COUNTING_METHODS = [
    GRAFT_COUNTER,
    *(f"{name}/{name}_rosettes_small.py" for name in ("naive", "cumulative", "er", "derpp", "gem", "agem")),
    *(f"{name}/{name}_rosettes_small.py" for name in ("ewc", "avqacl", "mclc")),
]
DOMAINS = ["capsicum_morning", "zucchini_evening", "cucumber_morning"]
TRUNK = {"name": "test_vit", "size": 96, "blocks": (0, 1), "weights": None}


def shrunk(config, data, folder, **options):
    """Double underscores in an option's name stand for dots."""
    cfg = read_config(config)
    model = cfg.model
    cfg.update(work_dir=str(folder), precision="float32", device="cpu")
    cfg.train_cfg = ConfigDict(iters=3)
    cfg.train_dataloader.update(batch_size=2, num_workers=0)
    (cfg.get("later_steps") or {}).pop("train_cfg", None)
    (cfg.get("later_steps") or {}).pop("train_dataloader", None)
    cfg.scenario.update(data_root=str(data), steps="1-1")
    if cfg.scenario.type == "DomainIncremental":
        cfg.scenario.update(by=("crop", "time"), order=DOMAINS)
    if cfg.get("memory_hook"):
        cfg.memory_hook.update(capacity=5, batch_size=min(cfg.memory_hook.get("batch_size", 0), 2))
    if "trunk" in model:
        model.trunk.update(TRUNK)
        model.update(view_budget=0, least_views=2)
        model.branch.channels = 16
    elif "encoder" in model:
        model.size = 32
        model.encoder.update(depth=18, stem_channels=16, base_channels=16, init_cfg=None)
        model.neck.update(in_channels=16 << model.encoder.get("num_stages", 4) - 1, width=16)
    else:
        _shrink_detector(model)
    cfg.merge_from_dict({key.replace("__", "."): value for key, value in options.items()})
    return cfg


def _shrink_detector(model):
    detector = model.detector
    model.scale = (96, 64)
    detector.backbone.update(depth=18, init_cfg=None)
    detector.train_cfg.rpn.allowed_border = -1
    detector.train_cfg.rcnn.sampler.num = 8
    detector.train_cfg.rpn_proposal.max_per_img = detector.test_cfg.rpn.max_per_img = 8
    if "neck" in detector:
        detector.backbone.update(stem_channels=16, base_channels=16, zero_init_residual=False)
        detector.neck.in_channels = [32, 64, 128]
        detector.roi_head.bbox_head.fc_out_channels = 16
    else:
        detector.rpn_head.update(in_channels=256, feat_channels=16)
        detector.roi_head.shared_head.update(depth=18, init_cfg=None)
        detector.roi_head.bbox_roi_extractor.out_channels = 256
        detector.roi_head.bbox_head.in_channels = 512


def run(config, data, folder, **options):
    runner = TaskSequenceRunner(shrunk(config, data, folder, **options))
    runner.results = runner.train()
    return runner


def same(first, second):
    """Compare nested tensors and plain data, bit for bit."""
    if isinstance(first, torch.Tensor):
        return np.array_equal(first, second, equal_nan=True)
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(same, first, second))
    return first == second


def under(weights, prefix):
    found = {key.removeprefix(prefix): value for key, value in weights.items() if key.startswith(prefix)}
    assert found, prefix
    return found
