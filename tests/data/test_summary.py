from label_files import CROP, WEED, annotation, coco, picture, write

from mmagricl.data.readers import read_data
from mmagricl.data.summary import as_json, describe


def table(collection):
    return [" ".join(line.split()) for line in describe(collection).splitlines()]


def test_detection_counts_repairs_and_overlaps(tmp_path):
    first, copy = picture(tmp_path / "a.bmp"), picture(tmp_path / "copy.bmp")
    write(tmp_path / "same_size.bmp", first.read_bytes()[:-1] + b"\1")
    train = coco(["a.bmp"], [annotation(CROP), annotation(CROP), annotation(WEED, iscrowd=1)])
    test = coco(["copy.bmp", "same_size.bmp"], [annotation(("weed", 60, 0, 70, 9))])
    train["images"][0]["group"] = test["images"][1]["group"] = "tray"
    write(tmp_path / "train.json", train)
    write(tmp_path / "test.json", test)
    collection = read_data(tmp_path)

    lines = table(collection)
    assert lines[2:7] == [
        "train test",
        "images 1 2",
        "boxes of crop 2 0",
        "boxes of weed 0 1",
        "ignored boxes 1 0",
    ]
    assert "1 box clipped to the image: copy.bmp" in lines
    assert lines[-2:] == ["group tray: train and test", f"{first} (train) = {copy} (test)"]

    content = as_json(collection)
    assert content["images"][1]["path"] == str(copy)
    assert content["images"][1]["boxes"] == [{"class": "weed", "xyxy": [60, 0, 64, 9], "ignored": False}]
    assert content["in_two_splits"] == {
        "groups": {"tray": ["train", "test"]},
        "images": [[{"path": str(first), "split": "train"}, {"path": str(copy), "split": "test"}]],
    }


def test_counts_by_column(tmp_path):
    picture(tmp_path / "a.png")
    picture(tmp_path / "b.png")
    collection = read_data(write(tmp_path / "a.csv", "rgb,count,crop\na.png,0,bean\nb.png,7,pea\n"))
    lines = table(collection)
    assert lines[0].endswith("counts from 0 to 7")
    assert lines[2:] == ["all", "images 2", "crop bean 1", "crop pea 1"]
    assert [image["count"] for image in as_json(collection)["images"]] == [0, 7]
