"""From labelled data to a model file, with no config to write."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmengine import Config

from mmagricl.apis.labelled_data import read_for_model
from mmagricl.data.names import name_key
from mmagricl.data.records import Collection
from mmagricl.data.splits import hold_out
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.engine.config import read_config
from mmagricl.engine.runner import TaskSequenceRunner
from mmagricl.errors import InputError
from mmagricl.evaluation.calibration import Calibration
from mmagricl.evaluation.metric import first_steps
from mmagricl.evaluation.tables import Table
from mmagricl.progress import say, show
from mmagricl.scenarios import ClassIncremental, DomainIncremental, Scenario
from mmagricl.scenarios.base import taught_by
from mmagricl.scenarios.steps import resolve

DEFAULT_CONFIGS = {"detection": "graft/graft_sddd.py", "counting": "graft/graft_leaves.py"}
_HELD_OUT = 0.15


def learn(
    data: str | Path,
    out: str | Path,
    *,
    from_model: str | Path | None = None,
    classes: Sequence[str] | None = None,
    config: str | Path | None = None,
    by: Sequence[str] | None = None,
    weights: str | Path | None = None,
    device: str | None = None,
    overwrite: bool = False,
    options: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Teach the data's classes or crops, or only `classes`, to a new model or to a copy of `from_model`.

    The model is trained twice: once without the held-out images, to set thresholds or intervals and to be
    scored, and once with them. Returns those scores, as in results.json; nothing if no image could be spared.
    """
    out = Path(out)
    _check_output(out, from_model, overwrite)
    earlier = Checkpoint.read(from_model) if from_model else None
    known = list(first_steps(earlier.steps)) if earlier else []
    settings = read_config(config, options) if config else None
    model = earlier.model if earlier else settings.model if settings else {}
    collection = read_for_model(data, known, by, list(model.get("sensors", ())))
    taught = {name for record in collection.records if record.split != "test" for name in taught_by(record)}
    names = sorted(taught, key=name_key)
    names = resolve(classes, names, "--classes") if classes else names
    if not names:
        raise InputError(f"{collection.source} has no labelled training image: all its labels are in its test part.")
    if settings is None:
        settings = _default_config(collection, earlier, options)
    if earlier:
        settings.merge_from_dict({"load_from": str(from_model)})
        settings.model = earlier.model
    elif weights:
        settings.merge_from_dict({"model.trunk.weights": str(weights)})
    settings.device = device

    collection = _with_held_out(collection, names)
    calibration = Calibration.from_stored(earlier.calibration if earlier else {}, str(from_model))
    results: dict[str, Any] = {}
    with TemporaryDirectory() as scratch:
        if any(record.split == "val" for record in collection.records):
            say("first without the held-out images, to measure how well it does")
            trial = _runner(settings, _scenario(collection, names, "val"), Path(scratch, "trial"))
            results = trial.train()
            calibration.update(trial.scenario.test, trial.predictions, names)
            say("now with all images")
        final = _runner(settings, _scenario(collection, names, None), Path(scratch, "final"))
        final.train()
    final.checkpoint(calibration=asdict(calibration)).write(out)
    show(f"{_summary(collection, names, known, results, calibration)}\n\nThe model is {out}")
    return results


def _check_output(out: Path, from_model: str | Path | None, overwrite: bool) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give the model file's name, such as {out / 'model.pth'}.")
    if out.exists() and from_model and Path(from_model).exists() and out.samefile(from_model):
        raise InputError(f"{out} is the model to learn from, which is never overwritten. Choose another --out.")
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Choose another --out, or replace it with --overwrite.")
    # Better to fail now than after training.
    out.parent.mkdir(parents=True, exist_ok=True)
    TemporaryDirectory(dir=out.parent).cleanup()


def _default_config(data: Collection, earlier: Checkpoint | None, options: Mapping[str, Any] | None) -> Config:
    config = read_config(DEFAULT_CONFIGS[data.job], options)
    if earlier and earlier.model["type"] != config.model.type:
        raise InputError(
            f"{earlier.source} is a {earlier.model['type']}, but {data.job} data such as {data.source} is "
            f"learned by a {config.model.type}. Give data of the model's kind, or its method's --config."
        )
    if data.job == "counting":
        for sensor in sorted({sensor for record in data.records for sensor in record.sensors}):
            config.model.sensors.setdefault(sensor, {"zero_is_missing": sensor == "depth"})
    return config


def _with_held_out(data: Collection, names: Sequence[str]) -> Collection:
    """Drop the test part. Keep the val part if both it and the rest have every name, or else draw one."""
    records = [record for record in data.records if record.split != "test"]
    if data.job == "counting":
        records = [record for record in records if taught_by(record) <= set(names)]
    kept, held = ([record for record in records if (record.split == "val") == side] for side in (False, True))
    if not all(set(names) <= set().union(*map(taught_by, part)) for part in (kept, held)):
        kept, held = hold_out(records, _HELD_OUT, seed=0, by=("task",) if data.job == "counting" else ())
    held_paths = {record.path for record in held}
    parts = (replace(record, split="val" if record.path in held_paths else "train") for record in records)
    return replace(data, records=tuple(parts))


def _scenario(data: Collection, names: list[str], evaluate_on: str | None) -> Scenario:
    # Repairs are told once, by the last run.
    data = replace(data, notices=()) if evaluate_on else data
    if data.job == "counting":
        return DomainIncremental(data_root=data, by="task", steps=names, evaluate_on=evaluate_on)
    return ClassIncremental(data_root=data, steps=[names], keep_empty=True, evaluate_on=evaluate_on)


def _runner(config: Config, scenario: Scenario, folder: Path) -> TaskSequenceRunner:
    config = copy.deepcopy(config)
    config.work_dir = str(folder)
    return TaskSequenceRunner(config, scenario, passing=True)


def _summary(
    data: Collection,
    names: Sequence[str],
    known: Sequence[str],
    results: Mapping[str, Any],
    calibration: Calibration,
) -> str:
    last = results["steps"][-1] if results else None
    rows = []
    for name in names:
        splits = [record.split for record in data.records if name in taught_by(record)]
        if data.job == "detection":
            scores = [last and last["per_class"][name], last and last["at_50"]["per_class"][name]]
            scores.append(calibration.threshold(name))
        else:
            figures = last["domains"][name] if last else {}
            scores = [figures.get("mse"), figures.get("mae"), figures.get("exact")]
        rows.append([name, "more of" if name in known else "new", len(splits), splits.count("val"), *scores])
    header = ["AP", "AP@0.5", "threshold"] if data.job == "detection" else ["MSE", "MAE", "exact"]
    return Table(["learned", "", "images", "held out", *header], rows).text()
