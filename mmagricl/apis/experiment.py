"""Running a config: what tools/train.py and tools/test.py do."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process

from mmagricl.apis.saved_model import SavedModel
from mmagricl.engine.config import read_config
from mmagricl.engine.distributed import start_processes
from mmagricl.engine.runner import TaskSequenceRunner
from mmagricl.engine.scoring import build_metric, write_results
from mmagricl.errors import InputError
from mmagricl.evaluation.report import write_report
from mmagricl.evaluation.results import over_seeds, seeds_table
from mmagricl.files import write_json
from mmagricl.hardware import pick_device
from mmagricl.progress import show
from mmagricl.registry import SCENARIOS, build


def train(config: str | Path, options: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Run a config's task sequence. `options` are --cfg-options, such as {"scenario.steps": "3-1"}."""
    runner = TaskSequenceRunner(read_config(config, options))
    results = runner.train()
    if results:
        show(runner.metric.table(results))
    show(f"The run is in {runner.folder.path}")
    return results


def train_seeds(config: str | Path, seeds: Sequence[int], options: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Run a config once per seed, each in a folder of its own, and return the means and deviations."""
    root = Path(read_config(config, options).get("work_dir") or Path("work_dirs", Path(config).stem))
    folders = {seed: root / f"seed_{seed}" for seed in seeds}
    runs = [
        train(config, {**(options or {}), "randomness.seed": seed, "work_dir": str(folder)})
        for seed, folder in folders.items()
    ]
    summary = over_seeds(runs)
    if is_main_process():
        write_json(root / "seeds.json", summary)
        write_report(list(folders.values()), root)
    show(seeds_table(summary))
    return summary


def test(config: str | Path, checkpoint: str | Path, options: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Score a checkpoint on the config's scenario. The model comes from the checkpoint alone."""
    settings = read_config(config, options)
    start_processes(settings.get("launcher", "none"), pick_device(settings.get("device")))
    saved = SavedModel(checkpoint, settings.get("device"), settings.get("precision", "auto"))
    scenario = build(SCENARIOS, settings.scenario, "scenario")
    if scenario.job != saved.model.job:
        raise InputError(f"{checkpoint} is a {saved.model.job} model, but {config} is for {scenario.job}.")
    metric = build_metric(settings, scenario)
    results = saved.score(scenario.test, metric, scenario.source)
    # A folder of its own, so that the training run's results stay.
    folder = Path(settings.get("work_dir") or Path("work_dirs", Path(config).stem), "test")
    if is_main_process():
        write_results(results, folder)
    show(f"{metric.table(results)}\nThe results are in {folder}")
    return results
