"""From the names that label files give to the files on this disk."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mmagricl.data.images import IMAGE_SUFFIXES
from mmagricl.data.limits import MAX_NESTING
from mmagricl.data.paths import absolute
from mmagricl.errors import InputError


class Locator:
    """Finds files as Windows and macOS would, where most labels are made: by either slash, in any case."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, written: str, *folders: Path) -> Path | None:
        """Return the first path that `written` names, counted from each of `folders` in turn."""
        relative = written.strip().replace("\\", "/")
        if relative.count("/") > MAX_NESTING:
            return None
        for folder in folders:
            if found := self._existing(folder / relative):
                return absolute(found)
        return None

    def require(self, written: str, *folders: Path) -> Path:
        found = self.find(written, *folders)
        if found is None:
            raise InputError(f"{written.strip()} is not found from {folders[0]}. Add it, or correct the path.")
        return found

    def image_of(self, label_file: Path, written: str) -> Path:
        """Return the image named like `label_file`, or else like the last part of `written`."""
        written_name = _folded(written.strip().replace("\\", "/").rpartition("/")[2])
        for stem in (_folded(label_file.stem), Path(written_name).stem):
            for folder in _image_folders(label_file.parent):
                images = [p for p in self._alike(folder, stem) if p.suffix.lower() in IMAGE_SUFFIXES]
                if len(images) > 1:
                    images = [p for p in images if _folded(p.name) == written_name] or images
                if len(images) > 1:
                    names = " and ".join(image.name for image in images)
                    raise InputError(f"both {names} could be its image. Name one of them in the file.")
                if images:
                    return images[0]
        raise InputError(
            f"its image {written.strip() or label_file.stem} is not found. "
            "Put the image beside it, or remove the label file."
        )

    def _existing(self, path: Path) -> Path | None:
        if path.exists():
            return path
        folder = self._existing(path.parent) if path.name else None
        if folder is None:
            return None
        alike = [p for p in self._alike(folder, _folded(path.stem)) if _folded(p.name) == _folded(path.name)]
        return alike[0] if len(alike) == 1 and alike[0].exists() else None

    def _alike(self, folder: Path, stem: str) -> Sequence[Path]:
        if folder not in self._listings:
            listing = defaultdict(list)
            for entry in sorted(folder.iterdir(), key=str) if folder.is_dir() else ():
                listing[_folded(entry.stem)].append(entry)
            self._listings[folder] = listing
        return self._listings[folder].get(stem, ())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _image_folders(labels: Path) -> list[Path]:
    """Where images lie, for labels beside them, in "Annotations", or in "labels/train"."""
    folders = [labels]
    for images in ("JPEGImages", "images", "Images"):
        folders += [labels / images, labels.parent / images, labels.parent.parent / images / labels.name]
    # Only a folder of labels points upward: a stray "a.jpg" above "train" is not the image of "train/a.xml".
    return [*folders, labels.parent] if labels.name.lower() in ("annotations", "labels") else folders
