"""Turn the Strawberry Disease Detection Dataset (train/, val/ and test/ of LabelMe files) into COCO files."""

import argparse

from mmagricl.data.readers import read_data
from mmagricl.data.records import SPLITS, Collection
from mmagricl.data.writers import converter_parser, run_converter
from mmagricl.errors import InputError


def convert(arguments: argparse.Namespace) -> Collection:
    collection = read_data(arguments.download)
    found = {record.split for record in collection.records}
    if missing := [f"{split}/" for split in SPLITS if split not in found]:
        raise InputError(
            f"{arguments.download}: has no labelled {' or '.join(missing)}. "
            "Give the folder that holds train/, val/ and test/."
        )
    return collection


if __name__ == "__main__":
    run_converter(converter_parser(__doc__), convert)
