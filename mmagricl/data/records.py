"""The record type that every reader gives, and what a model says about one record."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

Job = Literal["detection", "counting"]
SPLITS = ("train", "val", "test")


@dataclass(frozen=True, slots=True)
class Box:
    """One object, in pixels of the upright image, counted from 0, with x2 and y2 exclusive.

    An `ignored` box (a crowd, a difficult object) is neither learned nor scored.
    """

    name: str
    xyxy: tuple[float, float, float, float]
    ignored: bool = False


@dataclass(frozen=True, slots=True)
class Record:
    """One image, with its boxes or its count.

    `sensors` holds the images other than RGB; a sensor that the sample lacks has no key.
    `columns` holds a manifest's other cells, by lower-case heading.

    Readers leave the last four fields alone. `pixels` holds images, by sensor, that stand in for the files.
    A `window` of the image is cut out and then turned to one of eight `view`s; the size and the boxes
    describe the result. `absent` sensors count as missing.
    """

    path: Path
    width: int
    height: int
    split: str | None = None
    group: str | None = None
    boxes: tuple[Box, ...] = ()
    count: int | None = None
    sensors: Mapping[str, Path] = field(default_factory=dict)
    instances: Path | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    pixels: Mapping[str, np.ndarray] = field(default_factory=dict, compare=False)
    window: tuple[int, int, int, int] | None = None
    view: int = 0
    absent: tuple[str, ...] = ()


@dataclass(frozen=True)
class Collection:
    """A checked data set. `classes` is sorted; `notices` says what was repaired or skipped."""

    source: Path
    job: Job
    records: tuple[Record, ...]
    classes: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one image: (n, 4) boxes with scores and class names, or a count.

    `domain` is the one that a counter took the image for.
    `novelty` is the distance from everything learned; `unfamiliar` says that it is past the model's limit.
    """

    boxes: np.ndarray = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    scores: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    names: tuple[str, ...] = ()
    count: float | None = None
    domain: str | None = None
    interval: tuple[float, float] | None = None
    novelty: float | None = None
    unfamiliar: bool = False
