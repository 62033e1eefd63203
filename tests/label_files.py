"""Small images and label files for the readers' tests."""

import json

import numpy as np
import pytest
from PIL import ExifTags, Image

from mmagricl.data.readers import read_data
from mmagricl.errors import InputError

CROP = ("crop", 8, 8, 24, 24)
WEED = ("weed", 32, 16, 56, 40)


def scene(width=64, height=48):
    pixels = np.full((height, width, 3), (120, 90, 60), np.uint8)
    pixels[8:24, 8:24] = (40, 200, 40)
    return Image.fromarray(pixels)


def picture(path, image=None, orientation=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][ExifTags.Base.Orientation] = orientation
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image or scene()
    image.save(path, **options)
    return path


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, ensure_ascii=False, indent=1)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def annotation(box, image_id=1, category_id=None, **more):
    name, x1, y1, x2, y2 = box
    category_id = {"crop": 1, "weed": 2}[name] if category_id is None else category_id
    return {
        "id": 1,
        "image_id": image_id,
        "category_id": category_id,
        "bbox": [x1, y1, x2 - x1, y2 - y1],
    } | more


def coco(files=("a.png",), annotations=None, **replaced):
    return {
        "images": [{"id": n, "file_name": file, "width": 64, "height": 48} for n, file in enumerate(files, 1)],
        "annotations": [annotation(CROP), annotation(WEED)] if annotations is None else annotations,
        "categories": [{"id": 1, "name": "crop"}, {"id": 2, "name": "weed"}],
    } | replaced


def shape(label, points, kind="polygon"):
    return {"label": label, "points": points, "shape_type": kind}


def labelme(image_path, *shapes):
    shapes = shapes or [shape("crop", [[8, 8], [24, 24]], "rectangle")]
    return {"shapes": list(shapes), "imagePath": image_path, "imageWidth": 64, "imageHeight": 48}


def voc_object(name, x1, y1, x2, y2, more=""):
    corners = f"<xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax>"
    return f"<object><name>{name}</name>{more}<bndbox>{corners}</bndbox></object>"


def voc(filename, *objects, size=(64, 48)):
    stated = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return f"<annotation><filename>{filename}</filename>{stated}{''.join(objects)}</annotation>"


def boxes_by_file(collection):
    return {
        record.path.name: [
            (box.name, *(round(value, 2) for value in box.xyxy), *["ignored"] * box.ignored) for box in record.boxes
        ]
        for record in collection.records
    }


def splits_by_file(collection):
    return sorted((record.path.name, record.split) for record in collection.records)


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        read_data(source, **options)
    return str(caught.value)


def noticed(collection, text):
    return any(text in notice for notice in collection.notices)
