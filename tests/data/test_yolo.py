import pytest
from label_files import CROP, WEED, boxes_by_file, noticed, picture, refusal, splits_by_file, write

from mmagricl.data.readers import read_data

CROP_ROW = "0.25 0.333333 0.25 0.333333"


def one_image(folder, rows, config="names: {2: crop, 0: weed, 1: pest}"):
    picture(folder / "train/images/plot.1.v2.jpg")
    write(folder / "train/labels/plot.1.v2.txt", rows)
    return write(folder / "data.yaml", f"train: train/images\n{config}\n")


def test_boxes_polygons_and_absent_labels(tmp_path):
    for stem in ("a", "empty", "missing"):
        picture(tmp_path / f"images/train/{stem}.png")
    polygon = "1 0.6875 0.333333 0.875 0.583333 0.6875 0.833333 0.5 0.583333"
    write(tmp_path / "labels/train/a.txt", f"0 {CROP_ROW}\r\n\r\n{polygon}")
    write(tmp_path / "labels/train/empty.txt", "")
    write(tmp_path / "labels/train/classes.txt", "crop\nweed\n")
    write(tmp_path / "data.yaml", "train: images/train\nval: images/train\ntest:\nnc: 2\nnames: [crop, weed]\n")
    collection = read_data(tmp_path)
    assert boxes_by_file(collection) == {"a.png": [CROP, WEED], "empty.png": [], "missing.png": []}
    assert [record.split for record in collection.records] == ["train"] * 3
    assert noticed(collection, "1 missing label file")
    assert noticed(collection, "read as train only, having the same images: val")


def test_names_may_be_an_unsorted_mapping(tmp_path):
    collection = read_data(one_image(tmp_path, f"2 {CROP_ROW}\n0\t0.6875\t0.583333\t0.375\t0.5\n"))
    assert boxes_by_file(collection) == {"plot.1.v2.jpg": [CROP, WEED]}
    assert collection.classes == ("crop", "pest", "weed")


def test_a_root_from_another_machine_is_noticed(tmp_path):
    collection = read_data(one_image(tmp_path, f"0 {CROP_ROW}", "names: [crop]\npath: D:\\plants"))
    assert boxes_by_file(collection) == {"plot.1.v2.jpg": [CROP]}
    assert noticed(collection, "leads nowhere")


def test_names_stay_text(tmp_path):
    assert read_data(one_image(tmp_path, f"0 {CROP_ROW}", "names: [no, 007]")).classes == ("007", "no")


def test_keypoints_are_not_taken_for_a_polygon(tmp_path):
    source = one_image(tmp_path, f"0 {CROP_ROW} 0.9 0.9", "names: [crop]\nkpt_shape: [1, 2]")
    assert boxes_by_file(read_data(source)) == {"plot.1.v2.jpg": [CROP]}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"3 {CROP_ROW}", "class 3 is not among the names, 0 to 2"),
        ("2 16 16 16 16", "16 looks like pixels"),
        (f"2 {CROP_ROW} 0.9", "5 values follow the class"),
        ("2 0,25 0,3 0,25 0,3", "a coordinate is '0,25'"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, row, cause):
    assert f"plot.1.v2.txt, line 2: {cause}" in refusal(one_image(tmp_path, f"0 {CROP_ROW}\n{row}\n"))


def test_roboflow_paths_a_root_and_image_lists(tmp_path):
    for stem, part in zip("abc", ("train", "valid", "test"), strict=True):
        picture(tmp_path / f"set/{part}/images/{stem}.png")
        write(tmp_path / f"set/{part}/labels/{stem}.txt", f"0 {CROP_ROW}")
    write(tmp_path / "set/test.txt", "./test/images/c.png\n")
    config = "path: set\ntrain: ../train/images\nval: [valid/images]\ntest: test.txt\nnames: [crop]"
    collection = read_data(write(tmp_path / "plants.yml", config))
    assert splits_by_file(collection) == [("a.png", "train"), ("b.png", "val"), ("c.png", "test")]
    assert list(boxes_by_file(collection).values()) == [[CROP]] * 3


def test_a_set_without_any_label_file_or_with_a_wrong_nc_is_refused(tmp_path):
    assert "nc is '3', but must be 1" in refusal(one_image(tmp_path, "", "nc: 3\nnames: [crop]"))
    source = one_image(tmp_path, "")
    (tmp_path / "train/labels").rename(tmp_path / "train/tags")
    assert "no image has a label file" in refusal(source)
