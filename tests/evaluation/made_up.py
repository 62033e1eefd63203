"""Records, answers and whole runs made by hand, with no model."""

from pathlib import Path

import numpy as np

from mmagricl.data.records import Box, Prediction, Record
from mmagricl.evaluation.counting import CountMetric
from mmagricl.evaluation.detection import DetectionMetric
from mmagricl.files import write_json


def scene(*boxes, path="a.png"):
    """Make a record from (name, xyxy) or (name, xyxy, ignored) tuples."""
    return Record(Path(path), 64, 48, boxes=tuple(Box(*box) for box in boxes))


def found(*boxes):
    """Make a prediction from (name, xyxy, score) tuples."""
    return Prediction(
        boxes=np.array([box[1] for box in boxes], np.float32).reshape(-1, 4),
        scores=np.array([box[2] for box in boxes], np.float32),
        names=tuple(box[0] for box in boxes),
    )


def plant(task, count, path="a.png"):
    return Record(Path(path), 48, 48, count=count, columns={"task": task})


def detection_run(tasks, missed=(), image="a.png", **more):
    """Score a model that finds the one box of each class, until the last step loses those in `missed`."""
    names = [name for task in tasks for name in task]
    records = [scene(*((name, (10 * i, 8, 10 * i + 8, 24)) for i, name in enumerate(names)), path=image)]
    answers = [
        [found(*((box.name, box.xyxy, 0.9) for box in records[0].boxes if box.name not in lost))]
        for lost in [()] * (len(tasks) - 1) + [missed]
    ]
    return _run(DetectionMetric(), records, answers, tasks, more)


def counting_run(tasks, errors, image="a.png", **more):
    """Score a model whose squared errors are given in a row for each step and a column for each domain."""
    records = [plant(name, 5, image) for task in tasks for name in task]
    answers = [[Prediction(count=5 + error**0.5) for error in row] for row in errors]
    return _run(CountMetric(), records, answers, tasks, more)


def saved(folder, results):
    write_json(folder / "results.json", results)
    return folder


def _run(metric, records, answers, tasks, more):
    scores = [metric.score(records, answer, tasks, step) for step, answer in enumerate(answers, 1)]
    costs = {"seconds": 12.0, "parameters": 2_000_000, "model_bytes": 8_000_000}
    scored = {**metric.summarise(scores, tasks), **metric.inspect(records, answers[-1])}
    return {"name": "graft", "seed": 0, "tasks": tasks, **scored, **costs, "format": 1, **more}
