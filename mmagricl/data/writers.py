"""Writing a collection as a folder that `read_data` takes, and the command line that converters share."""

import argparse
import csv
import io
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mmagricl.data.readers import read_data
from mmagricl.data.records import SPLITS, Collection, Record
from mmagricl.data.summary import describe
from mmagricl.errors import InputError
from mmagricl.files import write_json, write_text


def write_coco(records: Sequence[Record], classes: Sequence[str], path: Path) -> None:
    """Write ids from 1, since COCO's evaluator takes a match to annotation 0 for a miss."""
    category_ids = {name: number for number, name in enumerate(classes, 1)}
    images = []
    annotations: list[dict[str, object]] = []
    for image_id, record in enumerate(records, 1):
        image = {"id": image_id, "file_name": _relative(record.path, path)}
        image |= {"width": record.width, "height": record.height}
        images.append(image if record.group is None else image | {"group": record.group})
        for box in record.boxes:
            x1, y1, x2, y2 = box.xyxy
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": category_ids[box.name],
                    "bbox": [round(value, 4) for value in (x1, y1, x2 - x1, y2 - y1)],
                    "area": round((x2 - x1) * (y2 - y1), 4),
                    "iscrowd": int(box.ignored),
                }
            )
    categories = [{"id": number, "name": name} for name, number in category_ids.items()]
    write_json(path, {"images": images, "annotations": annotations, "categories": categories})


def write_manifest(records: Sequence[Record], path: Path) -> None:
    rows = []
    for record in records:
        files = {"rgb": record.path, **record.sensors, "instances": record.instances}
        cells = {"count": record.count, **record.columns, "group": record.group, "split": record.split}
        rows.append(
            {column: _relative(file, path) for column, file in files.items() if file}
            | {column: cell for column, cell in cells.items() if cell is not None}
        )
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, text.getvalue())


def write_collection(collection: Collection, folder: Path) -> None:
    """Write manifest.csv, or a COCO file for each split. The images stay where they are."""
    if collection.job == "counting":
        write_manifest(collection.records, folder / "manifest.csv")
        return
    # An empty split is written too, so that no file of an earlier conversion survives.
    for split in SPLITS:
        records = [record for record in collection.records if (record.split or "train") == split]
        write_coco(records, collection.classes, folder / f"{split}.json")


def converter_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("download", type=Path, help="the folder of the unpacked download")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write the label files to")
    parser.add_argument("--merge-val", action="store_true", help="put the val images into train")
    return parser


def run_converter(parser: argparse.ArgumentParser, convert: Callable[[argparse.Namespace], Collection]) -> None:
    """Convert, write, and describe what reads back. Bad input exits with status 2."""
    arguments = parser.parse_args()
    try:
        if not arguments.download.is_dir():
            raise InputError(f"{arguments.download}: no such folder. Give the unpacked download.")
        collection = convert(arguments)
        if arguments.merge_val:
            records = (replace(r, split="train") if r.split == "val" else r for r in collection.records)
            collection = replace(collection, records=tuple(records))
        write_collection(collection, arguments.out)
        sensors = sorted({sensor for record in collection.records for sensor in record.sensors})
        written = read_data(arguments.out, sensors=sensors)
    except (InputError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    print(describe(replace(written, notices=tuple(dict.fromkeys(collection.notices + written.notices)))))


def _relative(file: Path, label_file: Path) -> str:
    return Path(os.path.relpath(file.parent.resolve() / file.name, label_file.parent.resolve())).as_posix()
