"""Seeded damage to sound files must end in a sound result or in an InputError."""

import contextlib
import json
import os
import random
import re

import pytest
from label_files import coco, labelme, picture, shape, voc, voc_object, write

from mmagricl.data.images import check_image, load_rgb, load_sensor
from mmagricl.data.readers import read_data
from mmagricl.data.summary import as_json, describe
from mmagricl.errors import InputError

ROUNDS = int(os.environ.get("MMAGRICL_FUZZ_ROUNDS", "150"))
TOKEN = re.compile(rb'"[^"]*"|[\w./]+|.', re.DOTALL)
ODD_VALUES = [
    *b'null true [] {} [[]] [1] {"a":1} "" "_" "." -1 0 0.5 1e308 1e999 NaN "\\ud800" "\\u0000"'.split(),
    *b'"\\U99999999" "a.png" a.png . " , ; : < & * ! \xff \xc2\xb2'.split(),
    *(b"", b"\n", b"9" * 400, b"9" * 5000, b'"' + b"x" * 300 + b'"'),
]
SOUND = {
    "coco.json": json.dumps(coco()),
    "a.json": json.dumps(labelme("a.png", shape("crop", [[8, 8], [9, 12]], "circle"))),
    "a.xml": voc("a.png", voc_object("crop", 9, 9, 24, 24, "<difficult>0</difficult>")),
    "data.yaml": "path: .\ntrain: [a.png]\nval: b.png\nnc: 1\nnames: {0: crop}\n",
    "a.txt": "0 0.25 0.3 0.25 0.3\n0 0.1 0.1 0.5 0.1 0.3 0.4\n",
    "counts.csv": "rgb,depth,count,crop,group,split\na.png,b.png,3,bean,p1,train\nb.png,,4,pea,p2,test\n",
}


@pytest.mark.parametrize("name", SOUND)
def test_damaged_label_files(tmp_path, name):
    picture(tmp_path / "a.png")
    picture(tmp_path / "b.png")
    for other, text in SOUND.items():
        write(tmp_path / other, text)
    source = tmp_path / ("data.yaml" if name == "a.txt" else name)
    assert read_data(source).records

    generator, read = random.Random(name), 0
    for _ in range(ROUNDS):
        tokens = TOKEN.findall(SOUND[name].encode())
        # Most damage goes to values, since broken punctuation seldom gets past the parser.
        values = [position for position, token in enumerate(tokens) if re.search(rb"\w", token)]
        for _ in range(generator.randint(1, 2)):
            position = generator.choice(values if generator.random() < 0.8 else range(len(tokens)))
            tokens[position] = generator.choice(ODD_VALUES if generator.random() < 0.6 else tokens)
        write(tmp_path / name, b"".join(tokens))
        try:
            collection = read_data(source)
        except InputError as error:
            message = str(error)
        else:
            read += 1
            message = describe(collection)
            json.dumps(as_json(collection), allow_nan=False)
            for record in collection.records:
                assert record.count is None or record.count >= 0
                for box in record.boxes:
                    x1, y1, x2, y2 = box.xyxy
                    assert 0 <= x1 < x2 <= record.width
                    assert 0 <= y1 < y2 <= record.height
                    assert box.name in collection.classes
        assert str(tmp_path).encode() in message.encode()
    assert 0 < read < ROUNDS


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".webp"])
@pytest.mark.filterwarnings("ignore")
def test_damaged_images(tmp_path, suffix):
    path = picture(tmp_path / f"a{suffix}", orientation=6)
    sound, generator = path.read_bytes(), random.Random(suffix)
    for _ in range(ROUNDS // 3):
        damaged = bytearray(sound)
        for _ in range(generator.randint(1, 3)):
            damaged[generator.randrange(min(len(sound), 200))] = generator.randrange(16)
        path.write_bytes(damaged)
        with contextlib.suppress(InputError):
            header = check_image(path)
            assert load_rgb(path).shape == (header.height, header.width, 3)
            assert load_sensor(path).shape == (header.height, header.width)
