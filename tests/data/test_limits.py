import os
import struct
import subprocess
import sys
import zlib

import pytest
from label_files import CROP, annotation, coco, labelme, picture, refusal, shape, write

from mmagricl.data import limits
from mmagricl.data.images import load_rgb
from mmagricl.data.readers import read_data
from mmagricl.errors import InputError

DEEP = 5000


def claimed_size(path, side):
    png = picture(path).read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    write(path, png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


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
    claimed_size(tmp_path / "a.png", side)
    with pytest.raises(InputError, match="over 80,000,000 pixels"):
        load_rgb(tmp_path / "a.png")


def test_boxes_are_read_up_to_the_limit(tmp_path):
    picture(tmp_path / "a.png")
    boxes = [annotation(CROP)] * limits.MAX_BOXES_PER_IMAGE
    assert len(read_data(write(tmp_path / "a.json", coco(annotations=boxes))).records[0].boxes) == len(boxes)
    assert "10,001 boxes" in refusal(write(tmp_path / "a.json", coco(annotations=[*boxes, boxes[0]])))


CAPPED = """
import resource, sys
from mmagricl.data.readers import read_data
from mmagricl.errors import InputError
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**27,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(resource.getrusage(resource.RUSAGE_SELF).ru_utime) + 10,) * 2)
for file in sys.argv[1:]:
    try:
        read_data(file)
    except InputError as error:
        print(repr(str(error)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's caps on a process")
def test_every_limit_refuses_within_128_megabytes(tmp_path):
    claimed_size(tmp_path / "vast.png", 50_000)
    picture(tmp_path / "a.png")
    os.truncate(write(tmp_path / "huge.json", ""), 20 * limits.MAX_JSON_BYTES)
    files = {
        "80,000,000 pixels": write(tmp_path / "vast.csv", "rgb,count\nvast.png,1"),
        "50,000 boxes": write(tmp_path / "boxes.json", coco(annotations=[annotation(CROP)] * 50_000)),
        "over the limit": tmp_path / "huge.json",
        "nests over 32": write(tmp_path / "deep.json", "[" * 1_000_000),
    }
    lines = subprocess.check_output([sys.executable, "-c", CAPPED, *files.values()], text=True).splitlines()
    assert all(cause in line for cause, line in zip(files, lines, strict=True)), lines


def test_a_flood_of_faults_is_counted_and_cut_short(tmp_path):
    message = refusal(write(tmp_path / "a.csv", "rgb,count\n" + "gone.png,1\n" * 250))
    assert "has 250 faults" in message
    assert message.endswith("and 50 more.")
