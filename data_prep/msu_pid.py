"""Turn MSU-PID into a count manifest of six sessions, holding out whole plants.

Reads Images/<species>/plant_<id>_day_<d>_hour_<h>_{rgb,ir,fmp,depth}.png for each frame that has a mask,
Labels/<species>/<stem>_label_rgb.png or _label_fmp.png.
"""

import argparse
import re
from bisect import bisect
from itertools import accumulate
from pathlib import Path

import numpy as np

from mmagricl.data.images import IMAGE_SUFFIXES, image_size, load_instances
from mmagricl.data.paths import absolute, walk
from mmagricl.data.readers.findings import Findings
from mmagricl.data.readers.locator import Locator
from mmagricl.data.records import Collection, Record
from mmagricl.data.splits import with_splits
from mmagricl.data.writers import converter_parser, run_converter
from mmagricl.errors import InputError

SENSORS = ("ir", "fmp", "depth")
MASK = re.compile(r"(plant_(\d+)_day_(\d+)_hour_(\d+))_label_(?:rgb|fmp)", re.IGNORECASE)
# MCLC-NET gives the sizes of its six splits, but no rule for them.
SESSION_ENDS = tuple(accumulate((125, 126, 126, 126, 126, 122)))


def convert(arguments: argparse.Namespace) -> Collection:
    download, findings, locator = absolute(arguments.download), Findings(), Locator()
    labels = locator.find("Labels", download / "Release/Dataset", download / "Dataset", download)
    frames: dict[tuple[str, int, int, int], tuple[str, Path]] = {}
    # "_label_rgb" sorts after "_label_fmp", and so takes its place.
    for mask in walk(labels, IMAGE_SUFFIXES) if labels else ():
        if match := MASK.fullmatch(mask.stem):
            plant, day, hour = map(int, match.group(2, 3, 4))
            frames[mask.parent.name.lower(), day, hour, plant] = match[1], mask
    if labels is None or not frames:
        raise InputError(
            f"{download}: has no Labels/<species>/plant_<id>_day_<d>_hour_<h>_label_rgb.png. "
            "Give the folder that holds Release/."
        )

    records = []
    for position, ((species, _, _, plant), (stem, mask)) in enumerate(sorted(frames.items())):
        with findings.at(mask):
            folder = labels.parent / "Images" / mask.parent.name
            rgb = locator.require(f"{stem}_rgb.png", folder)
            found = {sensor: locator.find(f"{stem}_{sensor}.png", folder) for sensor in SENSORS}
            for sensor in (sensor for sensor, path in found.items() if path is None):
                findings.note(f"frame(s) without {sensor}", rgb)
            session = bisect(SESSION_ENDS, position * SESSION_ENDS[-1] / len(frames)) + 1
            records.append(
                Record(
                    rgb,
                    *image_size(rgb),
                    group=f"{species}-{plant}",
                    count=int(np.count_nonzero(np.unique(load_instances(mask)))),
                    sensors={sensor: path for sensor, path in found.items() if path},
                    # A fluorescence mask gives the count, but does not line up with the RGB image.
                    instances=mask if mask.stem.lower().endswith("rgb") else None,
                    columns={"crop": species, "session": f"S{session}"},
                )
            )
    findings.raise_faults(download)
    collection = Collection(download, "counting", tuple(records), notices=tuple(findings.notices(download)))
    return with_splits(collection, arguments.seed, test_fraction=0.3, by=("session",))


if __name__ == "__main__":
    parser = converter_parser(__doc__)
    parser.add_argument("--seed", type=int, default=42, help="seeds the split (default: 42)")
    run_converter(parser, convert)
