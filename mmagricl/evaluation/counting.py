"""Count errors over a sequence of domains."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mmagricl.data.records import Prediction, Record
from mmagricl.errors import InputError
from mmagricl.evaluation.figures import brief, closing_text
from mmagricl.evaluation.metric import WORST_IMAGES, Tasks, first_steps, mean
from mmagricl.evaluation.tables import Table
from mmagricl.registry import METRICS


class _Answer(NamedTuple):
    record: Record
    truth: int
    predicted: float
    interval: list[float] | None

    @property
    def error(self) -> float:
        return self.predicted - self.truth


@METRICS.register_module()
class CountMetric:
    """Errors of unrounded counts in every domain, learned or not. A record's `task` column is its domain."""

    def score(
        self, records: Sequence[Record], predictions: Sequence[Prediction], tasks: Tasks, learned: int
    ) -> dict[str, Any]:
        answers = _answers(records, predictions)
        by_domain: dict[str, list[_Answer]] = {name: [] for name in first_steps(tasks)}
        for answer in answers:
            by_domain.setdefault(answer.record.columns["task"], []).append(answer)
        domains = {
            name: {
                "images": len(own),
                "mse": mean(answer.error**2 for answer in own),
                "mae": mean(abs(answer.error) for answer in own),
                "exact": mean(math.floor(answer.predicted + 0.5) == answer.truth for answer in own),
                **_interval_figures(own),
            }
            for name, own in by_domain.items()
        }
        return {
            "learned": learned,
            "amse": mean(domain["mse"] for domain in domains.values()),
            **{key: mean(domain[key] for domain in domains.values()) for key in ("mae", "exact")},
            # An interval's promise is about images, so these two are not averaged by domain.
            **_interval_figures(answers),
            "per_task": {name: domain["mse"] for name, domain in domains.items()},
            "domains": domains,
        }

    def summarise(self, scores: Sequence[Mapping[str, Any]], tasks: Tasks) -> dict[str, Any]:
        last = scores[-1]
        errors = {score["learned"]: score["per_task"] for score in scores}
        backward, forward = [], []
        for name, own_step in first_steps(tasks).items():
            when_learned = errors.get(own_step, {}).get(name)
            for step, row in errors.items():
                if step < own_step:
                    forward.append(row[name])
                elif step > own_step and when_learned is not None and row[name] is not None:
                    backward.append(row[name] - when_learned)
        return {
            "job": "counting",
            "matrix": [[score["per_task"].get(name) for name in last["per_task"]] for score in scores],
            "steps": list(scores),
            "final": {
                "amse": last["amse"],
                "bwt": mean(backward),
                "fwt": mean(forward),
                **{key: last[key] for key in ("mae", "exact", "coverage", "width", "per_task")},
            },
        }

    def inspect(self, records: Sequence[Record], predictions: Sequence[Prediction]) -> dict[str, Any]:
        worst = sorted(_answers(records, predictions), key=lambda answer: -abs(answer.error))
        return {
            "worst": [
                {
                    "path": str(answer.record.path.absolute()),
                    "size": [answer.record.width, answer.record.height],
                    "task": answer.record.columns["task"],
                    "error": abs(answer.error),
                    "truth": answer.truth,
                    "prediction": answer.predicted,
                    **({"interval": answer.interval} if answer.interval else {}),
                }
                for answer in worst[:WORST_IMAGES]
                if answer.error
            ]
        }

    def table(self, results: Mapping[str, Any]) -> str:
        rows = [
            [step["learned"], brief(results["tasks"][step["learned"] - 1]), *row, step["amse"]]
            for step, row in zip(results["steps"], results["matrix"], strict=True)
        ]
        return closing_text(results, Table(["step", "learned", *results["final"]["per_task"], "mean"], rows))


def _answers(records: Sequence[Record], predictions: Sequence[Prediction]) -> list[_Answer]:
    answers = []
    for record, prediction in zip(records, predictions, strict=True):
        if record.count is None:
            raise InputError(f"{record.path} has no count to score against. Give it one, or leave it out.")
        # Leaving such an answer out would flatter the model.
        if prediction.count is None or not math.isfinite(prediction.count):
            raise InputError(
                f"The model's count for {record.path} is {prediction.count}. "
                "Its training has probably diverged: lower the learning rate."
            )
        bounds = [float(bound) for bound in prediction.interval or ()]
        interval = bounds if bounds and all(map(math.isfinite, bounds)) else None
        answers.append(_Answer(record, int(record.count), float(prediction.count), interval))
    return answers


def _interval_figures(answers: Sequence[_Answer]) -> dict[str, float | None]:
    bounded = [(answer.truth, *answer.interval) for answer in answers if answer.interval]
    return {
        "coverage": mean(low <= truth <= high for truth, low, high in bounded),
        "width": mean(high - low for _, low, high in bounded),
    }
