"""Turn the Open Plant Phenotyping Database into COCO files, split by grow box.

Reads DATA/images_full/<EPPO>/T01_Box048_<time>.jpg, each beside its .json, and saves the split as split.json.
"""

import argparse
import random
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmagricl.data.paths import absolute, walk
from mmagricl.data.readers.boxes import BoxSet, check_box_count
from mmagricl.data.readers.documents import member, members, number, read_json
from mmagricl.data.records import SPLITS, Box, Collection
from mmagricl.data.writers import converter_parser, run_converter
from mmagricl.errors import InputError
from mmagricl.files import write_json

SKIPPED_BY_THE_PAPER = "SONAS"


def convert(arguments: argparse.Namespace) -> Collection:
    data = BoxSet()
    download = absolute(arguments.download)
    root = data.locator.find("images_full", download / "DATA", download) or download
    label_files = [path for path in walk(root, {".json"}) if path.parent.parent == root]
    if not label_files:
        raise InputError(f"{download}: has no DATA/images_full/<EPPO>/*.json. Give the unpacked download.")
    species = {path.parent.name for path in label_files}
    if arguments.classes == 46:
        species.discard(SKIPPED_BY_THE_PAPER)
    data.declared += sorted(species)

    for path in label_files:
        if path.parent.name in species:
            with data.findings.at(path):
                plants = members(read_json(path), "plants")
                check_box_count(len(plants))
                boxes = [plant_box(plant, path.parent.name, species, arguments.labels) for plant in plants]
                image = data.image(data.locator.image_of(path, ""), None)
                data.add(replace(image, group=grow_box(path)), boxes, path)
    collection = data.collection(download, root)

    splits = saved_split(arguments.split, collection) if arguments.split else draw_split(collection, arguments.seed)
    write_json(arguments.out / "split.json", splits)
    records = tuple(replace(record, split=splits[str(record.group)]) for record in collection.records)
    return replace(collection, records=records)


def grow_box(path: Path) -> str:
    """Box names recur across trials, so a grow box is a trial and a box."""
    match = re.match(r"T\d+_Box\d+", path.name)
    if match is None:
        raise InputError("its name must begin with a trial and a box, as T01_Box048 does. Restore the name.")
    return match[0]


def plant_box(plant: Any, folder_species: str, species: set[str], labels: str) -> Box:
    corners = member(plant, "bndbox")
    x1, y1, x2, y2 = (number(member(corners, key), key) for key in ("xmin", "ymin", "xmax", "ymax"))
    code = folder_species if labels == "folder" else str(plant.get("eppo")).strip()
    return Box(code if code in species else folder_species, (x1, y1, x2, y2), ignored=code not in species)


def draw_split(collection: Collection, seed: int) -> dict[str, str]:
    """Give a third of each species' grow boxes, rounded down, to train, as many to val, the rest to test."""
    grow_boxes = defaultdict(set)
    for record in collection.records:
        grow_boxes[record.path.parent.name].add(str(record.group))
    splits: dict[str, str] = {}
    for species, names in grow_boxes.items():
        order = sorted(names)
        # A generator for each species keeps its split the same with 46 classes as with 47.
        random.Random(f"{seed} {species}").shuffle(order)
        # With under three grow boxes, rounding down would leave nothing to train on.
        train, val = max(len(order) // 3, 1), len(order) // 3
        for position, name in enumerate(order):
            splits.setdefault(name, "train" if position < train else "val" if position < train + val else "test")
    return dict(sorted(splits.items()))


def saved_split(path: Path, collection: Collection) -> dict[str, str]:
    splits = read_json(path)
    for record in collection.records:
        if not isinstance(splits, dict) or splits.get(record.group) not in SPLITS:
            raise InputError(f"{path}: does not give {record.group} as train, val or test. Add it.")
    return splits


if __name__ == "__main__":
    parser = converter_parser(__doc__)
    parser.add_argument(
        "--labels",
        choices=("folder", "eppo"),
        default="folder",
        help="folder: every plant is of its folder's species, as in the paper (default); "
        "eppo: go by each plant's code, and make those without a species ignore regions",
    )
    parser.add_argument("--classes", type=int, choices=(46, 47), default=47, help="46 leaves out SONAS")
    parser.add_argument("--seed", type=int, default=42, help="seeds the split (default: 42)")
    parser.add_argument("--split", type=Path, help="an earlier split.json, to use in place of the seed")
    run_converter(parser, convert)
