"""A manifest's `instances`: where each leaf is."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from mmagricl.data.images import IMAGE_SUFFIXES, load_instances
from mmagricl.data.pixels import file_version, turn
from mmagricl.data.records import Record
from mmagricl.errors import InputError


def leaf_maps(record: Record, size: int) -> np.ndarray | None:
    """Return (size, size, leaves): the share of each cell that a leaf covers. None if the record has no file."""
    if record.instances is None:
        return None
    return turn(_read(record.instances, file_version(record.instances), size), record.view)


@lru_cache(maxsize=4096)
def _read(path: Path, version: tuple[int, ...], size: int) -> np.ndarray:
    try:
        leaves = _from_mask(path, size) if path.suffix.lower() in IMAGE_SUFFIXES else _from_rows(path, size)
    except (OSError, ValueError, IndexError) as error:
        raise InputError(
            f"{path} cannot be read as instances ({error}). Give an image with a colour per leaf on black, "
            "or YOLO rows; or empty its cell in the manifest."
        ) from error
    return np.stack(leaves, -1).astype(np.float32) if leaves else np.zeros((size, size, 0), np.float32)


def _from_mask(path: Path, size: int) -> list[np.ndarray]:
    ids = load_instances(path)
    leaves = np.unique(ids[ids != 0])
    if len(leaves) > 255:
        raise ValueError("it has over 255 colours")
    return [cv2.resize((ids == leaf).astype(np.float32), (size, size), interpolation=cv2.INTER_AREA) for leaf in leaves]


def _from_rows(path: Path, size: int) -> list[np.ndarray]:
    """A box, or a polygon's box, becomes a Gaussian whose deviation is a quarter of each side."""
    middles, leaves = (np.arange(size) + 0.5) / size, []
    for line in filter(str.strip, path.read_text(encoding="utf-8-sig").splitlines()):
        points = np.array(line.split()[1:], float).reshape(-1, 2)
        if not ((points >= -0.05) & (points <= 1.05)).all():
            raise ValueError(f"'{line[:60]}' is not in fractions of the image")
        centre, sides = points if len(points) == 2 else ((points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0))
        across, down = ((middles - centre[:, None]) / np.maximum(sides / 4, 0.5 / size)[:, None]) ** 2
        leaves.append(np.exp(-0.5 * (down[:, None] + across)))
    return leaves
