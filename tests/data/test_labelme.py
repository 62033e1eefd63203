from label_files import CROP, boxes_by_file, labelme, noticed, picture, refusal, shape, write

from mmagricl.data.readers import read_data


def test_each_shape_gives_its_extent(tmp_path):
    picture(tmp_path / "a.png")
    shapes = [
        shape("crop", [[24, 24], [8, 8]], "rectangle"),
        shape("weed", [[44, 14], [50, 22]], "circle"),
        shape("pest", [[36, 28], [48, 36], [36, 44], [24, 36]], None),
        shape("stem", [[16, 16]], "point"),
        shape("weed", [[40, 8], [40, 32], [16, 32], [16, 8]], "rectangle"),
    ]
    write(tmp_path / "a.json", labelme("a.png", *shapes))
    collection = read_data(tmp_path)
    expected = [CROP, ("weed", 34, 4, 54, 24), ("pest", 24, 28, 48, 44), ("weed", 16, 8, 40, 32)]
    assert boxes_by_file(collection) == {"a.png": expected}
    assert collection.classes == ("crop", "pest", "weed")
    assert noticed(collection, "1 point skipped")


def test_windows_paths_and_stray_spellings(tmp_path):
    images = [picture(tmp_path / f"images/{stem}.png") for stem in "ab"]
    for stem, label in (("a", "weed "), ("b", "Weed")):
        write(
            tmp_path / f"labels/{stem}.json",
            labelme(f"..\\images\\{stem}.png", shape(label, [[1, 2], [3, 4]])),
        )
    for source in (tmp_path, tmp_path / "labels"):
        collection = read_data(source)
        assert [record.path for record in collection.records] == images
        assert boxes_by_file(collection) == {"a.png": [("weed", 1, 2, 3, 4)], "b.png": [("weed", 1, 2, 3, 4)]}
        assert noticed(collection, "merged the spellings 'weed ', 'Weed'")


def test_stale_paths_unlabelled_images_and_other_files_are_noticed(tmp_path):
    picture(tmp_path / "a.png")
    picture(tmp_path / "unlabelled.png")
    write(tmp_path / "a.json", labelme("C:\\Users\\me\\IMG_1.png"))
    write(tmp_path / "settings.json", {"zoom": 2})
    write(tmp_path / "._a.json", b"\x00\x05")
    collection = read_data(tmp_path)
    assert boxes_by_file(collection) == {"a.png": [CROP]}
    for notice in ("1 image found by file name", "no labels: unlabelled.png", "nor VOC: settings.json"):
        assert noticed(collection, notice)


def test_faults_of_all_files_are_listed(tmp_path):
    picture(tmp_path / "a.png")
    shapes = shape("", [[1, 2], [3, 4]]), shape("crop", [[1, 2], [3]]), shape("crop", [[1, 2]], "star")
    write(tmp_path / "a.json", labelme("a.png", *shapes))
    write(tmp_path / "b.json", labelme("b.png"))
    message = refusal(tmp_path)
    for fault in ("shape 1: label", "shape 2: points", "shape 3: shape_type", "b.json: its image b.png"):
        assert fault in message
