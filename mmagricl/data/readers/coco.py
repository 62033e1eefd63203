"""COCO: one JSON file with images, categories and annotations."""

import reprlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmagricl.data.readers.boxes import BoxSet, check_box_count
from mmagricl.data.readers.documents import flag, member, members, name, number, wrong
from mmagricl.data.readers.findings import Findings
from mmagricl.data.records import Box
from mmagricl.errors import InputError


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and "images" in document


def read_coco(path: Path, document: Any, split: str | None, data: BoxSet) -> None:
    images = _by_id(path, members(document, "images"), "image", "file_name", data.findings)
    categories = _by_id(path, members(document, "categories"), "category", "name", data.findings)
    names = {category_id: str(category.get("name")) for category_id, category in categories.items()}
    boxes: dict[str, list[Box]] = {image_id: [] for image_id in images}
    used = set()
    for position, entry in enumerate(members(document, "annotations"), 1):
        stated_id = entry.get("id") if isinstance(entry, dict) else None
        label = f"number {position}" if stated_id is None else reprlib.repr(stated_id)
        with data.findings.at(f"{path}, annotation {label}"):
            image_id = _reference(entry, "image", images)
            category_id = _reference(entry, "category", categories)
            boxes[image_id].append(_box(entry, names[category_id]))
            used.add(category_id)

    # Roboflow lists a parent of all classes as a category of its own.
    parents = {str(c.get("supercategory")) for c in categories.values() if c.get("supercategory") != c.get("name")}
    data.declared += [names[key] for key in names if key in used or names[key] not in parents]

    folders = _image_folders(path)
    for image_id, entry in images.items():
        with data.findings.at(f"{path}, image {image_id}"):
            check_box_count(len(boxes[image_id]))
            image_path = data.locator.require(name(entry.get("file_name"), "file_name"), *folders)
            image = data.image(image_path, split, entry.get("width"), entry.get("height"))
            group = name(entry["group"], "group") if entry.get("group") not in (None, "") else None
            data.add(replace(image, group=group), boxes[image_id], path)


def _by_id(path: Path, entries: list[Any], kind: str, name_field: str, findings: Findings) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for position, entry in enumerate(entries, 1):
        with findings.at(f"{path}, {kind} number {position}"):
            entry_id = _id(entry, "id")
            # An entry with a bad name is kept, or every annotation that refers to it would be a fault too.
            first = found.setdefault(entry_id, entry)
            entry_name = name(entry.get(name_field), name_field)
            if first is not entry:
                raise InputError(
                    f"id {entry_id} is given to both {first.get(name_field)} and {entry_name}. Renumber one."
                )
    return found


def _id(entry: Any, key: str) -> str:
    """Return an id as text, since tools write 1, 1.0 and "1" for the same one."""
    value = member(entry, key)
    return name(int(value) if isinstance(value, float) and value.is_integer() else value, key)


def _reference(entry: Any, kind: str, known: dict[str, Any]) -> str:
    target = _id(entry, f"{kind}_id")
    if target not in known:
        raise InputError(f"{kind} {target} is not in the file. Add it, or remove the annotation.")
    return target


def _box(entry: dict[str, Any], class_name: str) -> Box:
    bbox = members(entry, "bbox")
    if len(bbox) != 4:
        raise wrong("bbox", bbox, "[x, y, width, height]")
    x, y, width, height = (number(value, "a value of bbox") for value in bbox)
    ignored = any(flag(entry.get(key), key) for key in ("iscrowd", "ignore"))
    return Box(class_name, (x, y, x + width, y + height), ignored)


def _image_folders(path: Path) -> list[Path]:
    """Where images lie: from the file's folder, or as in "annotations/instances_val2017.json"."""
    part = path.stem.removeprefix("instances_")
    roots = [path.parent, *([path.parent.parent] if path.parent.name.lower() == "annotations" else [])]
    folders = [root / below for root in roots for below in ("", part, f"images/{part}", "images")]
    return [folder for folder in folders if folder.is_dir()]
