"""A manifest's `instances`: where each leaf is."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mmagricl.data.images import IMAGE_SUFFIXES, load_instances
from mmagricl.data.pixels import file_version, turn
from mmagricl.data.records import Record
from mmagricl.errors import InputError

_LEAST_CANVAS = 384


class Leaves(NamedTuple):
    """`maps` is (size, size, leaves). If the leaves are `outlined`, it holds the share of each cell that a leaf
    covers. If they are only boxed, it holds a Gaussian for each, whose deviation is a quarter of each side.
    """

    maps: np.ndarray
    outlined: bool


def leaves_of(record: Record, size: int) -> Leaves | None:
    """Return the leaves in the record's view, or None if it has no file."""
    if record.instances is None:
        return None
    maps, outlined = _read(record.instances, file_version(record.instances), size)
    return Leaves(turn(maps, record.view), outlined)


def counted_leaves(record: Record, size: int) -> Leaves | None:
    """Return the leaves if they are all that the record counts, so that the rest of the image is ground."""
    leaves = leaves_of(record, size)
    return leaves if leaves and leaves.maps.shape[2] == record.count else None


@lru_cache(maxsize=4096)
def _read(path: Path, version: tuple[int, ...], size: int) -> Leaves:
    try:
        return _from_mask(path, size) if path.suffix.lower() in IMAGE_SUFFIXES else _from_rows(path, size)
    except (OSError, ValueError, IndexError) as error:
        raise InputError(
            f"{path} cannot be read as instances ({error}). Give an image with a colour per leaf on black, "
            "or YOLO rows; or empty its cell in the manifest."
        ) from error


def _from_mask(path: Path, size: int) -> Leaves:
    ids = load_instances(path)
    leaves = np.unique(ids[ids != 0])
    if len(leaves) > 255:
        raise ValueError("it has over 255 colours")
    return _outlined((ids == leaf for leaf in leaves), size)


def _from_rows(path: Path, size: int) -> Leaves:
    rows = []
    for line in filter(str.strip, path.read_text(encoding="utf-8-sig").splitlines()):
        points = np.array(line.split()[1:], float).reshape(-1, 2)
        if len(points) < 2 or not ((points >= -0.05) & (points <= 1.05)).all():
            raise ValueError(f"'{line[:60]}' is not a box or a polygon in fractions of the image")
        rows.append(points)
    if rows and all(len(points) == 2 for points in rows):
        return Leaves(np.stack([_gaussian(centre, sides, size) for centre, sides in rows], -1), outlined=False)
    side = size * -(-_LEAST_CANVAS // size)
    return _outlined((_filled(points, side) for points in rows), size)


def _outlined(masks: Iterable[np.ndarray], size: int) -> Leaves:
    maps = [cv2.resize(mask.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA) for mask in masks]
    return Leaves(np.stack(maps, -1) if maps else np.zeros((size, size, 0), np.float32), outlined=True)


def _filled(points: np.ndarray, side: int) -> np.ndarray:
    """Draw a polygon, or a box that stands among polygons. Even the thinnest leaves a pixel."""
    if len(points) == 2:
        points = points[0] + points[1] * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    corners = (points * side).clip(0, side - 1).astype(np.int32)
    return cv2.fillPoly(np.zeros((side, side), np.uint8), [corners], (1,))


def _gaussian(centre: np.ndarray, sides: np.ndarray, size: int) -> np.ndarray:
    middles = (np.arange(size) + 0.5) / size
    across, down = ((middles - centre[:, None]) / np.maximum(sides / 4, 0.5 / size)[:, None]) ** 2
    return np.exp(-0.5 * (down[:, None] + across)).astype(np.float32)
