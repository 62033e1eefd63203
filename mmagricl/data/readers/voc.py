"""Pascal VOC: an XML file of objects for each image, and optional lists of each split's images."""

from pathlib import Path
from xml.etree.ElementTree import Element

from mmagricl.data.readers.boxes import BoxSet, check_box_count
from mmagricl.data.readers.documents import flag, name, number, read_text
from mmagricl.data.records import Box
from mmagricl.errors import InputError


def read_voc(path: Path, root: Element, split: str | None, data: BoxSet) -> None:
    objects = root.findall("{*}object")
    check_box_count(len(objects))
    boxes = []
    for position, element in enumerate(objects, 1):
        with data.findings.at(f"{path}, object {position}"):
            x1, y1, x2, y2 = (
                number(_text(element, f"bndbox/{{*}}{corner}"), corner) for corner in ("xmin", "ymin", "xmax", "ymax")
            )
            difficult = flag(_text(element, "difficult"), "difficult")
            # VOC counts from 1 and includes both ends.
            boxes.append(Box(name(_text(element, "name"), "name"), (x1 - 1, y1 - 1, x2, y2), difficult))
    image_path = data.locator.image_of(path, _text(root, "filename"))
    size = _text(root, "size/{*}width"), _text(root, "size/{*}height")
    data.add(data.image(image_path, split, *size), boxes, path)


def listed_splits(folder: Path, label_files: list[Path], data: BoxSet) -> dict[Path, str]:
    """Return the split that ImageSets gives each label file, or nothing where there are no lists."""
    by_stem = {path.stem: path for path in label_files}
    splits: dict[Path, str] = {}
    for part in ("train", "val", "test", "trainval"):
        listing = data.locator.find(f"{part}.txt", folder / "ImageSets/Main", folder / "ImageSets")
        for line, text in enumerate(read_text(listing).split("\n") if listing else (), 1):
            stem = text.strip()
            if not stem:
                continue
            with data.findings.at(f"{listing}, line {line}"):
                path = by_stem.get(stem) or by_stem.get(Path(stem.replace("\\", "/")).stem)
                if path is None:
                    raise InputError(f"{stem} has no XML file. Add it, or remove the line.")
                first = splits.setdefault(path, "train" if part == "trainval" else part)
                if first != part and (part != "trainval" or first == "test"):
                    raise InputError(f"{stem} is in both {first} and {part}. Keep it in one list.")
    return splits


def _text(element: Element, child: str) -> str:
    return element.findtext(f"{{*}}{child}", "").strip()
