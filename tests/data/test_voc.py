import pytest
from label_files import (
    CROP,
    WEED,
    boxes_by_file,
    noticed,
    picture,
    refusal,
    splits_by_file,
    voc,
    voc_object,
    write,
)

from mmagricl.data.readers import read_data


@pytest.fixture
def folder(tmp_path):
    for name in ("a.jpg", "b.JPG", "c.jpg"):
        picture(tmp_path / "JPEGImages" / name)
    part = voc_object("leaf", 11, 11, 14, 14).replace("object>", "part>")
    objects = (
        voc_object("crop", 9, 9, 24, 24, part),
        voc_object("weed", 33, 17, 56, 40, "<difficult>1</difficult>"),
    )
    write(tmp_path / "Annotations/a.xml", voc("a.jpg", *objects))
    write(tmp_path / "Annotations/b.xml", voc("c.jpg", voc_object("weed", 17.0, 9.0, 40.0, 32.0), size=(0, 0)))
    write(tmp_path / "Annotations/c.xml", '\ufeff<?xml version="1.0" encoding="utf-8"?>\r\n' + voc("c.jpg"))
    return tmp_path


@pytest.mark.parametrize("below", ["", "Annotations"])
def test_corners_parts_difficult_objects_and_stale_names(folder, below):
    collection = read_data(folder / below)
    expected = {"a.jpg": [CROP, (*WEED, "ignored")], "b.JPG": [("weed", 16, 8, 40, 32)], "c.jpg": []}
    assert boxes_by_file(collection) == expected
    assert collection.classes == ("crop", "weed")


def test_image_sets_give_the_splits(folder):
    write(folder / "ImageSets/Main/trainval.txt", "a\r\nb\r\n")
    write(folder / "ImageSets/Main/val.txt", "b.JPG\n\n")
    collection = read_data(folder)
    assert splits_by_file(collection) == [("a.jpg", "train"), ("b.JPG", "val")]
    assert noticed(collection, "1 label file left out, being in no split: Annotations/c.xml")

    write(folder / "ImageSets/Main/test.txt", "a\ngone\n")
    message = refusal(folder)
    assert "a is in both test and trainval" in message
    assert "test.txt, line 2: gone has no XML file" in message


def test_two_images_of_one_stem_are_told_apart_by_filename_or_refused(folder):
    picture(folder / "JPEGImages/a.png")
    assert "a.jpg" in boxes_by_file(read_data(folder))
    picture(folder / "JPEGImages/b.png")
    assert "b.xml: both b.JPG and b.png" in refusal(folder)


def test_faults_name_the_object(folder):
    write(folder / "Annotations/a.xml", voc("a.jpg", voc_object("crop", "9,5", 9, 24, 24)))
    write(folder / "Annotations/b.xml", "<annotation>")
    message = refusal(folder)
    assert "a.xml, object 1: xmin is '9,5'" in message
    assert "b.xml: is not valid XML" in message
