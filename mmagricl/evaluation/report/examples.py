"""The worst images of a run, as small pictures to embed."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from mmagricl.data.images import load_rgb
from mmagricl.data.records import Box, Prediction, Record
from mmagricl.errors import InputError
from mmagricl.evaluation.pictures import LEGIBLE_SIDE, draw_prediction
from mmagricl.evaluation.results import Results


class Example(NamedTuple):
    """`picture` is a data URL, or None where the image can no longer be read."""

    file_name: str
    verdict: str
    picture: str | None


def worst_examples(run: Results) -> list[Example]:
    examples = []
    for entry in run.get("worst", []):
        if run["job"] == "detection":
            verdict = f"{entry['error']} {'mistake' if entry['error'] == 1 else 'mistakes'}"
        else:
            verdict = f"{entry['task']}: {entry['prediction']:.1f} for {entry['truth']}"
        examples.append(Example(Path(entry["path"]).name, verdict, _picture(entry, run["job"])))
    return examples


def _picture(entry: Mapping[str, Any], job: str) -> str | None:
    path = Path(entry["path"])
    try:
        image = Image.fromarray(load_rgb(path, at_least=LEGIBLE_SIDE))
    except (InputError, OSError):
        return None
    image.thumbnail((LEGIBLE_SIDE, LEGIBLE_SIDE))
    if job == "detection":
        scale = np.tile(np.divide(image.size, np.maximum(entry["size"], 1)), 2)
        found = entry["prediction"]
        prediction = Prediction(
            boxes=scale * np.reshape([box["xyxy"] for box in found], (-1, 4)),
            scores=np.array([box["score"] for box in found]),
            names=tuple(box["class"] for box in found),
        )
        boxes = tuple(Box(box["class"], tuple(scale * box["xyxy"])) for box in entry["truth"])
        truth = Record(path, *image.size, boxes=boxes)
    else:
        prediction = Prediction(count=entry["prediction"], interval=entry.get("interval"))
        truth = Record(path, *image.size, count=entry["truth"])
    stream = io.BytesIO()
    draw_prediction(np.asarray(image), prediction, truth).save(stream, "JPEG", quality=80, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(stream.getvalue()).decode()
