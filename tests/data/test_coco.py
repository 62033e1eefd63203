import json

import pytest
from label_files import CROP, WEED, annotation, boxes_by_file, coco, noticed, picture, refusal, scene, write

from mmagricl.data.readers import read_data


@pytest.fixture
def saved(tmp_path):
    picture(tmp_path / "a.png")
    picture(tmp_path / "b.png")
    return lambda document: write(tmp_path / "labels.json", document)


@pytest.mark.parametrize(("weed", "pest", "crop"), [(42, 0, 7), (0, 7, 42)])
def test_classes_go_by_name_not_by_id(saved, weed, pest, crop):
    categories = [{"id": weed, "name": "weed"}, {"id": pest, "name": "Pest"}, {"id": crop, "name": "crop"}]
    annotations = [annotation(CROP, category_id=crop), annotation(WEED, category_id=weed)]
    collection = read_data(saved(coco(annotations=annotations, categories=categories)))
    assert collection.classes == ("crop", "Pest", "weed")
    assert boxes_by_file(collection) == {"a.png": [CROP, WEED]}
    assert noticed(collection, "1 class declared without any box: Pest")


@pytest.mark.parametrize("parent", ["plants", "crop"])
def test_roboflows_parent_category_is_no_class(saved, parent):
    names = enumerate([(parent, "none"), ("crop", parent), ("weed", parent)])
    categories = [{"id": n, "name": name, "supercategory": above} for n, (name, above) in names]
    collection = read_data(saved(coco(categories=categories)))
    assert (collection.classes, collection.notices) == (("crop", "weed"), ())
    assert boxes_by_file(collection) == {"a.png": [CROP, WEED]}


def test_a_file_saved_on_windows(tmp_path):
    first, second = picture(tmp_path / "田/苗 1.JPG"), picture(tmp_path / "田/b.PNG")
    text = json.dumps(coco(["田/苗 1.JPG", "田\\B.png"]), ensure_ascii=False, indent=1).replace("\n", "\r\n")
    collection = read_data(write(tmp_path / "labels.JSON", "\ufeff" + text))
    assert [record.path for record in collection.records] == [first, second]
    assert boxes_by_file(collection)["苗 1.JPG"] == [CROP, WEED]


@pytest.mark.parametrize(("first", "second", "reference"), [("x", "y", "y"), (0, 1, "1"), (0, 1, 1.0)])
def test_ids_may_be_text_and_annotation_ids_may_repeat(saved, first, second, reference):
    images = [{"id": first, "file_name": "a.png"}, {"id": second, "file_name": "b.png"}]
    document = coco(images=images, annotations=[annotation(CROP, first), annotation(WEED, reference)])
    assert boxes_by_file(read_data(saved(document))) == {"a.png": [CROP], "b.png": [WEED]}


def test_boxes_are_clipped_dropped_or_ignored_with_notice(saved):
    annotations = [
        annotation(CROP, area=0),
        annotation(("weed", 48, 32, 72, 56), iscrowd="0"),
        annotation(("crop", 30, 10, 30, 20)),
        annotation(("weed", 70, 10, 80, 20)),
        annotation(WEED, iscrowd=1),
    ]
    collection = read_data(saved(coco(["a.png", "b.png"], annotations)))
    assert boxes_by_file(collection) == {
        "a.png": [CROP, ("weed", 48, 32, 64, 48), (*WEED, "ignored")],
        "b.png": [],
    }
    assert noticed(collection, "1 box clipped")
    assert noticed(collection, "2 boxes dropped")


def test_labels_must_describe_the_upright_image(saved, tmp_path):
    picture(tmp_path / "quarter.jpg", scene(96, 40), orientation=6)
    image = {"id": 1, "file_name": "quarter.jpg"}
    (record,) = read_data(saved(coco(images=[image | {"width": 40, "height": 96}]))).records
    assert (record.width, record.height) == (40, 96)
    message = refusal(saved(coco(images=[image | {"width": 96, "height": 40}])))
    assert all(part in message for part in ("quarter.jpg", "96 by 40", "40 by 96", "orientation tag is 6"))


def test_every_fault_is_listed_at_once(saved, tmp_path):
    write(tmp_path / "empty.png", "")
    document = coco(
        ["a.png", "gone.png", "empty.png", "b.png"],
        [
            annotation(CROP, id=2, category_id=9),
            annotation(CROP, id=3, image_id=5),
            annotation(CROP, id=4, bbox=[1, 2, 3]),
            annotation(CROP, id=5, bbox=[1, 2, 3, float("nan")]),
        ],
    )
    document["images"][0] |= {"width": 128, "height": 96}
    document["images"] += [{"id": 1, "file_name": "b.png"}, {"id": 9, "file_name": "b.png"}]
    message = refusal(saved(document))
    for fault in (
        "labels.json has 9 faults",
        "annotation 2: category 9",
        "annotation 3: image 5",
        "annotation 4: bbox is [1, 2, 3]",
        "annotation 5: a value of bbox is nan",
        "id 1 is given to both a.png and b.png",
        "128 by 96, but is 64 by 48",
        "gone.png is not found",
        "empty.png: the file is empty",
        "b.png is already labelled",
    ):
        assert fault in message


def test_a_nameless_category_is_one_fault(saved):
    message = refusal(saved(coco(categories=[{"id": 1}, {"id": 2, "name": "weed"}])))
    assert message.endswith("labels.json, category number 1: name is missing, but must be a name. Correct it.")


def test_a_cut_file_names_its_line(saved):
    assert "labels.json: is not valid JSON (Expecting value: line 2" in refusal(saved('{"images":\n'))
