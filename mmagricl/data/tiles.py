"""Cutting a large image with small objects into overlapping windows."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mmagricl.data.records import Box, Record

OVERLAP = 0.2


def tile_side(records: Sequence[Record], grid: int) -> int:
    """Choose a tile's side in pixels for a network that sees `grid` cells across; 0 means whole images."""
    sides = np.array(
        [
            (max(box.xyxy[2] - box.xyxy[0], box.xyxy[3] - box.xyxy[1]), max(record.width, record.height))
            for record in records
            for box in record.boxes
            if not box.ignored
        ]
    )
    boxes, images = sides.T
    if np.median(boxes / images) * grid >= 1.5:
        return 0
    # The usual object covers two and a half cells, and nearly all objects fit into the overlap.
    side = max(np.median(boxes) * grid / 2.5, np.percentile(boxes, 90) / OVERLAP, 8 * grid)
    return round(side) if side < 0.75 * np.median(images) else 0


def windows(record: Record, side: int) -> list[tuple[int, int, int, int]]:
    return [
        (left, top, min(left + side, record.width), min(top + side, record.height))
        for top in _starts(record.height, side)
        for left in _starts(record.width, side)
    ]


def tiles(record: Record, side: int) -> list[Record]:
    """Return a record per window. A box of which a window shows under 60% is ignored there."""
    corners = np.array([box.xyxy for box in record.boxes]).reshape(-1, 4)
    areas = np.prod(corners[:, 2:] - corners[:, :2], axis=1)
    found = []
    for left, top, right, bottom in windows(record, side):
        cut = (corners - [left, top] * 2).clip(0, [right - left, bottom - top] * 2)
        shown = np.prod(cut[:, 2:] - cut[:, :2], axis=1) / areas
        boxes = tuple(
            Box(record.boxes[i].name, tuple(cut[i].tolist()), record.boxes[i].ignored or bool(shown[i] < 0.6))
            for i in np.flatnonzero(shown)
        )
        window = (left, top, right, bottom)
        found.append(replace(record, width=right - left, height=bottom - top, boxes=boxes, window=window))
    return found


def owns(window: tuple[int, int, int, int], record: Record, boxes: np.ndarray) -> np.ndarray:
    """Say which boxes, in the image's pixels, are centred where no neighbouring window sees them better."""
    start, end = np.array(window[:2]), np.array(window[2:])
    # A little under half the overlap, so that an object on the border is found twice and never missed.
    margin = 0.45 * OVERLAP * (end - start)
    low = np.where(start > 0, start + margin, -np.inf)
    high = np.where(end < (record.width, record.height), end - margin, np.inf)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    return ((centres >= low) & (centres <= high)).all(axis=1)


def _starts(length: int, side: int) -> list[int]:
    gaps = math.ceil(max(length - side, 0) / (side * (1 - OVERLAP)))
    return [round(gap * (length - side) / gaps) for gap in range(gaps + 1)] if gaps else [0]


def sample_tiles(records: Sequence[Record], side: int, most: int, seed: int) -> list[Record]:
    """Choose at most `most` tiles, image by image. Each class, and bare ground, takes turns to pick."""
    rng = np.random.default_rng(seed)
    pools: dict[str | None, list[tuple[int, int]]] = {}
    for image, record in enumerate(records):
        for place, tile in enumerate(tiles(record, side)):
            names: set[str | None] = {box.name for box in tile.boxes if not box.ignored}
            for name in sorted(names, key=str) or [None]:
                pools.setdefault(name, []).append((image, place))
    turns = sorted(
        # Bare ground gets a turn in every fourth round.
        (rank * (4 if name is None else 1), tile)
        for name, pool in pools.items()
        for rank, tile in zip(rng.permutation(len(pool)), pool, strict=True)
    )
    chosen = sorted(list(dict.fromkeys(tile for _, tile in turns))[:most])
    found = []
    for image, places in itertools.groupby(chosen, key=lambda tile: tile[0]):
        cut = tiles(records[image], side)
        found += [cut[place] for _, place in places]
    return found
