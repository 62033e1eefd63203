"""A reader for each label format, all giving one checked `Collection`."""

from collections.abc import Sequence
from pathlib import Path

from mmagricl.data.paths import absolute
from mmagricl.data.readers.boxes import BoxSet
from mmagricl.data.readers.folder import read_folder, read_label_file
from mmagricl.data.readers.locator import Locator
from mmagricl.data.readers.manifest import read_manifest
from mmagricl.data.readers.yolo import read_yolo
from mmagricl.data.records import Collection
from mmagricl.errors import InputError

__all__ = ["read_data"]

_INDEX_FILES = ("manifest.csv", "data.yaml", "data.yml", "dataset.yaml")
_ACCEPTED = "Give a COCO file, a LabelMe or VOC folder, a YOLO data.yaml, or a count manifest saved as CSV."


def read_data(
    source: Path | str,
    *,
    sensors: Sequence[str] = ("depth", "thermal"),
    required: Sequence[str] = (),
    labelled: bool = True,
) -> Collection:
    """Read and check a label file, or a data set's folder.

    The keywords are for manifests: `sensors` are the columns that may hold further images, `required` those
    that must, and without `labelled` counts may be absent.

    Raises:
        InputError: Listing every fault found.
    """
    try:
        source = absolute(Path(source).expanduser())
        if not source.exists():
            raise InputError(f"{source}: no such file or folder. {_ACCEPTED}")
        indexes = (Locator().find(name, source) for name in _INDEX_FILES)
        path = next(filter(None, indexes), source)
    except (OSError, RuntimeError) as error:
        raise InputError(f"{source}: cannot be opened ({error}). Check the path and its permissions.") from error
    if path.suffix.lower() in (".csv", ".tsv") and not path.is_dir():
        collection = read_manifest(path, sensors, required, labelled)
    else:
        collection = _read_boxes(path)
    if not collection.records:
        raise InputError(f"{path}: holds no labelled image. {_ACCEPTED}")
    return collection


def _read_boxes(path: Path) -> Collection:
    data = BoxSet()
    suffix = path.suffix.lower()
    with data.findings.at(path):
        if path.is_dir():
            read_folder(path, data)
        elif suffix in (".yaml", ".yml"):
            read_yolo(path, data)
        elif suffix not in (".json", ".xml") or not read_label_file(path, None, data):
            raise InputError(f"is in no format that can be read. {_ACCEPTED}")
    return data.collection(path, path if path.is_dir() else path.parent)
