"""Graft's whole run against one pass of its trunk, and its prediction against other detectors'."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import mmengine

from mmagricl.apis.prediction import predict
from mmagricl.benchmarks.timing import Setting, side_by_side
from mmagricl.data.readers import read_data
from mmagricl.data.records import Record
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.engine.config import read_config
from mmagricl.evaluation.results import read_results
from mmagricl.progress import batches
from mmagricl.registry import MODELS, build

CONFIG = "graft/graft_sddd.py"
_TRAIN = (
    "import sys; from mmagricl import apis; "
    "apis.train(sys.argv[1], {'scenario.data_root': sys.argv[2], 'work_dir': sys.argv[3]})"
)


def whole_run(setting: Setting) -> dict[str, Any]:
    """The run is a process of its own with an empty cache, timed from start to exit."""
    model, records = _grown(CONFIG, 0), read_data(setting.data).records
    _trunk_pass(model, records[:8])
    started = time.perf_counter()
    _trunk_pass(model, records)
    bare = time.perf_counter() - started
    command = [sys.executable, "-c", _TRAIN, CONFIG, str(setting.data), str(setting.work_dir)]
    started = time.perf_counter()
    environment = os.environ | {"MMAGRICL_CACHE": str(setting.scratch / "cache")}
    subprocess.run(command, env=environment, stdout=sys.stderr, check=True)
    whole = time.perf_counter() - started
    return {
        "images": len(records),
        "seconds": {"bare trunk pass": round(bare, 1), "whole run": round(whole, 1)},
        "ratio": round(whole / bare, 2),
        "run_peak_gigabytes": round(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6, 2),
        "mAP": read_results(setting.work_dir)["final"]["all"],
    }


def prediction(setting: Setting) -> dict[str, Any]:
    """Seconds an image, from its file. The heads are untrained, which leaves the networks' cost as it is."""
    records = read_data(setting.data).records[:16]
    paths = [str(record.path) for record in records]
    first, seventh = _grown(CONFIG, 1), _grown(CONFIG, 7)
    stock = _stock_inferencer()
    contestants = {
        "bare trunk": lambda: _trunk_pass(first, records),
        "Graft, 1 step": lambda: [first.predict(part) for part in batches(records, 8)],
        "Graft, 7 steps": lambda: [seventh.predict(part) for part in batches(records, 8)],
        "DetInferencer": lambda: stock(paths[:4]),
    }
    images = dict.fromkeys(contestants, len(records)) | {"DetInferencer": 4}
    seconds = {name: total / images[name] for name, total in side_by_side(contestants, setting.repeats).items()}
    ykd = _grown(f"dynamic_ykd/dynamic_ykd_sddd{'_small' * setting.small}.py", 7)
    seconds |= side_by_side({"Dynamic Y-KD, 7 steps": lambda: ykd.predict(records[:1])}, 1)

    file = setting.scratch / "model.pth"
    Checkpoint.of(seventh, read_config(CONFIG).model).write(file)
    many = [record.path for record in read_data(setting.data).records[:200]]
    started = time.perf_counter()
    predict(file, many, setting.scratch / "predictions")
    seconds["predict, file to file"] = (time.perf_counter() - started) / len(many)
    ours = seconds["Graft, 7 steps"]
    return {
        "seconds": {name: round(value, 4) for name, value in seconds.items()},
        "7 steps / 1 step": round(ours / seconds["Graft, 1 step"], 2),
        "Dynamic Y-KD / Graft": round(seconds["Dynamic Y-KD, 7 steps"] / ours, 1),
        "DetInferencer / Graft": round(seconds["DetInferencer"] / ours, 1),
        "predict's share of the trunk's rate": round(seconds["bare trunk"] / seconds["predict, file to file"], 2),
    }


def _grown(config: str, steps: int) -> Any:
    model = build(MODELS, read_config(config).model, "model").place()
    model.init_weights()
    for step in range(steps):
        model.grow([f"class {step}"])
    if steps and hasattr(model, "boxes_seen"):
        model.boxes_seen.fill_diagonal_(100)
    return model.eval()


def _trunk_pass(model: Any, records: Sequence[Record]) -> None:
    for part in batches(records, model.inference_batch):
        model.run_trunk(part)


def _stock_inferencer() -> Any:
    """MMDetection's Faster R-CNN R50-FPN at 416 pixels."""
    import mmdet
    from mmdet.apis import DetInferencer

    config = mmengine.Config.fromfile(
        Path(mmdet.__file__).parent / ".mim/configs/faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py"
    )
    config.test_dataloader.dataset.pipeline[1].scale = (416, 416)
    return DetInferencer(config, show_progress=False)
