"""The leaves and the soil that every drawn picture is made of."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from mmagricl.data.records import SPLITS
from mmagricl.errors import InputError

Colour = tuple[int, int, int]
Point = tuple[float, float]

# Pillow does not smooth edges, so shapes are drawn this many times too large and then reduced.
OVERSAMPLING = 2

_ALONG = (1 - np.cos(np.linspace(0, np.pi, 32))) / 2


@dataclass(frozen=True)
class LeafShape:
    """`width` and `widest_at` are shares of the length; `point` runs from 0.5 (round) to 1.5 (sharp)."""

    width: float
    widest_at: float = 0.6
    point: float = 0.8
    teeth: int = 0
    tooth_depth: float = 0.3

    def outline(self, stem: complex, reach: complex) -> list[Point]:
        """Trace a leaf that runs from `stem` to `stem + reach`, points being x + iy."""
        swell = np.sin(np.pi * _ALONG ** (np.log(0.5) / np.log(self.widest_at))).clip(0) ** self.point
        notches = 1 - self.tooth_depth * np.sin(np.pi * self.teeth * _ALONG) ** 2
        side = _ALONG + 0.5j * self.width * swell * notches
        points = stem + reach * np.concatenate([side, side[::-1].conj()])
        return list(zip(points.real.tolist(), points.imag.tolist(), strict=True))

    def paint(self, canvas: ImageDraw.ImageDraw, stem: complex, reach: complex, colour: Colour) -> None:
        """Paint the leaf with a darker rim and a paler midrib."""
        canvas.polygon(self.outline(stem, reach), fill=colour, outline=shaded(colour, 0.55))
        end = stem + 0.8 * reach
        canvas.line([(stem.real, stem.imag), (end.real, end.imag)], fill=shaded(colour, 1.25))


def shaded(colour: Colour, gain: float) -> Colour:
    red, green, blue = (min(255, round(channel * gain)) for channel in colour)
    return red, green, blue


def mottle(rng: np.random.Generator, size: tuple[int, int], grain: int) -> Image.Image:
    """Make grey noise whose blotches are about `grain` pixels wide."""
    width, height = size
    cells = rng.integers(0, 256, (height // grain + 2, width // grain + 2), np.uint8)
    return Image.fromarray(cells).resize(size, Image.Resampling.BICUBIC)


def soil(rng: np.random.Generator, size: tuple[int, int]) -> Image.Image:
    texture = Image.blend(mottle(rng, size, 40), mottle(rng, size, 7), 0.45)
    texture = Image.blend(texture, mottle(rng, size, 2), 0.35)
    gain = rng.uniform(0.85, 1.15)
    return ImageOps.colorize(texture, shaded((48, 34, 24), gain), shaded((150, 118, 88), gain))


def check_request(images: Mapping[str, int], seed: int) -> None:
    for split, number in images.items():
        if split not in SPLITS or number < 0:
            raise InputError(
                f"Cannot draw {number} {split!r} images. Give counts of 0 or more for {', '.join(SPLITS)}."
            )
    if seed < 0:
        raise InputError(f"The seed is {seed}, but must be 0 or more.")
