import base64
import csv
import io
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from evaluation.made_up import counting_run, detection_run, saved
from PIL import Image

from mmagricl.errors import InputError
from mmagricl.evaluation.pictures import class_colour
from mmagricl.evaluation.report import write_report
from mmagricl.evaluation.report.charts import Axes
from mmagricl.evaluation.tables import Spread

TASKS = [["a", "b", "c"], ["d"]]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for key, value in attrs if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data + "\n"

    @property
    def pictures(self):
        return [Image.open(io.BytesIO(base64.b64decode(s.split(",")[1]))) for s in self.links if s[0] != "#"]


def rows(path):
    with path.open(encoding="utf-8", newline="") as stream:
        return {next(iter(row.values())): row for row in csv.DictReader(stream)}


def test_seeds_are_pooled_and_compared_with_the_closest_joint_run(tmp_path):
    runs = [
        *(detection_run(TASKS, lost, name="graft_sddd", seed=len(lost)) for lost in ("a", "ab", "abc")),
        detection_run([list("abcd")], "ab", name="ilod_sddd"),
        detection_run([list("abcd")], "a", name="graft_sddd_joint"),
        detection_run([list("xy")], name="graft_sddd"),
        counting_run([["a"], ["b"]], [(1, 9), (4, 1)], name="mclc"),
    ]
    folders = [saved(tmp_path / "runs" / str(number), run) for number, run in enumerate(runs)]
    page = Page(write_report([tmp_path / "runs", folders[0]], tmp_path))

    methods = rows(tmp_path / "detection_methods.csv")
    assert list(methods) == ["graft_sddd (3-1)", "ilod_sddd (joint)", "graft_sddd_joint (joint)"]
    figures = [float(methods["graft_sddd (3-1)"][key]) for key in ("seeds", "all", "all deviation", "% of joint")]
    assert figures == pytest.approx([3, 50, 25, 100 * 50 / 75])
    assert "50.0 ± 25.0" in page.text
    assert r"50.0 $\pm$ 25.0" in (tmp_path / "detection_methods.tex").read_text()
    assert float(rows(tmp_path / "detection_method1_matrix.csv")["2"]["a, b, c"]) == pytest.approx(100 / 3)
    assert list(rows(tmp_path / "detection2_per_class.csv")) == ["x", "y"]
    assert float(rows(tmp_path / "counting_methods.csv")["mclc (2 steps)"]["BWT"]) == 3


def test_worst_images_are_embedded_or_skipped_when_gone(tmp_path):
    image = tmp_path / "leaf.png"
    Image.new("RGB", (640, 480), (90, 90, 90)).save(image)
    runs = [
        saved(tmp_path / "boxes", detection_run(TASKS, "a", image)),
        saved(tmp_path / "counts", counting_run([["a"]], [[4]], image)),
    ]
    page = Page(write_report(runs, tmp_path))
    assert all(link.startswith(("#", "data:image/jpeg")) for link in page.links)
    assert not page.tags & {"script", "link", "iframe"}
    boxes, _ = page.pictures
    # Class d was found at x = 30 to 38 of 64, whatever the size of the file.
    assert np.abs(np.subtract(boxes.getpixel((6 * 30 + 1, 6 * 16)), class_colour("d"))).max() < 50

    image.unlink()
    page = Page(write_report(runs, tmp_path))
    assert not page.pictures
    assert "leaf.png" in page.text


@pytest.mark.parametrize("job", ["detection", "counting"])
def test_names_stay_text(tmp_path, job):
    names = ["<b>x</b>", "=1+1", "../x", "a_b%", '"><b>']
    tasks, more = [[name] for name in names], {"name": "=../<b>run</b>", "image": "<b>.png"}
    run = detection_run(tasks, names[:2], **more) if job == "detection" else counting_run(tasks, np.eye(5), **more)
    out = tmp_path / "out"
    page = Page(write_report([saved(tmp_path / "run", run)], out))

    assert "b" not in page.tags
    assert all(name in page.text for name in names)
    assert {path.parent for path in tmp_path.rglob("*.*")} == {out, tmp_path / "run"}
    cells = [cell for path in out.glob("*.csv") for cell in re.split(r'[,"\r\n]', path.read_text())]
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)
    latex = "".join(path.read_text() for path in out.glob("*.tex"))
    assert r"a\_b\%" in latex
    assert not re.search(r"(?<!\\)[_%]|[<>]", latex)


def test_a_run_with_nothing_to_score_and_no_extras_is_reported(tmp_path):
    run = detection_run([["a"], ["b"]])
    unscored = {"all": None, "per_class": {"a": None, "b": None}}
    bare = {"job": "detection", "tasks": run["tasks"], "matrix": [[None, None]], "final": unscored}
    page = Page(write_report([saved(tmp_path / "mine", bare | {"steps": [{"learned": 2, **unscored}]})], tmp_path))
    assert "mine (1-1)" in page.text
    assert "None" not in page.text


def test_a_folder_without_runs_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no results\.json"):
        write_report([tmp_path], tmp_path)
    assert not list(tmp_path.iterdir())


def test_points_are_placed_on_round_axes():
    course = [(3, Spread(30, 6)), (4, Spread(None)), (7, Spread(10))]
    axes = Axes.around([course])
    assert [text for _, text in axes.y_ticks()] == ["0", "10", "20", "30", "40"]
    assert [point[:4] for point in axes.points(course)] == [(0, 25, 40, 10), (100, 75, 75, 75)]
