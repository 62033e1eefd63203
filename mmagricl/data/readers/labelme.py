"""LabelMe: a JSON file of shapes for each image."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from mmagricl.data.readers.boxes import BoxSet, check_box_count, extent
from mmagricl.data.readers.documents import member, members, name, wrong
from mmagricl.data.records import Box

_AREAS = ("polygon", "rectangle", "circle", "mask", "oriented_rectangle", "rotation")
_WITHOUT_AREA = ("point", "points", "line", "linestrip")


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and ("shapes" in document or "imagePath" in document)


def read_labelme(path: Path, document: Any, split: str | None, data: BoxSet) -> None:
    shapes = members(document, "shapes")
    check_box_count(len(shapes))
    boxes = []
    for position, shape in enumerate(shapes, 1):
        with data.findings.at(f"{path}, shape {position}"):
            label = name(member(shape, "label"), "label")
            kind = shape.get("shape_type") or "polygon"
            if kind in _WITHOUT_AREA:
                data.findings.note(f"{kind.removesuffix('s')}(s) skipped, having no area", path)
            else:
                boxes.append(Box(label, _corners(kind, members(shape, "points")), shape.get("difficult") is True))

    written = name(document.get("imagePath") or path.stem, "imagePath")
    image_path = data.locator.find(written, path.parent)
    if image_path is None:
        image_path = data.locator.image_of(path, written)
        data.findings.note("image(s) found by file name, since imagePath leads nowhere", path)
    data.add(data.image(image_path, split, document.get("imageWidth"), document.get("imageHeight")), boxes, path)


def _corners(kind: Any, points: list[Any]) -> tuple[float, float, float, float]:
    if kind not in _AREAS:
        raise wrong("shape_type", kind, f"one of {', '.join(_AREAS + _WITHOUT_AREA)}")
    try:
        array = np.array(points, dtype=float)
    except (TypeError, ValueError, OverflowError):
        array = np.empty(0)
    if array.shape[1:] != (2,) or not np.isfinite(array).all():
        raise wrong("points", points, "pairs of numbers")
    xs, ys = array.T.tolist()
    if kind != "circle":
        return extent(xs, ys)
    if len(points) != 2:
        raise wrong("points", points, "a circle's centre and a point on its rim")
    radius = math.hypot(xs[1] - xs[0], ys[1] - ys[0])
    return xs[0] - radius, ys[0] - radius, xs[0] + radius, ys[0] + radius
