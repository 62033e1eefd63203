"""The checks that every box format shares."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mmagricl.data.images import check_image, check_photo_mode
from mmagricl.data.limits import MAX_BOXES_PER_IMAGE
from mmagricl.data.names import merge_spellings, name_key
from mmagricl.data.readers.documents import number
from mmagricl.data.readers.findings import Findings
from mmagricl.data.readers.locator import Locator
from mmagricl.data.records import Box, Collection, Record
from mmagricl.errors import InputError

_ROUNDING = 0.01  # pixels of overhang that are not worth a notice


@dataclass
class BoxSet:
    """A detection data set while it is being read. `declared` lists classes that need not have a box."""

    findings: Findings = field(default_factory=Findings)
    locator: Locator = field(default_factory=Locator)
    declared: list[str] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    _labelled_in: dict[tuple[Path, str | None], Path] = field(default_factory=dict)

    def image(self, path: Path, split: str | None, width: Any = None, height: Any = None) -> Record:
        """Return a record without boxes, once the image is sound and has any size that is stated."""
        header = check_image(path)
        check_photo_mode(path, header.mode)
        stated = number(width or 0, "width"), number(height or 0, "height")
        if all(stated) and stated != header[:2]:
            cause = "Label this very image again, or restore the one that was labelled."
            if header.orientation >= 5 and stated[::-1] == header[:2]:
                cause = (
                    f"Its EXIF orientation tag is {header.orientation}, and the labels describe the unturned "
                    "pixels. Remove the tag from the image, or label it upright."
                )
            raise InputError(
                f"{path} is stated to be {stated[0]:g} by {stated[1]:g}, "
                f"but is {header.width} by {header.height}. {cause}"
            )
        return Record(path, header.width, header.height, split)

    def add(self, image: Record, boxes: Sequence[Box], label_file: Path) -> None:
        """Keep `image` with what its frame holds of `boxes`."""
        if earlier := self._labelled_in.get((image.path, image.split)):
            raise InputError(f"{image.path} is already labelled in {earlier}. Keep one entry, or name one label file.")
        self._labelled_in[image.path, image.split] = label_file
        kept = []
        for box in boxes:
            limits = (image.width, image.height) * 2
            x1, y1, x2, y2 = (float(min(max(v, 0), limit)) for v, limit in zip(box.xyxy, limits, strict=True))
            if not (x1 < x2 and y1 < y2):
                self.findings.note("box(es) dropped, having no area inside the image", image.path)
                continue
            if any(abs(new - old) > _ROUNDING for new, old in zip((x1, y1, x2, y2), box.xyxy, strict=True)):
                self.findings.note("box(es) clipped to the image", image.path)
            kept.append(Box(box.name, (x1, y1, x2, y2), box.ignored))
        self.records.append(replace(image, boxes=tuple(kept)))

    def collection(self, source: Path, folder: Path) -> Collection:
        self.findings.raise_faults(source)
        used = [box.name for record in self.records for box in record.boxes]
        shown, merges = merge_spellings([*used, *self.declared])
        classes = sorted(set(shown.values()), key=name_key)
        for unused in sorted(set(classes) - {shown[name] for name in used}):
            self.findings.note("class(es) declared without any box", unused)
        first_split: dict[Path, str | None] = {}
        records = []
        for record in self.records:
            if first_split.setdefault(record.path, record.split) != record.split:
                self.findings.note("image(s) in two splits, which flatters scores", record.path)
            boxes = tuple(Box(shown[box.name], box.xyxy, box.ignored) for box in record.boxes)
            records.append(replace(record, boxes=boxes))
        notices = (*self.findings.notices(folder), *(f"Classes: {merge}" for merge in merges))
        return Collection(source, "detection", tuple(records), tuple(classes), notices)


def check_box_count(count: int) -> None:
    if count > MAX_BOXES_PER_IMAGE:
        raise InputError(
            f"{count:,} boxes in one image are over the limit of {MAX_BOXES_PER_IMAGE:,}. Cut it into tiles."
        )


def extent(xs: Sequence[float], ys: Sequence[float]) -> tuple[float, float, float, float]:
    return min(xs), min(ys), max(xs), max(ys)
