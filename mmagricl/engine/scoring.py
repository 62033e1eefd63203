"""Predicting a test set, and writing down what came of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mmengine import Config

from mmagricl.data.records import Prediction, Record
from mmagricl.evaluation.metric import Metric
from mmagricl.evaluation.report import write_report
from mmagricl.evaluation.results import RESULTS_FILE, RESULTS_FORMAT
from mmagricl.files import write_json
from mmagricl.models.base import ContinualModel
from mmagricl.progress import map_batches
from mmagricl.registry import METRICS, build
from mmagricl.scenarios import Scenario


def build_metric(config: Config, scenario: Scenario) -> Metric:
    named = config.get("evaluator")
    return build(METRICS, named, "evaluator") if named else scenario.metric_for(scenario.test)


def predict_all(model: ContinualModel, records: Sequence[Record]) -> list[Prediction]:
    return map_batches(model.predict, records, model.inference_batch, "test")


def gather_results(
    model: ContinualModel,
    metric: Metric,
    scores: Sequence[Mapping[str, Any]],
    tasks: Sequence[Sequence[str]],
    **details: Any,
) -> dict[str, Any]:
    """Return the content of results.json."""
    weights = model.state_dict().values()
    return {
        "format": RESULTS_FORMAT,
        "tasks": [list(names) for names in tasks],
        **metric.summarise(scores, tasks),
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "model_bytes": sum(tensor.nbytes for tensor in weights),
        **details,
    }


def write_results(results: Mapping[str, Any], folder: Path) -> None:
    write_json(folder / RESULTS_FILE, results)
    write_report([folder], folder)
