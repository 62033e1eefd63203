import os
import struct
import zlib

import pytest
from label_files import CROP, annotation, coco, labelme, picture, refusal, shape, write

from mmagricl.data import limits
from mmagricl.data.images import load_rgb
from mmagricl.data.readers import read_data
from mmagricl.errors import InputError

DEEP = 5000


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", "[" * DEEP + "]" * DEEP, "nests over 32"),
        ("a.yaml", "names: " + "[" * 100 + "]" * 100, "nests over 32"),
        ("a.xml", "<a>" * DEEP + "</a>" * DEEP, "nests over 32"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY x "y">]><annotation>&x;</annotation>', "entities are not read"),
        ("a.yaml", "a: &x [crop]\nnames: *x", "line 2: YAML aliases"),
        ("a.yaml", "names: !!python/tuple [crop]", "line 1: YAML aliases (*) and tags"),
    ],
    ids=lambda value: value[:12],
)
def test_nesting_entities_aliases_and_tags_are_refused(tmp_path, name, text, cause):
    assert cause in refusal(write(tmp_path / name, text))


def test_brackets_in_a_name_are_not_nesting(tmp_path):
    picture(tmp_path / "a.png")
    name = '\\"' + "[" * 100
    assert read_data(write(tmp_path / "a.json", labelme("a.png", shape(name, [[1, 1], [5, 5]])))).classes == (name,)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("a.json", limits.MAX_JSON_BYTES),
        ("a.csv", limits.MAX_TEXT_BYTES),
        ("a.xml", limits.MAX_XML_BYTES),
        ("a.yaml", limits.MAX_YAML_BYTES),
    ],
)
def test_a_huge_file_is_refused(tmp_path, name, limit):
    os.truncate(write(tmp_path / name, ""), limit + 1)
    assert f"over the limit of {limit // limits.MEGABYTE} MB" in refusal(tmp_path / name)


@pytest.mark.parametrize("side", [9000, 10_000, 50_000])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    png = picture(tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    write(tmp_path / "a.png", png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(InputError, match="over 80,000,000 pixels"):
        load_rgb(tmp_path / "a.png")


def test_boxes_are_read_up_to_the_limit(tmp_path):
    picture(tmp_path / "a.png")
    boxes = [annotation(CROP)] * limits.MAX_BOXES_PER_IMAGE
    assert len(read_data(write(tmp_path / "a.json", coco(annotations=boxes))).records[0].boxes) == len(boxes)
    assert "10,001 boxes" in refusal(write(tmp_path / "a.json", coco(annotations=[*boxes, boxes[0]])))


def test_a_flood_of_faults_is_counted_and_cut_short(tmp_path):
    message = refusal(write(tmp_path / "a.csv", "rgb,count\n" + "gone.png,1\n" * 250))
    assert "has 250 faults" in message
    assert message.endswith("and 50 more.")
