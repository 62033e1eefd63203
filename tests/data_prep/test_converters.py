"""Each converter, on a small made-up tree in its download's layout."""

import json
import runpy
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from label_files import CROP, boxes_by_file, labelme, picture, splits_by_file, write

from mmagricl.data.readers import read_data

SCRIPTS = Path(__file__).parents[2] / "data_prep"


@pytest.fixture
def download(tmp_path):
    (tmp_path / "download").mkdir()
    return tmp_path / "download"


@pytest.fixture
def convert(download, monkeypatch):
    def run(script, *options, sensors=("depth", "thermal")):
        out = download.with_name("out")
        monkeypatch.setattr(sys, "argv", [script, *map(str, (download, "--out", out, *options))])
        runpy.run_path(str(SCRIPTS / f"{script}.py"), run_name="__main__")
        return read_data(out, sensors=sensors)

    return run


@pytest.fixture
def refused(convert, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as caught:
            convert(*arguments)
        assert caught.value.code == 2
        return capsys.readouterr().err

    return run


def mask(leaves):
    return np.arange(16, dtype=np.uint8).reshape(4, 4) % (leaves + 1) * 3


def held_in(collection, split):
    return {record.group for record in collection.records if record.split == split}


@pytest.mark.parametrize("script", ["sddd", "oppd", "msu_pid", "cvppp"])
def test_a_wrong_folder_is_refused_and_nothing_is_written(refused, download, script):
    assert f"error: {download}" in refused(script)
    assert not download.with_name("out").exists()


def test_sddd_apart_then_merged(convert, download, tmp_path):
    for stem, part in zip("abcc", ("train", "val", "test", "Test Disease Severity Level"), strict=True):
        picture(download / part / f"{stem}.jpg")
        write(download / part / f"{stem}.json", labelme(f"{stem}.jpg") | {"imageData": "AAAA"})
    collection = convert("sddd")
    assert splits_by_file(collection) == [("a.jpg", "train"), ("b.jpg", "val"), ("c.jpg", "test")]
    assert list(boxes_by_file(collection).values()) == [[CROP]] * 3
    assert splits_by_file(convert("sddd", "--merge-val")) == [
        ("a.jpg", "train"),
        ("b.jpg", "train"),
        ("c.jpg", "test"),
    ]

    written = json.loads((tmp_path / "out/train.json").read_text())
    assert written["images"][1]["file_name"] == "../download/val/b.jpg"
    assert [(entry["id"], entry["area"]) for entry in written["annotations"]] == [(1, 256), (2, 256)]


@pytest.fixture
def oppd(download):
    corners = {"xmin": 8, "ymin": 8, "xmax": 24, "ymax": 24}
    for trial, species in enumerate(("ALOMY", "SONAS", "VIOAR"), 1):
        plants = [{"eppo": code, "bndbox": corners} for code in (f"{species} ", "PPPDD", None)]
        for box in range(4):
            for day in (1, 2):
                image = picture(download / f"DATA/images_full/{species}/T0{trial}_Box00{box}_2017-06-0{day}.jpg")
                write(image.with_suffix(".json"), {"plants": plants if day == 1 else []})


@pytest.mark.usefixtures("oppd")
def test_oppd_label_modes(convert):
    alomy = ("ALOMY", 8, 8, 24, 24)
    by_folder, by_code = boxes_by_file(convert("oppd")), boxes_by_file(convert("oppd", "--labels", "eppo"))
    assert by_folder["T01_Box000_2017-06-01.jpg"] == [alomy] * 3
    assert by_code["T01_Box000_2017-06-01.jpg"] == [alomy, (*alomy, "ignored"), (*alomy, "ignored")]
    assert by_folder["T01_Box000_2017-06-02.jpg"] == []


@pytest.mark.usefixtures("oppd")
def test_oppd_split_is_by_grow_box_seeded_and_saved(convert, refused, tmp_path):
    full = convert("oppd")
    saved = write(tmp_path / "saved.json", (tmp_path / "out/split.json").read_bytes())
    splits = json.loads(saved.read_text())
    assert Counter(splits.values()) == {"train": 3, "val": 3, "test": 6}
    assert all(record.split == splits[record.group] for record in full.records)

    fewer = convert("oppd", "--classes", 46)
    assert (full.classes, fewer.classes) == (("ALOMY", "SONAS", "VIOAR"), ("ALOMY", "VIOAR"))
    assert set(splits_by_file(fewer)) < set(splits_by_file(full))
    assert splits_by_file(convert("oppd", "--seed", 1)) != splits_by_file(full)
    assert splits_by_file(convert("oppd", "--seed", 1, "--split", saved)) == splits_by_file(full)
    assert "does not give T01_Box000" in refused("oppd", "--split", write(saved, {}))


def test_mmlc(convert, refused, download, capsys):
    rows = [f"Capsicum;{time};{plant};{plant + 2};{plant}" for time in "ME" for plant in range(5)]
    table = write(download / "counts.csv", "\n".join(["Crop;Time;Plant;Count;Group", *rows]))
    for time in "ME":
        for plant in range(5):
            picture(download / f"Capsicum_{time}/{plant}_color.JPG")
            picture(download / f"Capsicum_{time}/{plant}_d.png", mask(2))
    picture(download / "Capsicum_M/0_t.tif", mask(2))
    options = "--pattern", "{crop}_{time}/{plant}_{sensor}", "--sensor-names", "color", "d", "t"
    collection = convert("mmlc", "--counts", table, *options)
    first, last = collection.records[0], collection.records[-1]
    assert (first.count, first.columns) == (2, {"crop": "capsicum", "time": "morning"})
    assert (last.count, last.columns["time"], last.path.name) == (6, "evening", "4_color.JPG")
    assert (list(first.sensors), list(last.sensors)) == (["depth", "thermal"], ["depth"])
    assert len(held_in(collection, "test")) == 1
    assert "9 samples without thermal" in capsys.readouterr().out

    assert "has no column id" in refused("mmlc", "--counts", table)
    assert "line 2: Capsicum_M/0_rgb is not found" in refused("mmlc", "--counts", table, *options[:2])
    assert "would be overwritten" in refused("mmlc", "--counts", download / "../out/manifest.csv")


def test_msu_pid(convert, download):
    root = download / "Release/Dataset"
    for species, drawn_on in (("Arabidopsis", "rgb"), ("Bean", "fmp")):
        for day in (2, 9, 10):
            for plant in (1, 2, 3):
                stem = f"{species}/plant_{plant}_day_{day}_hour_9"
                for sensor in ("rgb", "ir", "fmp", "depth"):
                    picture(root / f"Images/{stem}_{sensor}.png", mask(1))
                picture(root / f"Labels/{stem}_label_{drawn_on}.png", mask(day))
    picture(root / "Images/Bean/plant_1_day_2_hour_10_rgb.png")
    collection = convert("msu_pid", sensors=("ir", "fmp", "depth"))
    records = collection.records
    assert [record.count for record in records] == [2, 2, 2, 9, 9, 9, 10, 10, 10] * 2
    assert [record.columns["session"] for record in records[1::3]] == ["S1", "S2", "S3", "S4", "S5", "S6"]
    assert [record.instances is not None for record in records] == [True] * 9 + [False] * 9
    assert all(list(record.sensors) == ["ir", "fmp", "depth"] for record in records)
    assert sorted(group.partition("-")[0] for group in held_in(collection, "test")) == ["arabidopsis", "bean"]


def test_cvppp(convert, refused, download):
    root = download / "CVPPP2017_LCC_training/training"
    for number in range(1, 11):
        picture(root / f"A1/plant{number:03}_rgb.png")
        picture(root / f"A3/plant{number:04}_rgb.png")
        picture(root / f"A3/plant{number:04}_label.png", mask(number))
    write(root / "A1/A1.csv", "".join(f"plant{number:03}_rgb.png, {number + 10}\r\n" for number in range(1, 11)))
    picture(download / "testing/A1/plant200_rgb.png")
    records = convert("cvppp").records
    assert [record.count for record in records] == [*range(11, 21), *range(1, 11)]
    assert records[-1].columns == {"crop": "tobacco", "set": "A3"}
    assert Counter(r.columns["set"] for r in records if r.split == "test") == {"A1": 2, "A3": 2}

    write(root / "A1/A1.csv", "plant001_rgb.png,4.5\n")
    assert "A1.csv, line 1: count is '4.5'" in refused("cvppp")
