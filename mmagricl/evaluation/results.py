"""Reading results.json, and comparing runs."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import stdev
from typing import Any

from mmagricl.errors import InputError
from mmagricl.evaluation.figures import FIGURES
from mmagricl.evaluation.metric import first_steps, mean
from mmagricl.evaluation.tables import Spread, Table

RESULTS_FILE = "results.json"
RESULTS_FORMAT = 1

Results = Mapping[str, Any]

_FIGURE = (int, float, type(None))
_BOX = {"class": str, "xyxy": [float] * 4}
_RUN = {
    "name?": str,
    "seed?": (int, type(None)),
    "tasks": [[str]],
    "matrix": [[_FIGURE]],
    **{f"{key}?": _FIGURE for key in ("seconds", "parameters", "model_bytes")},
}
_EXAMPLE = {"path": str, "size": [int] * 2, "error": float}
_EXTRAS: dict[str, dict[str, Any]] = {
    "detection": {
        "confusions?": {"names": [str], "threshold": float, "counts": [[int]]},
        "worst?": [{**_EXAMPLE, "truth": [_BOX], "prediction": [{**_BOX, "score": float}]}],
    },
    "counting": {"worst?": [{**_EXAMPLE, "task": str, "truth": int, "prediction": float, "interval?": [float] * 2}]},
}


def read_results(run: str | Path) -> dict[str, Any]:
    """Read and check a results file, or the one in a run's folder. Its name defaults to the folder's."""
    path = Path(run) / RESULTS_FILE if Path(run).is_dir() else Path(run)
    try:
        results = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the folder of a finished run.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}). Evaluate the model again.") from None
    version = results.get("format", RESULTS_FORMAT) if isinstance(results, dict) else None
    if isinstance(version, int) and version > RESULTS_FORMAT:
        raise InputError(
            f"{path} has format {version}, but this version reads up to {RESULTS_FORMAT}. Upgrade mmagricl."
        )
    if fault := _fault(results):
        raise InputError(f"{path} is not a run's results: {fault}. Evaluate the model again.")
    return {"name": path.absolute().parent.name, **results}


def ratio_to_joint(results: Results, joint: Results) -> float:
    """Divide a run's mAP, or its AMSE, by that of joint training on the same classes or domains."""
    own, other = (set(first_steps(run["tasks"])) for run in (results, joint))
    if results["job"] != joint["job"]:
        raise InputError(f"A {results['job']} run has no ratio to a {joint['job']} run.")
    if own != other:
        raise InputError(
            f"Only one of the two runs learned {', '.join(sorted(own ^ other))}. "
            "Compare with a joint run on the same data."
        )
    headline = FIGURES[results["job"]].headline
    score, bound = results["final"][headline], joint["final"][headline]
    if score is None or not bound:
        raise InputError(f"There is no ratio of {headline} = {score} to the joint run's {bound}.")
    return score / bound


def spread(values: Sequence[float | None]) -> Spread:
    defined = [float(value) for value in values if value is not None]
    return Spread(mean(defined), stdev(defined) if len(defined) > 1 else None)


def over_seeds(runs: Sequence[Results]) -> dict[str, Any]:
    """Give the `mean` and the sample `deviation` of the final figures, each shaped like `final`."""
    if not runs:
        raise InputError("There are no runs to average.")
    first = runs[0]
    if any((run["job"], run["tasks"]) != (first["job"], first["tasks"]) for run in runs):
        raise InputError("These runs learned different tasks, so they are not seeds of one experiment.")

    def reduced(values: Sequence[Any], part: str) -> Any:
        if isinstance(values[0], Mapping):
            return {key: reduced([value.get(key) for value in values], part) for key in values[0]}
        return getattr(spread(values), part)

    return {
        "job": first["job"],
        "tasks": first["tasks"],
        "seeds": [run.get("seed") for run in runs],
        **{part: reduced([run["final"] for run in runs], part) for part in ("mean", "deviation")},
    }


def seeds_table(summary: Mapping[str, Any]) -> str:
    """Lay the outcome of `over_seeds` out as plain text."""
    figures = FIGURES[summary["job"]]
    means, deviations = (
        [*figures.of(final).items(), *final[figures.per_name].items()]
        for final in (summary["mean"], summary["deviation"])
    )
    rows = [[*named, deviation] for named, (_, deviation) in zip(means, deviations, strict=True)]
    seeds = ", ".join(map(str, summary["seeds"]))
    return Table([f"seeds {seeds}", "mean", "deviation"], rows, figures.decimals).text()


def _fault(results: Any) -> str | None:
    """Say what is wrong with the parts of a results file that tables and reports rely on."""
    if fault := _mismatch(results, {"job": str, "format?": int, **_RUN}):
        return fault
    if results["job"] not in FIGURES:
        return f"job is {results['job']!r}, not {' or '.join(FIGURES)}"
    figures = FIGURES[results["job"]]
    score = {figures.headline: _FIGURE, figures.per_name: {str: _FIGURE}}
    final = {**{f"{key}?": _FIGURE for key in figures.labels}, "at_50?": {"all": _FIGURE}, **score}
    shape = {"steps": [{"learned": int, **score}], "final": final, **_EXTRAS[results["job"]]}
    if fault := _mismatch(results, shape):
        return fault
    steps, tasks = results["steps"], results["tasks"]
    if not steps or not all(1 <= step["learned"] <= len(tasks) for step in steps):
        return "its steps do not fit its tasks"
    columns = len(tasks if results["job"] == "detection" else results["final"]["per_task"])
    if [len(row) for row in results["matrix"]] != [columns] * len(steps):
        return "its matrix does not fit its steps"
    if confusions := results.get("confusions"):
        side = len(confusions["names"]) + 1
        if [len(row) for row in confusions["counts"]] != [side] * side:
            return "its confusions do not fit their names"
    return None


def _mismatch(value: Any, shape: Any, where: str = "") -> str | None:
    """Name the first place where `value` departs from `shape`.

    A shape is a type or several; a list of one shape (for any length) or of more; `{str: shape}` for any
    keys; or a dictionary of shapes, where a key ending in "?" may be absent.
    """
    wrong = f"{where.lstrip('.') or 'the whole file'} is missing or of the wrong kind"
    if isinstance(shape, list):
        if not isinstance(value, list) or len(shape) not in (1, len(value)):
            return wrong
        parts = [(item, shape[0], f"{where}[{index}]") for index, item in enumerate(value)]
    elif isinstance(shape, dict):
        if not isinstance(value, dict):
            return wrong
        if str in shape:
            parts = [(item, shape[str], f"{where}.{key}") for key, item in value.items()]
        else:
            wanted = {k.rstrip("?"): v for k, v in shape.items() if k[-1] != "?" or k[:-1] in value}
            parts = [(value.get(key, ...), inner, f"{where}.{key}") for key, inner in wanted.items()]
    else:
        fits = isinstance(value, (int, float) if shape is float else shape)
        return None if fits and not (isinstance(value, float) and not math.isfinite(value)) else wrong
    return next(filter(None, (_mismatch(*part) for part in parts)), None)
