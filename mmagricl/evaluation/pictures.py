"""A prediction drawn on its image."""

import colorsys
import zlib
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mmagricl.data.records import Prediction, Record
from mmagricl.evaluation.cells import line_cell
from mmagricl.evaluation.matching import ranked

Colour = tuple[int, int, int]

# Smaller images are enlarged to this longer side, to leave room for text.
LEGIBLE_SIDE = 384

_DARK = (22, 26, 24)
_WHITE = (255, 255, 255)
_ALERT = (255, 176, 0)
_SMALLEST_TEXT = 12
_MOST_IN_LEGEND = 12
# More boxes than this, if smaller than their labels, would be buried under them and so get none.
_CROWD = 30


def class_colour(name: str) -> Colour:
    """Give a colour that depends on the name alone, and is light enough for dark text."""
    number = zlib.crc32(name.encode(errors="replace"))
    red, green, blue = colorsys.hls_to_rgb(number % 360 / 360, (0.64, 0.78)[number // 360 % 2], 1.0)
    return round(255 * red), round(255 * green), round(255 * blue)


def draw_prediction(image: np.ndarray, prediction: Prediction, truth: Record | None = None) -> Image.Image:
    """Draw every box of `prediction` on a copy of a uint8 RGB image, with a caption below it.

    The caption holds the count and its interval, or the number of boxes in each class. True boxes are
    white. An unfamiliar image gets an amber frame.
    """
    picture = Image.fromarray(image)
    scale = max(1.0, LEGIBLE_SIDE / max(picture.size))
    picture = picture.resize((round(picture.width * scale), round(picture.height * scale)))
    canvas = ImageDraw.Draw(picture)
    text_size = max(_SMALLEST_TEXT + 1, max(picture.size) // 50)

    boxes, scores, names = ranked(prediction)
    objects = [box for box in truth.boxes if not box.ignored] if truth else []
    every_box = scale * np.concatenate([boxes, np.reshape([box.xyxy for box in objects], (-1, 4))])
    if len(every_box):
        labels = [(f"{name} {score:.2f}", class_colour(name)) for name, score in zip(names, scores, strict=True)]
        _draw_boxes(canvas, picture.size, every_box, labels, [box.name for box in objects], text_size)

    if prediction.count is None:
        entries = _legend(names) + ([(f"truth: {len(objects)}", _WHITE)] if truth else [])
    else:
        interval = " ({:.1f} to {:.1f})".format(*prediction.interval) if prediction.interval else ""
        entries = [(f"count {prediction.count:.1f}{interval}", class_colour("count"))]
        entries += [(f"truth: {truth.count}", _WHITE)] if truth and truth.count is not None else []
    if prediction.unfamiliar:
        canvas.rectangle((0, 0, picture.width - 1, picture.height - 1), outline=_ALERT, width=text_size // 3)
        entries.insert(0, ("unfamiliar", _ALERT))
    return _captioned(picture, entries, text_size)


def _draw_boxes(
    canvas: ImageDraw.ImageDraw,
    size: tuple[int, int],
    boxes: np.ndarray,
    labels: Sequence[tuple[str, Colour]],
    true_names: Sequence[str],
    largest_text: int,
) -> None:
    """Draw the predicted boxes, which come first and have `labels`, and the true ones after them."""
    corners = np.sort(boxes.reshape(-1, 2, 2), axis=1).clip(0, np.array(size) - 1).round().astype(int)
    # Text follows the boxes and not the image, or it would bury small plants in a large one.
    typical_side = np.median((corners[:, 1] - corners[:, 0]).max(axis=1))
    text_size = int(np.clip(typical_side / 4, _SMALLEST_TEXT, largest_text))
    line = max(2, text_size // 7)
    rectangles = corners.reshape(-1, 4).tolist()
    predicted, true = rectangles[: len(labels)], rectangles[len(labels) :]
    for rectangle, (_, colour) in reversed(list(zip(predicted, labels, strict=True))):
        canvas.rectangle(rectangle, outline=colour, width=line)
    for rectangle in true:
        canvas.rectangle(rectangle, outline=_WHITE, width=line // 2)

    height = _tag_height(text_size)
    if typical_side < height and len(boxes) > _CROWD:
        return
    tags = [(x1, y1 - height, *label) for (x1, y1, _, _), label in zip(predicted, labels, strict=True)]
    tags += [(x1, y2, name, _WHITE) for (x1, _, _, y2), name in zip(true, true_names, strict=True)]
    covered = np.zeros(size[::-1], bool)
    for x, y, text, colour in tags:
        width = _tag_width(text, text_size)
        x, y = max(0, min(x, size[0] - width)), max(0, min(y, size[1] - height))
        # Of two labels in one place, only the better box's is drawn; the colour still tells the class.
        if not (place := covered[y : y + height, x : x + width]).any():
            place[:] = True
            _tag(canvas, x, y, text, colour, text_size)


def _legend(names: Sequence[str]) -> list[tuple[str, Colour]]:
    counts = Counter(names)
    entries = [(f"{name}: {n}", class_colour(name)) for name, n in counts.most_common(_MOST_IN_LEGEND)]
    if len(counts) > len(entries):
        entries.append((f"{len(counts) - len(entries)} more classes", _WHITE))
    return entries or [("nothing found", _WHITE)]


def _captioned(picture: Image.Image, entries: Sequence[tuple[str, Colour]], text_size: int) -> Image.Image:
    gap = text_size // 3
    width = max(picture.width, LEGIBLE_SIDE // 2)
    x, y = gap, picture.height + gap
    places = []
    for text, _ in entries:
        if x > gap and x + _tag_width(text, text_size) > width:
            x, y = gap, y + _tag_height(text_size) + gap
        places.append((x, y))
        x += _tag_width(text, text_size) + gap
    sheet = Image.new("RGB", (width, y + _tag_height(text_size) + gap), _DARK)
    sheet.paste(picture)
    canvas = ImageDraw.Draw(sheet)
    for place, entry in zip(places, entries, strict=True):
        _tag(canvas, *place, *entry, text_size)
    return sheet


def _tag(canvas: ImageDraw.ImageDraw, x: int, y: int, text: str, colour: Colour, text_size: int) -> None:
    width, height = _tag_width(text, text_size), _tag_height(text_size)
    canvas.rectangle((x, y, x + width - 1, y + height - 1), fill=colour)
    canvas.text((x + width / 2, y + height / 2), line_cell(text), _DARK, _font(text_size), anchor="mm")


def _tag_width(text: str, text_size: int) -> int:
    return round(_font(text_size).getlength(line_cell(text)) + text_size / 2)


def _tag_height(text_size: int) -> int:
    return round(1.3 * text_size)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Prefer a font of the system's, since Pillow's own has few letters beyond English."""
    for name in ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf"):
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)
