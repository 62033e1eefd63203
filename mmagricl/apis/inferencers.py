"""Models as callables, with the habits of MMDetection's DetInferencer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mmagricl.apis.prediction import save_picture
from mmagricl.apis.saved_model import SavedModel
from mmagricl.data.images import find_images, image_size, load_rgb, load_sensor
from mmagricl.data.pixels import rgb_of
from mmagricl.data.records import Job, Prediction, Record
from mmagricl.errors import InputError
from mmagricl.evaluation.pictures import draw_prediction
from mmagricl.progress import batches

Picture = str | Path | np.ndarray
Input = Picture | Mapping[str, Picture]


class Inferencer(ABC):
    """Opens a model file, given as `model` or as `weights`."""

    job: Job

    def __init__(
        self,
        model: str | Path | None = None,
        weights: str | Path | None = None,
        device: str | None = None,
        precision: str = "auto",
    ) -> None:
        self.saved = SavedModel(weights or model or "", device, precision)
        if self.saved.model.job != self.job:
            raise InputError(f"{self.saved.path} is a {self.saved.model.job} model, not one for {self.job}.")
        self.names = self.saved.model.names

    def __call__(
        self,
        inputs: Input | Sequence[Input],
        batch_size: int | None = None,
        return_vis: bool = False,
        pred_score_thr: float | None = None,
        out_dir: str | Path = "",
    ) -> dict[str, list[Any]]:
        """Return `predictions`, a dictionary per image, and with `return_vis` RGB arrays as `visualization`.

        An input is a file, a folder, a BGR array as OpenCV reads it, or a mapping from sensor to file or
        array. Boxes below `pred_score_thr`, by default the model's own thresholds, are left out.
        Pictures are saved in `out_dir`/vis.
        """
        results: dict[str, list[Any]] = {"predictions": [], "visualization": []}
        taken: set[str] = set()
        items = list(_expanded(inputs if isinstance(inputs, list | tuple) else [inputs]))  # type: ignore[list-item]
        for batch in batches(list(enumerate(items)), batch_size or self.saved.model.inference_batch):
            records = [_record(item, number) for number, item in batch]
            for record, prediction in zip(records, self.saved.predict(records), strict=True):
                prediction = self.saved.calibration.confident(prediction, pred_score_thr)
                flags = {"novelty": prediction.novelty, "unfamiliar": prediction.unfamiliar}
                results["predictions"].append(self.as_dict(prediction) | flags)
                if return_vis:
                    results["visualization"].append(np.asarray(draw_prediction(rgb_of(record), prediction)))
                if out_dir:
                    save_picture(record, prediction, Path(out_dir, "vis"), taken)
        return results

    @abstractmethod
    def as_dict(self, prediction: Prediction) -> dict[str, Any]: ...


class DetectionInferencer(Inferencer):
    job = "detection"

    def as_dict(self, prediction: Prediction) -> dict[str, Any]:
        return {
            "labels": [self.names.index(name) for name in prediction.names],
            "names": list(prediction.names),
            "scores": prediction.scores.tolist(),
            "bboxes": prediction.boxes.tolist(),
        }


class CountInferencer(Inferencer):
    job = "counting"

    def as_dict(self, prediction: Prediction) -> dict[str, Any]:
        return {"count": prediction.count, "interval": prediction.interval, "task": prediction.domain}


def _expanded(inputs: Sequence[Input]) -> Iterator[Input]:
    for item in inputs:
        yield from find_images([item]) if isinstance(item, str | Path) else [item]


def _record(item: Input, number: int) -> Record:
    if isinstance(item, str | Path):
        return Record(Path(item), *image_size(item))
    pictures = item if isinstance(item, Mapping) else {"rgb": item}
    pixels = {sensor: _pixels(sensor, picture) for sensor, picture in pictures.items()}
    if not pixels:
        raise InputError(f"Input {number} has no image.")
    height, width = pixels.get("rgb", next(iter(pixels.values()))).shape[:2]
    return Record(Path(f"{number:08}"), width, height, pixels=pixels)


def _pixels(sensor: str, picture: Picture) -> np.ndarray:
    if isinstance(picture, str | Path):
        return load_rgb(picture) if sensor == "rgb" else load_sensor(picture)
    array = np.asarray(picture)
    if sensor != "rgb" and array.ndim == 2 and array.size:
        return array.astype(np.float32)
    if sensor == "rgb" and array.dtype == np.uint8 and array.size:
        if array.ndim == 2:
            return np.stack([array] * 3, axis=2)
        if array.ndim == 3 and array.shape[2] in (3, 4):
            return np.ascontiguousarray(array[..., 2::-1])
    wanted = "(height, width, 3) uint8 values in BGR order" if sensor == "rgb" else "(height, width) values"
    raise InputError(f"The {sensor} array is {array.shape} {array.dtype}, but must hold {wanted}.")
