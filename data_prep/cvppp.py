"""Turn CVPPP 2017's training sets A1 to A4 into a count manifest, split within each set.

Counts come from each set's table (A1/A1.csv), or else from the _label.png masks of the segmentation release.
"""

import argparse
from pathlib import Path

import numpy as np

from mmagricl.data.images import image_size, load_instances
from mmagricl.data.paths import absolute, walk
from mmagricl.data.readers.documents import read_text
from mmagricl.data.readers.findings import Findings
from mmagricl.data.readers.locator import Locator
from mmagricl.data.readers.table import parse_count
from mmagricl.data.records import Collection, Record
from mmagricl.data.splits import with_splits
from mmagricl.data.writers import converter_parser, run_converter
from mmagricl.errors import InputError

CROPS = {"A1": "arabidopsis", "A2": "arabidopsis", "A3": "tobacco", "A4": "arabidopsis"}


def convert(arguments: argparse.Namespace) -> Collection:
    download, findings, locator = absolute(arguments.download), Findings(), Locator()
    photos = [p for p in walk(download, {".png"}) if p.parent.name in CROPS and p.stem.endswith("_rgb")]
    counts: dict[Path, int] = {}
    for folder in sorted({photo.parent for photo in photos}):
        if table := locator.find(f"{folder.name}.csv", folder):
            counts |= read_counts(table, locator, findings)

    records: dict[tuple[str, str], Record] = {}
    for photo in photos:
        with findings.at(photo):
            mask = locator.find(f"{photo.stem.removesuffix('_rgb')}_label.png", photo.parent)
            count = counts.get(photo)
            if count is None and mask is not None:
                count = int(np.count_nonzero(np.unique(load_instances(mask))))
            if count is None:
                findings.note("image(s) left out, having no count", photo)
                continue
            columns = {"crop": CROPS[photo.parent.name], "set": photo.parent.name}
            # Both releases hold the same photos; the segmentation release sorts last, and has the masks.
            records[photo.parent.name, photo.name] = Record(
                photo, *image_size(photo), count=count, instances=mask, columns=columns
            )
    findings.raise_faults(download)
    if not records:
        raise InputError(f"{download}: has no labelled A1/plantNNN_rgb.png. Give the training download.")
    notices = tuple(findings.notices(download))
    collection = Collection(download, "counting", tuple(records.values()), notices=notices)
    return with_splits(collection, arguments.seed, by=("set",))


def read_counts(table: Path, locator: Locator, findings: Findings) -> dict[Path, int]:
    counts = {}
    for line, text in enumerate(read_text(table).split("\n"), 1):
        name, _, count = (part.strip(' \t"') for part in text.replace(";", ",").partition(","))
        if name or count:
            with findings.at(f"{table}, line {line}"):
                counts[locator.require(name, table.parent)] = parse_count(count)
    return counts


if __name__ == "__main__":
    parser = converter_parser(__doc__)
    parser.add_argument("--seed", type=int, default=42, help="seeds the split (default: 42)")
    run_converter(parser, convert)
