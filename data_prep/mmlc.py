"""Turn MMLC's image folders and a table of counts into a count manifest.

The table needs the columns crop, time and count, and any other that --pattern names. Its split column is
used if it has one. A group column, naming each plant, keeps a plant's images in one split.
"""

import argparse
import re
from pathlib import Path

from mmagricl.data.images import IMAGE_SUFFIXES, image_size
from mmagricl.data.names import SPLIT_NAMES, name_key
from mmagricl.data.paths import absolute
from mmagricl.data.readers.documents import wrong
from mmagricl.data.readers.findings import Findings
from mmagricl.data.readers.locator import Locator
from mmagricl.data.readers.table import parse_count, read_table
from mmagricl.data.records import Collection, Record
from mmagricl.data.splits import with_splits
from mmagricl.data.writers import converter_parser, run_converter
from mmagricl.errors import InputError

SENSORS = ("rgb", "depth", "thermal")
TIMES = dict.fromkeys(("morning", "m", "am"), "morning") | dict.fromkeys(("evening", "e", "pm"), "evening")
FIELD = re.compile(r"\{([^{}]+)\}")


def convert(arguments: argparse.Namespace) -> Collection:
    download, table = absolute(arguments.download), arguments.counts
    if table.resolve() == (arguments.out / "manifest.csv").resolve():
        raise InputError(f"{table}: would be overwritten. Rename it, or give another --out.")
    fields = [field.lower() for field in FIELD.findall(arguments.pattern)]
    if "sensor" not in fields:
        raise InputError(f"--pattern {arguments.pattern} has no {{sensor}}. Put it where the sensor is named.")
    needed = list(dict.fromkeys(["crop", "time", "count", *(field for field in fields if field != "sensor")]))

    findings, locator, records = Findings(), Locator(), []
    for line, row in read_table(table, needed, findings):
        with findings.at(f"{table}, line {line}"):
            images = {}
            for sensor, word in zip(SENSORS, arguments.sensor_names, strict=True):
                written = fill(arguments.pattern, row | {"sensor": word})
                found = (locator.find(written + suffix, download) for suffix in ("", *sorted(IMAGE_SUFFIXES)))
                if path := next((path for path in found if path and path.is_file()), None):
                    images[sensor] = path
                elif sensor == "rgb":
                    raise InputError(f"{written} is not found in {download}. Check --pattern, or remove the row.")
                else:
                    findings.note(f"sample(s) without {sensor}", written)
            records.append(sample(row, images))
    findings.raise_faults(table)
    if not records:
        raise InputError(f"{table}: has no rows under its headings. Add a row for each sample.")
    collection = Collection(download, "counting", tuple(records), notices=tuple(findings.notices(download)))
    return with_splits(collection, arguments.seed, by=("crop", "time"))


def fill(pattern: str, cells: dict[str, str]) -> str:
    return FIELD.sub(lambda field: cells[field[1].lower()], pattern)


def sample(row: dict[str, str], images: dict[str, Path]) -> Record:
    crop, time = name_key(row["crop"]), TIMES.get(row["time"].lower())
    if time is None:
        raise wrong("time", row["time"], "morning or evening (or M, E, am, pm)")
    split = SPLIT_NAMES.get(row.get("split", "").lower())
    if "split" in row and split is None:
        raise wrong("split", row["split"], "train, val or test")
    rgb = images.pop("rgb")
    return Record(
        rgb,
        *image_size(rgb),
        split=split,
        # Plants may be numbered anew in each crop.
        group=f"{crop}-{name_key(row['group'])}" if row.get("group") else None,
        count=parse_count(row["count"]),
        sensors=images,
        columns={"crop": crop, "time": time},
    )


if __name__ == "__main__":
    parser = converter_parser(__doc__)
    parser.add_argument("--counts", type=Path, required=True, help="the CSV table of counts")
    parser.add_argument(
        "--pattern",
        default="{crop}/{time}/{sensor}/{id}",
        help="an image's path in the download, from {sensor} and the table's columns; "
        "the extension may be left off (default: %(default)s)",
    )
    parser.add_argument(
        "--sensor-names",
        nargs=3,
        default=SENSORS,
        metavar=("RGB", "DEPTH", "THERMAL"),
        help="what {sensor} stands for (default: rgb depth thermal)",
    )
    parser.add_argument("--seed", type=int, default=42, help="seeds the split (default: 42)")
    run_converter(parser, convert)
