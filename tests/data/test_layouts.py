"""How a data set's folder is recognised, and where its splits come from."""

import pytest
from label_files import coco, labelme, noticed, picture, refusal, splits_by_file, voc, write

from mmagricl.data.readers import read_data

SPLIT_UP = [("a.png", "train"), ("b.png", "val"), ("c.png", "test")]
LABEL_FILES = {
    "labelme": lambda stem: (f"{stem}.json", labelme(f"{stem}.png")),
    "voc": lambda stem: (f"{stem}.xml", voc(f"{stem}.png")),
    "roboflow": lambda stem: ("_annotations.coco.json", coco([f"{stem}.png"])),
}


@pytest.mark.parametrize("kind", LABEL_FILES)
def test_subfolders_give_the_splits_and_other_folders_are_left_out(tmp_path, kind):
    for stem, part in zip("abcc", ("train", "Valid", "test", "Test Disease Severity Level/Level 1"), strict=True):
        picture(tmp_path / part / f"{stem}.png")
        name, content = LABEL_FILES[kind](stem)
        write(tmp_path / part / name, content)
    collection = read_data(tmp_path)
    assert splits_by_file(collection) == SPLIT_UP
    assert noticed(collection, "1 label file left out, being in no split: Test Disease")
    assert splits_by_file(read_data(tmp_path / "train")) == [("a.png", None)]


@pytest.mark.parametrize(
    ("labels", "images"),
    [("{}.json", "."), ("{}.json", "images"), ("annotations/instances_{}2017.json", "{}2017")],
)
def test_coco_files_give_the_splits(tmp_path, labels, images):
    for name, split in SPLIT_UP:
        picture(tmp_path / images.format(split) / name)
        write(tmp_path / labels.format(split), coco([name]))
    assert splits_by_file(read_data(tmp_path)) == SPLIT_UP


def test_trainval_counts_as_train_without_repeating_any_image(tmp_path):
    for name, _ in SPLIT_UP:
        picture(tmp_path / name)
    write(tmp_path / "trainval.json", coco(["a.png", "b.png"]))
    write(tmp_path / "test.json", coco(["c.png"]))
    assert splits_by_file(read_data(tmp_path)) == [("a.png", "train"), ("b.png", "train"), ("c.png", "test")]
    write(tmp_path / "val.json", coco(["b.png"]))
    assert splits_by_file(read_data(tmp_path)) == SPLIT_UP
    write(tmp_path / "train.json", coco(["a.png"]))
    assert splits_by_file(read_data(tmp_path)) == SPLIT_UP


def test_an_image_called_test_is_no_split(tmp_path):
    for stem in ("a", "test"):
        picture(tmp_path / f"{stem}.png")
        write(tmp_path / f"{stem}.json", labelme(f"{stem}.png"))
    assert splits_by_file(read_data(tmp_path)) == [("a.png", None), ("test.png", None)]


def test_paths_are_absolute(tmp_path, monkeypatch):
    image = picture(tmp_path / "set/a.png")
    write(tmp_path / "set/labels.json", coco())
    monkeypatch.chdir(tmp_path / "set")
    for source in (".", "../set", "labels.json"):
        assert [record.path for record in read_data(source).records] == [image]


def test_what_is_no_data_set_says_what_is_taken(tmp_path):
    picture(tmp_path / "a.png")
    write(tmp_path / "results.json", [1])
    for name in ("", "gone", "a.png", "results.json"):
        message = refusal(tmp_path / name)
        assert message.startswith(str(tmp_path / name))
        assert "Give a COCO file" in message
