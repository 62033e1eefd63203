"""Graft's learning against one pass of its trunk, and its prediction against other detectors'."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mmengine

from mmagricl import apis
from mmagricl.benchmarks.timing import Setting, as_process, seconds_for, side_by_side
from mmagricl.data.readers import read_data
from mmagricl.data.records import Record
from mmagricl.data.writers import write_coco
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.engine.config import read_config
from mmagricl.evaluation.results import read_results
from mmagricl.progress import batches
from mmagricl.registry import MODELS, build
from mmagricl.scenarios.base import taught_by

CONFIG = "graft/graft_sddd.py"


def whole_run(setting: Setting) -> dict[str, Any]:
    """The run is `mim train` with an empty cache, timed from start to exit."""
    records = read_data(setting.data).records
    bare = bare_pass(grown(CONFIG, 0), records)
    options = ["--work-dir", setting.work_dir, "--cfg-options", f"scenario.data_root={setting.data}"]
    run = as_process([*mim("train"), *options], setting.scratch / "cache")
    return {
        "images": len(records),
        "bare trunk pass": bare,
        "whole run": run,
        "ratio": round(run["seconds"] / bare, 2),
        "mAP": read_results(setting.work_dir)["final"]["all"],
    }


def add_class(setting: Setting) -> dict[str, Any]:
    """`learn --from` with 200 images of the commonest class and an empty cache."""
    data = read_data(setting.data).records
    ((name, _),) = Counter(name for record in data for name in taught_by(record)).most_common(1)
    records = [replace(record, split=None) for record in data if taught_by(record) == {name}][:200]
    write_coco(records, [name], labels := setting.scratch / "new.json")
    Checkpoint.of(model := grown(CONFIG, 3), read_config(CONFIG).model).write(old := setting.scratch / "old.pth")

    def learn() -> None:
        with TemporaryDirectory(dir=setting.scratch) as folder:
            options = {"feature_cache_hook.directory": folder}
            apis.learn(labels, Path(folder, "new.pth"), from_model=old, options=options)

    seconds = side_by_side({"bare trunk pass": lambda: _read(model, records), "learn": learn}, setting.repeats)
    return {"images": len(records), **seconds, "ratio": round(seconds["learn"] / seconds["bare trunk pass"], 2)}


def prediction(setting: Setting) -> dict[str, Any]:
    """Seconds an image, from its file. The heads are untrained, which leaves the networks' cost as it is."""
    many = read_data(setting.data).records[:300]
    records = many[:16]
    first, seventh, stock = grown(CONFIG, 1), grown(CONFIG, 7), _stock_inferencer()
    ykd = grown(f"dynamic_ykd/dynamic_ykd_sddd{'_small' * setting.small}.py", 7)
    contestants = {
        "Graft, 1 step": lambda: [first.predict(part) for part in batches(records, 8)],
        "Graft, 7 steps": lambda: [seventh.predict(part) for part in batches(records, 8)],
        "DetInferencer": lambda: stock([str(record.path) for record in records[:4]]),
    }
    images = dict.fromkeys(contestants, len(records)) | {"DetInferencer": 4}
    seconds = {name: total / images[name] for name, total in side_by_side(contestants, setting.repeats).items()}
    seconds["Dynamic Y-KD, 7 steps"] = seconds_for(lambda: ykd.predict(records[:1]))

    Checkpoint.of(seventh, read_config(CONFIG).model).write(file := setting.scratch / "model.pth")
    predict, paths = apis.predict, [record.path for record in many]
    seconds["bare trunk"] = bare_pass(first, many) / len(many)
    seconds["predict, file to file"] = seconds_for(lambda: predict(file, paths, setting.scratch / "out")) / len(many)
    ours = seconds["Graft, 7 steps"]
    return {
        "seconds": {name: round(value, 4) for name, value in seconds.items()},
        "7 steps / 1 step": round(ours / seconds["Graft, 1 step"], 2),
        "Dynamic Y-KD / Graft": round(seconds["Dynamic Y-KD, 7 steps"] / ours, 1),
        "DetInferencer / Graft": round(seconds["DetInferencer"] / ours, 1),
        "predict's share of the trunk's rate": round(seconds["bare trunk"] / seconds["predict, file to file"], 2),
    }


def mim(action: str) -> list[Any]:
    return [Path(sys.executable).with_name("mim"), action, "mmagricl", read_config(CONFIG).filename]


def grown(config: str, steps: int) -> Any:
    model = build(MODELS, read_config(config).model, "model").place()
    model.init_weights()
    for step in range(steps):
        model.grow([f"class {step}"])
    if steps and hasattr(model, "boxes_seen"):
        model.boxes_seen.fill_diagonal_(100)
        model.tile.fill_(0)
    return model.eval()


def bare_pass(model: Any, records: Sequence[Record]) -> float:
    """Return the seconds in which the trunk, once warm, reads these files."""
    _read(model, records[-2:])
    return seconds_for(lambda: _read(model, records))


def _read(model: Any, records: Sequence[Record]) -> None:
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
