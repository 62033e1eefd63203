import numpy as np
import pytest
from evaluation.made_up import found, plant, scene

from mmagricl.data.records import Prediction
from mmagricl.evaluation.pictures import class_colour, draw_prediction

GREY = (90, 90, 90)


def ground(width=400, height=400):
    return np.full((height, width, 3), 90, np.uint8)


def test_boxes_are_drawn_in_place_on_a_copy():
    image = ground()
    truth = scene(("weed", (250, 250, 350, 350)))
    picture = draw_prediction(image, found(("crop", (50, 60, 150, 200), 0.9)), truth)
    assert picture.getpixel((50, 130)) == picture.getpixel((100, 200)) == class_colour("crop")
    assert picture.getpixel((250, 300)) == (255, 255, 255)
    assert picture.getpixel((100, 130)) == GREY
    assert (image == 90).all()
    assert class_colour("crop") != class_colour("weed")


def test_a_tiny_image_is_enlarged_with_its_boxes():
    picture = draw_prediction(ground(64, 48), found(("crop", (8, 8, 24, 24), 0.9)))
    assert picture.width == 6 * 64
    assert picture.getpixel((6 * 8, 6 * 16)) == class_colour("crop")


@pytest.mark.parametrize("half", [15, 3])
def test_labels_leave_hundreds_of_small_plants_visible(half):
    corners = [(x, y) for x in range(0, 136 * half, 7 * half) for y in range(3 * half, 96 * half, 7 * half)]
    prediction = found(*(("crop", (x, y, x + 2 * half, y + 2 * half), 0.5) for x, y in corners))
    picture = draw_prediction(ground(140 * half, 100 * half), prediction)
    assert {picture.getpixel((x + half, y + half)) for x, y in corners} == {GREY}
    assert {picture.getpixel((x, y + half)) for x, y in corners} == {class_colour("crop")}


@pytest.mark.parametrize("box", [(-50, -50, 900, 900), (30, 30, 10, 10), (5, 5, 5, 5), (1e9, 0, 2e9, 9)])
@pytest.mark.parametrize("size", [(1, 1), (400, 3)])
def test_odd_boxes_and_names_are_drawn(size, box):
    picture = draw_prediction(ground(*size), found(("苗\nmaïs", box, 0.5)))
    assert (np.asarray(picture) == class_colour("苗\nmaïs")).all(axis=2).any()


def test_count_interval_truth_and_unfamiliarity_each_show():
    pictures = [
        draw_prediction(ground(), Prediction(count=4.2)),
        draw_prediction(ground(), Prediction(count=7.2)),
        draw_prediction(ground(), Prediction(count=4.2, interval=(3, 6))),
        draw_prediction(ground(), Prediction(count=4.2), plant("a", 0)),
        draw_prediction(ground(), Prediction(count=4.2, unfamiliar=True)),
    ]
    assert len({picture.tobytes() for picture in pictures}) == len(pictures)
    assert [picture.getpixel((0, 0)) == GREY for picture in pictures] == [True] * 4 + [False]
