"""Opening image files: upright, in any mode, and with errors that name the file."""

import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from mmagricl.data.limits import MAX_IMAGE_BYTES, MAX_PIXELS
from mmagricl.data.paths import check_file, walk
from mmagricl.errors import InputError

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})

# Pillow hands some other formats to outside programs.
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
_END_MARKERS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_DECODING_ERRORS = (OSError, ValueError, SyntaxError, EOFError, TypeError, LookupError, ArithmeticError, struct.error)
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Header(NamedTuple):
    """An image's upright size, its EXIF orientation (1 if it is stored upright) and its Pillow mode."""

    width: int
    height: int
    orientation: int
    mode: str


def image_size(path: Path | str) -> tuple[int, int]:
    """Return the upright width and height, without decoding any pixel."""
    with _opened(path) as image:
        return _header(image)[:2]


def check_image(path: Path) -> Header:
    """Return the header of a file that is not cut short, decoding only if its end leaves a doubt."""
    with _opened(path) as image:
        header = _header(image)
        if not _ends_properly(image, path):
            image.draft(None, (1, 1))
            image.load()
        return header


def check_photo_mode(path: Path | str, mode: str) -> None:
    if mode == "F":
        raise InputError(
            f"{path}: holds floating-point values, which have no fixed black and white. "
            "Save it with 8 or 16 bits, or list it in a sensor's column."
        )


def load_rgb(path: Path | str, *, at_least: int | None = None) -> np.ndarray:
    """Return upright (height, width, 3) uint8 pixels.

    With `at_least`, a JPEG may decode at a half, a quarter or an eighth of its size, both sides
    staying that long.
    """
    with _opened(path) as image:
        check_photo_mode(path, image.mode)
        if at_least is not None:
            image.draft(None, (at_least, at_least))
        image = _upright(image)
        if image.mode.startswith("I"):
            # Pillow would clip 16-bit values at 255 rather than scale them.
            image = Image.fromarray((np.asarray(image).clip(0, None) >> 8).clip(0, 255).astype(np.uint8))
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def load_sensor(path: Path | str) -> np.ndarray:
    """Return upright (height, width) float32 values as they are stored; of a colour image, its brightness."""
    with _opened(path) as image:
        image = _upright(image)
        if not image.mode.startswith(("I", "F")):
            image = image.convert("L")
        return np.array(image, dtype=np.float32)


def load_instances(path: Path | str) -> np.ndarray:
    """Return a mask's upright (height, width) ids, 0 being the ground. Each colour is an id of its own."""
    with _opened(path) as image:
        image = _upright(image)
        if len(image.getbands()) == 1:
            return np.array(image, dtype=np.int64)
        return np.asarray(image.convert("RGB")) @ np.array([1 << 16, 1 << 8, 1], dtype=np.int64)


def find_images(paths: Iterable[Path | str]) -> Iterator[Path]:
    """Yield the images under each folder, sorted, and each other path as it is.

    A missing file is yielded too: it then fails alone when it is loaded, and costs no other result.
    """
    for path in map(Path, paths):
        if path.is_dir():
            yield from walk(path, IMAGE_SUFFIXES)
        else:
            yield path


@contextmanager
def _opened(path: Path | str) -> Iterator[Image.Image]:
    too_large = f"{path}: has over {MAX_PIXELS:,} pixels, the limit. Scale it down, or cut it into tiles."
    try:
        if check_file(Path(path), MAX_IMAGE_BYTES) == 0:
            raise InputError(f"{path}: the file is empty. Copy it again, or remove it.")
        # Given a name rather than a stream, Pillow maps raw TIFFs into memory and garbles turned ones.
        with Path(path).open("rb") as stream, Image.open(stream, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(too_large)
            image.info.pop("transparency", None)  # unused, and converting it warns
            yield image
    except InputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(too_large) from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{path}: is not a readable JPEG, PNG, TIFF, BMP or WebP image. Save it as one, or remove it."
        ) from error
    except _DECODING_ERRORS as error:
        raise InputError(f"{path}: cannot be read ({error}). Copy it again, or remove it.") from error


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    try:
        # The PNG plugin's own getexif() decodes the whole image.
        tag = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except _DECODING_ERRORS:  # viewers show a photo with broken metadata as it is stored
        return 1
    return tag if isinstance(tag, int) and tag in _TURNS else 1


def _header(image: Image.Image) -> Header:
    orientation = _orientation(image)
    width, height = image.size[::-1] if orientation >= 5 else image.size
    return Header(width, height, orientation, image.mode)


def _upright(image: Image.Image) -> Image.Image:
    orientation = _orientation(image)
    image.load()
    return image if orientation == 1 else image.transpose(_TURNS[orientation])


def _ends_properly(image: Image.Image, path: Path) -> bool:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        starts = image.tag_v2.get(TiffImagePlugin.STRIPOFFSETS, ())
        lengths = image.tag_v2.get(TiffImagePlugin.STRIPBYTECOUNTS, ())
        ends = [start + length for start, length in zip(starts, lengths, strict=False)]
        return bool(ends) and max(ends) <= path.stat().st_size
    marker = _END_MARKERS.get(image.format or "")
    if marker is None:
        return False
    with path.open("rb") as stream:
        stream.seek(-len(marker), os.SEEK_END)
        return stream.read() == marker
