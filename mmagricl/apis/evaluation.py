"""Scoring a model file on labelled data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmagricl.apis.labelled_data import read_for_model
from mmagricl.apis.saved_model import SavedModel
from mmagricl.engine.scoring import write_results
from mmagricl.errors import InputError
from mmagricl.evaluation.results import RESULTS_FILE
from mmagricl.progress import say, show
from mmagricl.scenarios import ClassIncremental, DomainIncremental


def evaluate(
    model: str | Path,
    data: str | Path,
    out: str | Path | None = None,
    *,
    by: Sequence[str] | None = None,
    device: str | None = None,
    precision: str = "auto",
) -> dict[str, Any]:
    """Score the data's test part; or its val part if it has none; or else all of it.

    Returns the content of results.json, which is written to the folder `out` with a report, if given.
    """
    if out and Path(out, "run.json").exists():
        raise InputError(f"{out} holds a training run, whose {RESULTS_FILE} would be lost. Choose another --out.")
    saved = SavedModel(model, device, precision)
    collection = read_for_model(data, saved.model.names, by, saved.sensors)
    if collection.job != saved.model.job:
        raise InputError(f"{model} is a {saved.model.job} model, but {collection.source} is {collection.job} data.")
    splits = {record.split for record in collection.records}
    part = next((split for split in ("test", "val") if split in splits), None)
    records = [record for record in collection.records if part in (None, record.split)]
    for notice in collection.notices:
        say(notice)
    if part != "test" and splits != {None}:
        say(
            f"{collection.source} has no test part, so {'its val part' if part else 'all of it'} is scored. "
            "If the model learned from these images, the figures flatter it."
        )
    metric = (ClassIncremental if collection.job == "detection" else DomainIncremental).metric_for(records)
    results = saved.score(records, metric, collection.source)
    if out:
        write_results(results, Path(out))
    show(metric.table(results))
    return results
