"""A folder of COCO, LabelMe or VOC files, whose own names or subfolders may give the splits."""

import re
from pathlib import Path

from mmagricl.data.images import IMAGE_SUFFIXES
from mmagricl.data.names import SPLIT_NAMES
from mmagricl.data.paths import walk
from mmagricl.data.readers.boxes import BoxSet
from mmagricl.data.readers.coco import is_coco, read_coco
from mmagricl.data.readers.documents import read_json, read_xml
from mmagricl.data.readers.labelme import is_labelme, read_labelme
from mmagricl.data.readers.voc import listed_splits, read_voc
from mmagricl.errors import InputError

_COCO_PART = re.compile(rf"(?:instances_)?({'|'.join(SPLIT_NAMES)})(?:\d{{4}})?\.json")
_ROBOFLOW = "_annotations.coco.json"


def read_folder(folder: Path, data: BoxSet) -> None:
    if _read_coco_parts(folder, data):
        return
    files = list(walk(folder, {".json", ".xml", *IMAGE_SUFFIXES}))
    label_files = [path for path in files if path.suffix.lower() not in IMAGE_SUFFIXES]
    label_files = [path for path in label_files if path.name == _ROBOFLOW] or label_files
    splits = listed_splits(folder, label_files, data) or {
        path: split for path in label_files if (split := _folder_split(path, folder))
    }
    for path in label_files:
        if splits and path not in splits:
            data.findings.note("label file(s) left out, being in no split", path)
            continue
        with data.findings.at(path):
            if not read_label_file(path, splits.get(path), data):
                data.findings.note("file(s) skipped, being neither COCO, LabelMe nor VOC", path)

    labelled = {record.path for record in data.records}
    image_folders = {path.parent for path in labelled}
    for path in files:
        if path.suffix.lower() in IMAGE_SUFFIXES and path not in labelled and path.parent in image_folders:
            data.findings.note("image(s) left out, having no labels", path)


def read_label_file(path: Path, split: str | None, data: BoxSet) -> bool:
    """Read a JSON or XML file by what it holds, and say whether that was a known format."""
    if path.suffix.lower() == ".xml":
        root = read_xml(path)
        if root.tag.rpartition("}")[2] != "annotation":
            return False
        read_voc(path, root, split, data)
        return True
    document = read_json(path)
    if is_labelme(document):
        read_labelme(path, document, split, data)
    elif is_coco(document):
        read_coco(path, document, split, data)
    else:
        return False
    return True


def _folder_split(path: Path, folder: Path) -> str | None:
    between = path.parts[len(folder.parts) : -1]
    return next((SPLIT_NAMES[part.lower()] for part in between if part.lower() in SPLIT_NAMES), None)


def _read_coco_parts(folder: Path, data: BoxSet) -> bool:
    """Read train.json and its fellows, and say whether there were any."""
    places = filter(None, (folder, data.locator.find("annotations/.", folder)))
    parts = {
        path: match[1]
        for place in places
        if place.is_dir()
        for path in sorted(place.iterdir(), key=str)
        if (match := _COCO_PART.fullmatch(path.name.lower()))
    }
    found = False
    for path, part in sorted(parts.items(), key=lambda item: list(SPLIT_NAMES).index(item[1])):
        if part == "trainval" and "train" in parts.values():
            data.findings.note("file(s) left out, since train has a file of its own", path)
            continue
        with data.findings.at(path):
            document = read_json(path)
            if is_labelme(document):  # the labels of an image that happens to be called "test"
                continue
            found = True
            if not is_coco(document):
                raise InputError('is not a COCO file, which has "images". Export it again, or rename it.')
            read_coco(path, document, SPLIT_NAMES[part], data)
    if "trainval" in parts.values() and "train" not in parts.values():
        in_val = {record.path for record in data.records if record.split == "val"}
        data.records = [r for r in data.records if r.split != "train" or r.path not in in_val]
    return found or bool(data.findings.faults)
