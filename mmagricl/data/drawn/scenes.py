"""Drawn plants on soil, as a COCO data set for detection."""

import colorsys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from mmagricl.data.drawn.shapes import OVERSAMPLING, Colour, LeafShape, check_request, shaded, soil
from mmagricl.data.records import SPLITS
from mmagricl.errors import InputError
from mmagricl.files import write_json

_TRIES = 60


@dataclass(frozen=True)
class Species:
    """A whorl of leaves or petals around a heart, whose radius is a share of the plant's."""

    name: str
    colour: Colour
    leaves: int
    leaf: LeafShape
    heart_colour: Colour = (40, 70, 30)
    heart: float = 0.06
    untidiness: float = 0.1


_NAMED = (
    Species("clover", (52, 160, 66), 3, LeafShape(0.85, 0.68, 0.6)),
    Species("daisy", (236, 236, 228), 14, LeafShape(0.26, 0.65, 0.6), (245, 195, 30), 0.27),
    Species("poppy", (214, 38, 36), 4, LeafShape(1.15, 0.72, 0.55), (24, 18, 26), 0.22),
    Species("thistle", (96, 178, 168), 6, LeafShape(0.5, 0.45, 1.0, 5, 0.65), (170, 70, 190), 0.2),
    Species("grass", (178, 214, 66), 11, LeafShape(0.12, 0.3, 1.0), untidiness=0.35),
    Species("violet", (132, 66, 204), 5, LeafShape(0.62, 0.66, 0.7), (250, 240, 170), 0.12),
    Species("marigold", (248, 146, 20), 18, LeafShape(0.42, 0.8, 0.5), (130, 56, 10), 0.36),
    Species("cornflower", (52, 116, 238), 8, LeafShape(0.36, 0.85, 1.4), (24, 28, 96), 0.18),
)


def draw_scenes(
    out: Path,
    *,
    classes: int = 4,
    images: Mapping[str, int] = MappingProxyType({"train": 96, "val": 24, "test": 40}),
    size: tuple[int, int] = (224, 224),
    objects: tuple[int, int] = (2, 5),
    object_size: tuple[int, int] = (36, 80),
    seed: int = 0,
) -> Path:
    """Write a COCO file with its JPEG images for each split, and return their folder.

    `size` is width and height. `objects` (in each image) and `object_size` (a box's longer side, in pixels)
    are inclusive ranges. Boxes are tight, and never overlap.
    """
    check_request(images, seed)
    if classes < 1 or not 0 <= objects[0] <= objects[1]:
        raise InputError(f"Cannot draw {objects[0]} to {objects[1]} plants an image, of {classes} classes.")
    if not 4 <= object_size[0] <= min(object_size[1], *size):
        raise InputError(f"object_size is {object_size}, but must rise from 4 pixels and fit in {size}.")
    species = [_species(number) for number in range(classes)]
    categories = {kind.name: number for number, kind in enumerate(species, 1)}
    for split, number in images.items():
        (out / split).mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng([seed, SPLITS.index(split)])
        deck = _dealt(rng, species)
        entries: list[dict[str, Any]] = []
        annotations: list[dict[str, Any]] = []
        for image_id in range(1, number + 1):
            picture, boxes = _scene(rng, deck, size, objects, object_size)
            file_name = f"{split}/{image_id:05d}.jpg"
            picture.save(out / file_name, quality=92, subsampling=0)
            entries.append({"id": image_id, "file_name": file_name, "width": size[0], "height": size[1]})
            for name, xywh in boxes:
                ids = {"id": len(annotations) + 1, "image_id": image_id, "category_id": categories[name]}
                annotations.append({**ids, "bbox": xywh, "area": xywh[2] * xywh[3], "iscrowd": 0})
        content = {
            "info": {"description": f"Synthetic plants drawn by mmagricl, seed {seed}"},
            "categories": [{"id": number, "name": name} for name, number in categories.items()],
            "images": entries,
            "annotations": annotations,
        }
        write_json(out / f"{split}.json", content)
    return out


def _species(number: int) -> Species:
    """Give a named species, or past those an invented one. Its look does not depend on the seed."""
    if number < len(_NAMED):
        return _NAMED[number]
    rng = np.random.default_rng(number)

    def colour(hue: float) -> Colour:
        red, green, blue = colorsys.hsv_to_rgb(hue % 1, rng.uniform(0.5, 0.9), rng.uniform(180, 250))
        return round(red), round(green), round(blue)

    leaves = 3 + number % 7
    leaf = LeafShape(
        width=rng.uniform(1.4, 3.2) / leaves,
        widest_at=rng.uniform(0.4, 0.8),
        point=rng.uniform(0.5, 1.3),
        teeth=number % 3 * 2,
        tooth_depth=0.45,
    )
    # Steps of the golden ratio keep the hues of any number of species apart.
    petals, heart = colour(number * 0.618), colour(rng.random())
    return Species(f"plant_{number + 1:03d}", petals, leaves, leaf, heart, rng.uniform(0.12, 0.35))


def _dealt(rng: np.random.Generator, species: Sequence[Species]) -> Iterator[Species]:
    """Deal shuffled rounds of all species, so that each is as common, and neighbours in the deal differ."""
    last = None
    while True:
        order = rng.permutation(len(species)).tolist()
        if order[0] == last:
            order.reverse()
        last = order[-1]
        yield from (species[index] for index in order)


def _scene(
    rng: np.random.Generator,
    deck: Iterator[Species],
    size: tuple[int, int],
    objects: tuple[int, int],
    object_size: tuple[int, int],
) -> tuple[Image.Image, list[tuple[str, list[int]]]]:
    picture = soil(rng, size)
    occupied = np.zeros(size[::-1], bool)
    boxes: list[tuple[str, list[int]]] = []
    smallest, largest = object_size[0], min(object_size[1], *size)
    sides = rng.integers(smallest, largest + 1, rng.integers(objects[0], objects[1] + 1))
    # Large plants go first, while there is room for them.
    for wanted in sorted(sides.tolist(), reverse=True):
        spot = _free_square(rng, occupied, wanted, smallest)
        if spot is None:
            continue
        x, y, side = spot
        kind = next(deck)
        plant = _plant(rng, kind, side)
        picture.paste(plant, (x, y), plant)
        occupied[y : y + plant.height, x : x + plant.width] = True
        boxes.append((kind.name, [x, y, *plant.size]))
    if len(boxes) < objects[0]:
        raise InputError(
            f"Only {len(boxes)} of {objects[0]} plants found room in {size[0]} by {size[1]} pixels. "
            "Draw fewer or smaller plants, or larger images."
        )
    return picture, boxes


def _free_square(
    rng: np.random.Generator, occupied: np.ndarray, wanted: int, smallest: int
) -> tuple[int, int, int] | None:
    """Find x, y and side of an empty square, settling for ever smaller ones."""
    height, width = occupied.shape
    for attempt, (across, down) in enumerate(rng.random((2 * _TRIES, 2)).tolist()):
        side = max(smallest, wanted - (wanted - smallest) * attempt // _TRIES)
        x, y = int(across * (width - side + 1)), int(down * (height - side + 1))
        if not occupied[y : y + side, x : x + side].any():
            return x, y, side
    return None


def _plant(rng: np.random.Generator, kind: Species, side: int) -> Image.Image:
    """Draw a plant on a clear ground that it touches on all four sides, the longer being `side`."""
    radius = max(side * OVERSAMPLING // 2, 24)
    middle = round(1.2 * radius)
    sprite = Image.new("RGBA", (2 * middle, 2 * middle))
    canvas = ImageDraw.Draw(sprite)
    turns = (rng.permutation(kind.leaves) + kind.untidiness * rng.normal(size=kind.leaves)) / kind.leaves
    lengths = radius * (1 - kind.untidiness * rng.random(kind.leaves))
    gains = rng.uniform(0.88, 1.05) * rng.uniform(0.92, 1.08, kind.leaves)
    for reach, gain in zip(lengths * np.exp(2j * np.pi * (turns + rng.random())), gains.tolist(), strict=True):
        kind.leaf.paint(canvas, complex(middle, middle), reach, shaded(kind.colour, gain))
    canvas.circle((middle, middle), kind.heart * radius, fill=kind.heart_colour)

    sprite = sprite.crop(sprite.getbbox())
    # A squeeze stands for a slanted view, and keeps the boxes from all being square.
    extent = np.array(sprite.size) * rng.uniform(0.75, 1, 2)
    width, height = np.maximum(1, np.rint(side * extent / extent.max())).astype(int).tolist()
    return sprite.resize((width, height), Image.Resampling.BILINEAR)
