"""YOLO: a data.yaml that names classes and image folders, and a text file of fractions for each image."""

from pathlib import Path
from typing import Any

from mmagricl.data.images import find_images
from mmagricl.data.readers.boxes import BoxSet, check_box_count, extent
from mmagricl.data.readers.documents import member, name, number, read_text, read_yaml, wrong
from mmagricl.data.records import SPLITS, Box, Record
from mmagricl.errors import InputError

_NOTHING: tuple[object, ...] = ("", "~", "null", "Null", "NULL", [])
_OVERHANG = 0.5  # a fraction further than this outside 0 to 1 is taken for a pixel


def read_yolo(path: Path, data: BoxSet) -> None:
    config = read_yaml(path)
    names = _class_names(config)
    data.declared.extend(names.values())
    root = data.locator.find(name(config.get("path") or ".", "path"), path.parent)
    if root is None:
        data.findings.note("path that leads nowhere, so the file's own folder is used", config["path"])
        root = path.parent
    parts = {}
    for split in SPLITS:
        entries = config.get(split, config.get("valid", "") if split == "val" else "")
        with data.findings.at(f"{path}, {split}"):
            parts[split] = [] if entries in _NOTHING else _images(entries, [root, path.parent], data)
    for earlier, later in (("train", "val"), ("train", "test"), ("val", "test")):
        if parts.get(later) and set(parts[later]) == set(parts.get(earlier, ())):
            data.findings.note(f"split(s) read as {earlier} only, having the same images", later)
            del parts[later]

    any_labels = False
    for split, images in parts.items():
        for image_path in images:
            with data.findings.at(image_path):
                image = data.image(image_path, split)
                label_file = data.locator.find(f"{image_path.stem}.txt", *_label_folders(image_path.parent))
                if label_file is None:
                    data.findings.note("missing label file(s), read as having no objects", image_path)
                any_labels |= label_file is not None
                boxes = _boxes(label_file, image, names, "kpt_shape" in config, data) if label_file else []
                data.add(image, boxes, path)
    if data.records and not any_labels:
        raise InputError('no image has a label file. Put them in a folder "labels" beside "images".')


def _class_names(config: Any) -> dict[int, str]:
    names = member(config, "names")
    if isinstance(names, list):
        names = dict(enumerate(names))
    if not isinstance(names, dict) or not names:
        raise wrong("names", names, "a list of classes, or a mapping from numbers to classes")
    if config.get("nc") and number(config["nc"], "nc") != len(names):
        raise wrong("nc", config["nc"], f"{len(names)}, the number of names")
    return {_class_number(key): name(value, f"the name of class {key}") for key, value in names.items()}


def _class_number(text: Any) -> int:
    value = number(text, "the class")
    if not value.is_integer():
        raise wrong("the class", text, "a whole number")
    return int(value)


def _images(entries: Any, roots: list[Path], data: BoxSet) -> list[Path]:
    images: list[Path] = []
    for entry in entries if isinstance(entries, list) else [entries]:
        written = name(entry, "the path")
        # Roboflow writes "../train/images" for a folder that lies beside the file.
        found = data.locator.find(written, *roots) or data.locator.require(written.removeprefix("../"), *roots)
        if found.suffix.lower() != ".txt":
            images += find_images([found])
            continue
        for line, text in enumerate(read_text(found).split("\n"), 1):
            if text.strip():
                with data.findings.at(f"{found}, line {line}"):
                    images.append(data.locator.require(text, found.parent, *roots))
    return list(dict.fromkeys(images))


def _label_folders(images: Path) -> list[Path]:
    """The path with its last "images" changed to "labels", then the images' own folder."""
    for folder in (images, *images.parents):
        if folder.name.lower() == "images":
            return [folder.with_name("labels") / images.relative_to(folder), images]
    return [images]


def _boxes(path: Path, image: Record, names: dict[int, str], keypoints: bool, data: BoxSet) -> list[Box]:
    rows = [(line, text.split()) for line, text in enumerate(read_text(path).split("\n"), 1) if text.strip()]
    check_box_count(len(rows))
    boxes = []
    for line, cells in rows:
        with data.findings.at(f"{path}, line {line}"):
            class_number = _class_number(cells[0])
            if class_number not in names:
                raise InputError(
                    f"class {class_number} is not among the names, {min(names)} to {max(names)}. "
                    "Add its name, or correct the row."
                )
            x1, y1, x2, y2 = _fractions(cells[1:5] if keypoints else cells[1:])
            xyxy = x1 * image.width, y1 * image.height, x2 * image.width, y2 * image.height
            boxes.append(Box(names[class_number], xyxy))
    return boxes


def _fractions(cells: list[str]) -> tuple[float, float, float, float]:
    values = [number(cell, "a coordinate") for cell in cells]
    if len(values) < 4 or len(values) % 2:
        raise InputError(
            f"{len(values)} values follow the class, but a box has 4 and a polygon has pairs. Correct them."
        )
    if any(not -_OVERHANG <= value <= 1 + _OVERHANG for value in values):
        raise InputError(
            f"{max(values, key=abs):g} looks like pixels, but coordinates are fractions from 0 to 1. "
            "Divide them by the image's width and height."
        )
    if len(values) > 4:
        return extent(values[::2], values[1::2])
    x, y, width, height = values
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2
