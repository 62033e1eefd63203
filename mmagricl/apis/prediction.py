"""Predicting files and folders, one batch at a time."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from mmagricl.apis.prediction_files import prediction_files
from mmagricl.apis.saved_model import SavedModel
from mmagricl.data.images import find_images, image_size
from mmagricl.data.pixels import rgb_of
from mmagricl.data.readers import read_data
from mmagricl.data.records import Prediction, Record
from mmagricl.errors import InputError
from mmagricl.evaluation.pictures import draw_prediction
from mmagricl.progress import bar, say, show

PICTURES = "pictures"
# What the default trunk asks of a JPEG, so that one decoding serves both.
_PICTURE_SIDE = 672


@dataclass
class Outcome:
    """How many images were predicted, how many of them are unfamiliar, and why each of the others failed."""

    images: int = 0
    unfamiliar: int = 0
    failures: list[str] = field(default_factory=list)


def predict(
    model: str | Path,
    images: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    threshold: float | None = None,
    pictures: bool = True,
    device: str | None = None,
    precision: str = "auto",
) -> Outcome:
    """Write predictions.csv, predictions.json and drawn pictures for image files, folders and manifests."""
    out, outcome = Path(out), Outcome()
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"The threshold is {threshold}, but must lie between 0 and 1.")
    saved = SavedModel(model, device, precision)
    sources = [Path(images)] if isinstance(images, str | Path) else list(map(Path, images))
    inputs = _inputs(sources, saved.sensors, out / PICTURES)
    if not inputs:
        raise InputError(f"There is no image in {', '.join(map(str, sources))}.")

    def failed(error: InputError) -> None:
        say(f"error: {error}")
        outcome.failures.append(str(error))

    taken: set[str] = set()
    with prediction_files(out, saved.model.job, saved.model.names) as write:
        remaining = iter(bar("predict", inputs))
        while batch := list(itertools.islice(remaining, saved.model.inference_batch)):
            for answer in _answers(saved, batch):
                if isinstance(answer, InputError):
                    failed(answer)
                    continue
                record, prediction = answer[0], saved.calibration.confident(answer[1], threshold)
                write(record, prediction)
                outcome.images += 1
                outcome.unfamiliar += prediction.unfamiliar
                if pictures:
                    save_picture(record, prediction, out / PICTURES, taken)
    show(
        f"{outcome.images} images predicted, {outcome.unfamiliar} of them unlike anything learned; "
        f"{len(outcome.failures)} could not be read. The results are in {out}"
    )
    return outcome


def save_picture(record: Record, prediction: Prediction, folder: Path, taken: set[str]) -> None:
    """Draw the prediction under the image's name, numbered if that is already `taken`."""
    stem = re.sub(r"[^\w .-]", "_", record.path.stem)[:60]
    candidates = (f"{stem}{f'-{n}' if n > 1 else ''}.jpg" for n in itertools.count(1))
    name = next(name for name in candidates if name.casefold() not in taken)
    taken.add(name.casefold())
    folder.mkdir(parents=True, exist_ok=True)
    sides = (prediction.boxes[:, 2:] - prediction.boxes[:, :2]).max(1)
    small_plants = len(sides) and np.median(sides) < record.width / 30
    image = rgb_of(record, at_least=_PICTURE_SIDE * (2 if small_plants else 1))
    shrunk = replace(prediction, boxes=prediction.boxes * (image.shape[1] / record.width))
    draw_prediction(image, shrunk).save(folder / name, quality=88)


def _inputs(sources: Sequence[Path], sensors: Sequence[str], pictures: Path) -> list[Path | Record]:
    found: list[Path | Record] = []
    pictures = pictures.resolve()
    for source in sources:
        if source.suffix.lower() in (".csv", ".tsv"):
            found += read_data(source, sensors=[name for name in sensors if name != "rgb"], labelled=False).records
        elif source.resolve().is_relative_to(pictures):
            raise InputError(f"{source} is where the drawn pictures go, which would replace it. Choose another --out.")
        else:
            # An earlier call's pictures may lie within the folder.
            found += (path for path in find_images([source]) if path.parent.resolve() != pictures)
    return found


def _answers(saved: SavedModel, batch: Iterable[Path | Record]) -> Iterator[tuple[Record, Prediction] | InputError]:
    batch = list(batch)
    try:
        records = [item if isinstance(item, Record) else Record(item, *image_size(item)) for item in batch]
        answers = list(zip(records, saved.predict(records), strict=True))
    except InputError as error:
        # One at a time, so that a bad image costs no other result.
        yield from ([error] if len(batch) == 1 else (answer for item in batch for answer in _answers(saved, [item])))
    else:
        yield from answers
