"""From a record to its pixels, through its window and view."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from mmagricl.data.images import load_rgb, load_sensor
from mmagricl.data.records import Box, Record
from mmagricl.errors import InputError

VIEWS = 8
MIRROR, FLIP, TRANSPOSE = 1, 2, 4


def file_version(path: Path) -> tuple[int, ...]:
    """Return what changes whenever the file does, even if its modification time is put back."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Put it back, or correct its path.") from error
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def sensors_of(record: Record) -> set[str]:
    return set(record.pixels or {"rgb", *record.sensors}) - set(record.absent)


def turn(image: np.ndarray, view: int) -> np.ndarray:
    """Mirror, flip and transpose the first two axes, as the bits of `view` say."""
    image = image[:, ::-1] if view & MIRROR else image
    image = image[::-1] if view & FLIP else image
    return image.swapaxes(0, 1) if view & TRANSPOSE else image


def turn_tensor(images: Tensor, view: int) -> Tensor:
    """Do what `turn` does, to (batch, height, width, channels)."""
    images = images.flip([axis for axis, bit in ((2, MIRROR), (1, FLIP)) if view & bit]) if view % TRANSPOSE else images
    return images.transpose(1, 2) if view & TRANSPOSE else images


def turn_back(boxes: Tensor, view: int, side: float) -> Tensor:
    """Bring (..., 4) corners in a view of a square back to the upright square."""
    boxes = boxes[..., [1, 0, 3, 2]] if view & TRANSPOSE else boxes
    x1, y1, x2, y2 = boxes.unbind(-1)
    x1, x2 = (side - x2, side - x1) if view & MIRROR else (x1, x2)
    y1, y2 = (side - y2, side - y1) if view & FLIP else (y1, y2)
    return torch.stack([x1, y1, x2, y2], -1)


def turned(record: Record, view: int) -> Record:
    """Return an upright record in another view. Of one that is not upright, only the boxes and size hold."""

    def move(box: Box) -> Box:
        x1, y1, x2, y2 = box.xyxy
        x1, x2 = (record.width - x2, record.width - x1) if view & MIRROR else (x1, x2)
        y1, y2 = (record.height - y2, record.height - y1) if view & FLIP else (y1, y2)
        return replace(box, xyxy=(y1, x1, y2, x2) if view & TRANSPOSE else (x1, y1, x2, y2))

    width, height = (record.height, record.width) if view & TRANSPOSE else (record.width, record.height)
    return replace(record, width=width, height=height, boxes=tuple(map(move, record.boxes)), view=view)


def rgb_of(record: Record, size: int | None = None, *, at_least: int | None = None) -> np.ndarray:
    """Return the record's RGB image: stretched to a square of `size`, or perhaps reduced to sides `at_least`."""
    if record.pixels:
        image = record.pixels["rgb"]
    elif not record.window and (least := 2 * size if size else at_least):
        image = _reduced_image(record.path, file_version(record.path), least)
    else:
        image = _whole_image(record.path, file_version(record.path))
    if record.window:
        x1, y1, x2, y2 = record.window
        image = image[y1:y2, x1:x2]
    if size and image.shape[:2] != (size, size):
        image = np.asarray(Image.fromarray(image).resize((size, size), Image.Resampling.BILINEAR))
    return np.array(turn(image, record.view), order="C")


def sensor_of(record: Record, sensor: str) -> np.ndarray:
    """Return a one-channel sensor's image in its own units."""
    image = record.pixels[sensor] if record.pixels else load_sensor(record.sensors[sensor])
    return np.array(turn(image, record.view), dtype=np.float32, order="C")


@lru_cache(maxsize=1)
def _whole_image(path: Path, version: tuple[int, ...]) -> np.ndarray:
    """An image's windows come one after another, so it is decoded once for them all."""
    return load_rgb(path)


@lru_cache(maxsize=8)
def _reduced_image(path: Path, version: tuple[int, ...], at_least: int) -> np.ndarray:
    """A photo's views follow each other, and a batch's pictures follow its predictions."""
    return load_rgb(path, at_least=at_least)
