"""Drawn rosettes in RGB, depth and thermal, as a manifest for leaf counting.

Each sensor loses some leaves: RGB those in evening shadow, depth those that lie on the soil, and thermal
those as warm as the soil. No leaf is lost to all three.
"""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from types import MappingProxyType

import numpy as np
from PIL import Image, ImageDraw

from mmagricl.data.drawn.shapes import OVERSAMPLING, Colour, LeafShape, check_request, mottle, shaded, soil
from mmagricl.data.records import SPLITS
from mmagricl.errors import InputError
from mmagricl.files import write_text


@dataclass(frozen=True)
class Crop:
    name: str
    colour: Colour
    leaf: LeafShape
    counts: tuple[int, int]


@dataclass(frozen=True)
class TimeOfDay:
    """`light` scales RGB, `noise` is in grey levels, and `shadow` is the share of leaves that RGB loses."""

    name: str
    light: tuple[float, float, float]
    noise: float
    shadow: float
    soil_celsius: float


@dataclass(frozen=True)
class Leaf:
    """`stem` and `reach` are x + iy, in shares of the image's side."""

    stem: complex
    reach: complex
    in_shadow: bool
    on_soil: bool
    warm: bool


CROPS = (
    Crop("capsicum", (44, 140, 52), LeafShape(0.46, 0.55, 1.2), (4, 9)),
    Crop("cucumber", (122, 186, 62), LeafShape(0.72, 0.64, 1.4), (2, 6)),
    Crop("zucchini", (62, 150, 96), LeafShape(0.66, 0.68, 1.0, 5, 0.35), (3, 7)),
    Crop("cauliflower", (116, 170, 156), LeafShape(0.46, 0.72, 0.7), (3, 8)),
)
TIMES = (
    TimeOfDay("morning", (1.0, 1.0, 1.0), noise=3, shadow=0.0, soil_celsius=24),
    TimeOfDay("evening", (0.42, 0.36, 0.4), noise=7, shadow=0.35, soil_celsius=30),
)

_SOIL_MILLIMETRES = 1000
_SHARE_ON_SOIL = 0.25
_SHARE_WARM = 0.25
# Leaves take some of these directions at random, so a gap does not betray a lost leaf.
_DIRECTIONS = 10


def draw_rosettes(
    out: Path,
    *,
    images: Mapping[str, int] = MappingProxyType({"train": 60, "val": 15, "test": 25}),
    size: int = 96,
    seed: int = 0,
) -> Path:
    """Write manifest.csv with its images, and return their folder.

    `images` gives the number in each split for each crop and time of day. Depth is a 16-bit PNG in
    millimetres, with 0 for holes; thermal is a float32 TIFF in degrees Celsius, with NaN for dead pixels.
    """
    check_request(images, seed)
    if size < 16:
        raise InputError(f"size is {size}, but a rosette needs 16 pixels or more.")
    for sensor in ("rgb", "depth", "thermal"):
        (out / sensor).mkdir(parents=True, exist_ok=True)
    manifest = io.StringIO()
    writer = csv.writer(manifest, lineterminator="\n")
    writer.writerow(["rgb", "depth", "thermal", "count", "crop", "time", "group", "split"])
    for crop, time, split in product(CROPS, TIMES, images):
        rng = np.random.default_rng([seed, CROPS.index(crop), TIMES.index(time), SPLITS.index(split)])
        for number in range(images[split]):
            plant = f"synthetic_{crop.name}_{time.name}_{split}_{number:04d}"
            leaves = _grow(rng, crop, time)
            pictures = {
                f"rgb/{plant}.png": _rgb(rng, leaves, crop, time, size),
                f"depth/{plant}.png": _depth(rng, leaves, crop, size),
                f"thermal/{plant}.tif": _thermal(rng, leaves, crop, time, size),
            }
            for name, pixels in pictures.items():
                Image.fromarray(pixels).save(out / name, compress_level=1)
            writer.writerow([*pictures, len(leaves), crop.name, time.name, plant, split])
    write_text(out / "manifest.csv", manifest.getvalue())
    return out


def _grow(rng: np.random.Generator, crop: Crop, time: TimeOfDay) -> list[Leaf]:
    """Give the leaves from the lowest up. Upper ones are shorter, so none covers another's tip."""
    count = rng.integers(crop.counts[0], crop.counts[1] + 1)
    stem = complex(*rng.uniform(0.47, 0.53, 2))
    turns = (rng.permutation(_DIRECTIONS)[:count] + rng.uniform(-0.12, 0.12, count)) / _DIRECTIONS
    reaches = np.sort(rng.uniform(0.34, 0.47, count))[::-1] * np.exp(2j * np.pi * (turns + rng.random()))
    lost = rng.random((count, 3)) < (time.shadow, _SHARE_ON_SOIL, _SHARE_WARM)
    lost[lost.all(axis=1), 2] = False
    return [Leaf(stem, reach, *flags) for reach, flags in zip(reaches.tolist(), lost.tolist(), strict=True)]


def _rgb(rng: np.random.Generator, leaves: Sequence[Leaf], crop: Crop, time: TimeOfDay, size: int) -> np.ndarray:
    side = size * OVERSAMPLING
    picture = soil(rng, (side, side))
    canvas = ImageDraw.Draw(picture)
    for leaf in leaves:
        if not leaf.in_shadow:
            colour = shaded(crop.colour, rng.uniform(0.8, 1.15))
            crop.leaf.paint(canvas, side * leaf.stem, side * leaf.reach, colour)
    pixels = np.asarray(picture.reduce(OVERSAMPLING)) * np.array(time.light)
    return rng.normal(pixels, time.noise).clip(0, 255).astype(np.uint8)


def _depth(rng: np.random.Generator, leaves: Sequence[Leaf], crop: Crop, size: int) -> np.ndarray:
    raised = np.sort(rng.choice(np.arange(50, 195, 16), len(leaves), replace=False))
    heights = _leaf_map(leaves, np.where([leaf.on_soil for leaf in leaves], 3, raised), crop, size)
    ground = _SOIL_MILLIMETRES + 22 * _blotches(rng, size, size // 10) * (heights < raised.min())
    depth = rng.normal(ground - heights, 4)
    depth[_blotches(rng, size, max(2, size // 32)) > 0.96] = 0
    return depth.round().astype(np.uint16)


def _thermal(rng: np.random.Generator, leaves: Sequence[Leaf], crop: Crop, time: TimeOfDay, size: int) -> np.ndarray:
    cooling = np.where([leaf.warm for leaf in leaves], 0.1, rng.uniform(3, 7, len(leaves)))
    ground = time.soil_celsius + rng.uniform(-1.5, 1.5) + 1.2 * _blotches(rng, size, size // 6)
    celsius = rng.normal(ground - _leaf_map(leaves, cooling, crop, size), 0.3)
    celsius[rng.random(celsius.shape) < 0.002] = np.nan
    return celsius.astype(np.float32)


def _leaf_map(leaves: Sequence[Leaf], values: np.ndarray, crop: Crop, size: int) -> np.ndarray:
    """Fill each leaf with its value, the greater over the lesser, on a ground of 0."""
    side = size * OVERSAMPLING
    picture = Image.new("F", (side, side))
    canvas = ImageDraw.Draw(picture)
    for index in values.argsort(kind="stable").tolist():
        outline = crop.leaf.outline(side * leaves[index].stem, side * leaves[index].reach)
        canvas.polygon(outline, fill=float(values[index]))
    return np.asarray(picture.reduce(OVERSAMPLING))


def _blotches(rng: np.random.Generator, size: int, grain: int) -> np.ndarray:
    """Make smooth noise between -1 and 1."""
    return np.asarray(mottle(rng, (size, size), grain)) / 127.5 - 1
