"""Time and memory at the usual size and at ten times that, on drawn data with a tiny trunk."""

import multiprocessing
import time
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from mmagricl.benchmarks.timing import Setting, peak_gigabytes
from mmagricl.data.drawn.scenes import draw_scenes
from mmagricl.data.readers import read_data
from mmagricl.data.writers import write_collection, write_manifest
from mmagricl.engine.config import read_config
from mmagricl.engine.hooks.task_hook import Step, TaskHook
from mmagricl.engine.runner import TaskSequenceRunner

_DETECTOR, _COUNTER = "graft/graft_sddd.py", "graft/graft_leaves.py"
_SMALL_SCENES: dict[str, Any] = {"size": (64, 64), "objects": (1, 2), "object_size": (20, 28)}
_TINY = {
    "model.trunk": {"name": "test_vit", "size": 64, "blocks": (0, 1), "weights": None},
    "model.branch.channels": 16,
    "model.view_budget": 0,
    "train_cfg": {"epochs": 1, "iters_per_class": 0, "min_iters": 1},
    "later_steps": None,
    "train_dataloader.batch_size": 32,
    "feature_cache_hook.max_gigabytes": 0.02,
}


class _Stopwatch(TaskHook):
    def __init__(self) -> None:
        self.seconds: list[float] = []

    def before_task(self, step: Step) -> None:
        self.started = time.perf_counter()

    def after_task(self, step: Step) -> None:
        self.seconds.append(round(time.perf_counter() - self.started, 2))


def growth(setting: Setting) -> dict[str, Any]:
    """Each run is a process of its own with an empty cache, capped at 20 MB."""
    root, figures = setting.scratch, {}

    def measure(name: str, config: str, data: Path, options: Mapping[str, Any]) -> None:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            figures[name] = process.submit(_run, config, data, Path(mkdtemp(dir=root)), options).result()

    many = read_data(draw_scenes(root / "many", classes=2, images={"train": 25_000, "test": 50}, **_SMALL_SCENES))
    train, test = ([record for record in many.records if record.split == split] for split in ("train", "test"))
    for images in (2500, 25_000):
        write_collection(replace(many, records=(*train[:images], *test)), root / "part")
        measure(f"{images} images", _DETECTOR, root / "part", {"scenario.steps": "joint"})

    for steps in (5, 50):
        data = draw_scenes(root / f"{steps}", classes=steps, images={"train": 20 * steps, "test": 100}, **_SMALL_SCENES)
        measure(f"{steps} steps", _DETECTOR, data, {"scenario.steps": "1-1", "train_cfg.min_iters": 40})

    for boxes, side in ((100, 512), (1000, 1620)):
        sizes: dict[str, Any] = {"size": (side, side), "objects": (boxes, boxes), "object_size": (14, 22)}
        data = draw_scenes(root / f"{boxes}", classes=2, images={"train": 8, "test": 2}, **sizes)
        for how, tile in (("in tiles", None), ("whole", 0)):
            options = {"scenario.steps": "joint", "model.tile": tile, "train_cfg.min_iters": 40}
            measure(f"{boxes} boxes an image, {how}", _DETECTOR, data, options)

    (root / "rows").mkdir()
    rows = []
    for number in range(100_000):
        source, path = train[number % len(train)], root / "rows" / f"{number}.jpg"
        path.hardlink_to(source.path)
        split = "test" if number % 50 == 0 else "train"
        rows.append(replace(source, path=path, split=split, count=len(source.boxes), columns={"crop": "drawn"}))
    for length in (10_000, 100_000):
        write_manifest(rows[:length], root / "rows.csv")
        measure(f"{length} rows", _COUNTER, root / "rows.csv", {"scenario.order": None})
    return figures


def _run(config: str, data: Path, folder: Path, options: Mapping[str, Any]) -> dict[str, Any]:
    paths = {"scenario.data_root": data, "work_dir": folder, "feature_cache_hook.directory": folder / "cache"}
    settings = read_config(config, {**_TINY, **options, **{key: str(path) for key, path in paths.items()}})
    started, stopwatch = time.perf_counter(), _Stopwatch()
    runner = TaskSequenceRunner(settings)
    runner.task_hooks["stopwatch"] = stopwatch
    runner.train()
    return {
        "seconds": round(time.perf_counter() - started, 1),
        "peak_gigabytes": peak_gigabytes(),
        "cache_megabytes": round(sum(file.stat().st_size for file in (folder / "cache").iterdir()) / 1e6, 1),
        "second and last step's seconds": stopwatch.seconds[1:2] + stopwatch.seconds[2:][-1:],
    }
