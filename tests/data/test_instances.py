from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from mmagricl.data.instances import counted_leaves, leaves_of
from mmagricl.data.records import Record
from mmagricl.errors import InputError


@pytest.fixture
def with_rows(tmp_path):
    def record(text, **fields):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.txt"
        path.write_bytes(text.encode())
        return Record(Path("a"), 8, 8, instances=path, **fields)

    return record


def test_a_mask_outlines_a_leaf_per_colour(tmp_path):
    mask = np.zeros((8, 8, 3), np.uint8)
    mask[:2, :2], mask[4:, 4:6] = (255, 0, 0), (0, 9, 0)
    Image.fromarray(mask).save(tmp_path / "a.png")
    maps, outlined = leaves_of(Record(Path("a"), 8, 8, instances=tmp_path / "a.png"), 4)
    assert outlined
    assert sorted(maps.sum((0, 1))) == [1, 2]


def test_boxes_become_gaussians(with_rows):
    maps, outlined = leaves_of(with_rows("0 0.125 0.625 1 0.2\n\n"), 4)
    assert not outlined
    assert maps[2, :, 0] == pytest.approx(np.exp([0, -0.5, -2, -4.5]))


def test_polygons_and_the_boxes_among_them_are_filled(with_rows):
    maps, outlined = leaves_of(with_rows("0 0 0 1 0 0 1\n0 0.75 0.875 0.5 0.25\n"), 2)
    assert outlined
    assert maps[..., 0] == pytest.approx(np.array([[1, 0.5], [0.5, 0]]), abs=0.01)
    assert maps[..., 1] == pytest.approx(np.array([[0, 0], [0, 0.5]]), abs=0.01)


def test_leaves_follow_the_view(with_rows):
    assert leaves_of(with_rows("0 0 0 0.4 0 0 0.4", view=1), 2).maps[..., 0].nonzero() == ([0], [1])


@settings(derandomize=True, max_examples=40, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.floats(-0.05, 1.05), st.floats(-0.05, 1.05)), min_size=3, max_size=6), st.integers(2, 40))
def test_no_polygon_is_too_thin_or_too_far_out_to_be_seen(with_rows, points, size):
    assert leaves_of(with_rows("0 " + " ".join(f"{x} {y}" for x, y in points)), size).maps.sum() > 0


@pytest.mark.parametrize("row", ["0 12 40 9 9", "0 0.5 0.5", "0", "0 0.1 0.2 0.3", "0 a b c d"])
def test_a_row_that_is_no_box_or_polygon_is_refused_by_file(with_rows, row):
    with pytest.raises(InputError, match=r"0\.txt cannot be read as instances"):
        leaves_of(with_rows(row), 4)


@pytest.mark.parametrize(("rows", "count", "used"), [(2, 2, True), (0, 0, True), (2, 3, False), (0, 5, False)])
def test_only_instances_that_agree_with_the_count_say_where_the_ground_is(with_rows, rows, count, used):
    assert (counted_leaves(with_rows("0 0.5 0.5 0.2 0.2\n" * rows, count=count), 4) is not None) == used
