import numpy as np
import pytest
from label_files import noticed, picture, refusal, write

from mmagricl.data.readers import read_data

SEMICOLONS = "rgb;count;crop;split\r\nrgb\\a.png;7,0;maïs;train\r\nrgb\\b.png;0,0;blé;test\r\n"


@pytest.fixture
def saved(tmp_path):
    picture(tmp_path / "rgb/a.png")
    picture(tmp_path / "rgb/b.png")
    picture(tmp_path / "depth/a.png", np.full((9, 9), 612, np.uint16))
    return lambda text: write(tmp_path / "manifest.csv", text)


def rows(collection):
    return [(r.path.stem, r.count, r.columns["crop"], r.split) for r in collection.records]


def test_semicolons_decimal_commas_and_backslashes(saved):
    assert rows(read_data(saved("\ufeff" + SEMICOLONS))) == [
        ("a", 7, "maïs", "train"),
        ("b", 0, "blé", "test"),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_ask_for_utf8(saved, encoding):
    assert "manifest.csv: is not UTF-8 text" in refusal(saved(SEMICOLONS.encode(encoding)))


def test_a_spreadsheet_with_a_title_and_empty_rows(saved):
    text = (
        "Leaf counts; greenhouse 2,,,,\r\n,,,,\r\nRGB, Count ,Crop,Split,Notes\r\n"
        'rgb/a.png,6.0,bean,Train,"wilted,\r\nwatered late"\r\n\r\n,,,,\r\n'
        "rgb/b.png, 2,Bean ,TEST,\r\n,,,,\r\n"
    )
    collection = read_data(saved(text))
    assert rows(collection) == [("a", 6, "bean", "train"), ("b", 2, "bean", "test")]
    assert collection.records[0].columns == {"crop": "bean", "notes": "wilted, watered late"}
    assert noticed(collection, "Column crop: merged the spellings 'bean', 'Bean'")
    assert "line 8: count is 'two'" in refusal(saved(text.replace(" 2,Bean", "two,Bean")))


def test_a_sensor_may_be_absent_unless_it_is_required(saved, tmp_path):
    source = saved("rgb,depth,count,group,instances\nrgb/a.png,depth/a.png,5,p1,rgb/b.png\nrgb/b.png,,3,,\n")
    first, second = read_data(tmp_path).records
    assert (first.sensors, first.instances) == ({"depth": tmp_path / "depth/a.png"}, tmp_path / "rgb/b.png")
    assert (first.width, first.height, first.group, first.split, first.columns) == (64, 48, "p1", None, {})
    assert (second.sensors, second.instances, second.group) == ({}, None, None)
    assert "line 3: the depth cell is empty" in refusal(source, required=["depth"])
    assert "has no column thermal" in refusal(source, required=["thermal"])


def test_any_column_can_be_a_sensor(saved, tmp_path):
    collection = read_data(saved("rgb,IR,count\nrgb/a.png,rgb/b.png,5\n"), sensors=["ir"])
    assert collection.records[0].sensors == {"ir": tmp_path / "rgb/b.png"}
    assert noticed(collection, "1 ir image in colour")


@pytest.mark.parametrize("cell", ["12", "+12", "12.00", '"12,0"', "1.200000e+01"])
def test_spellings_of_a_count(saved, cell):
    assert read_data(saved(f"rgb,count\nrgb/a.png,{cell}\n")).records[0].count == 12


def test_counts_are_optional_for_prediction(saved):
    source = saved("rgb\nrgb/a.png\n")
    assert read_data(source, labelled=False).records[0].count is None
    assert "has no column count" in refusal(source)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("rgb/b.png,4.5,p2,test", "count is '4.5'"),
        ("rgb/b.png,-1,p2,test", "count is '-1'"),
        ("rgb/b.png,,p2,test", "there is no count"),
        ("rgb/b.png,2.000,p2,test", "count 2.000 could be 2 or 2000"),
        ("rgb/b.png,4,0,p2,test", "5 cells stand under 4 headings"),
        ("rgb/b.png,4,p2,tset", "split is 'tset'"),
        ("rgb/b.png,4,p2", "split is missing"),
        ('rgb/b.png,4,"p2,test', "a quotation mark is never closed"),
        ("rgb/c.png,4,p2,test", "rgb/c.png is not found"),
        ("rgb/../rgb/a.png,3,p2,test", "the image a.png of line 2 is in both train and test"),
        ("rgb/a.png,4,p1,train", "the image a.png has another count or group on line 2"),
        ("rgb/b.png,4,P1,test", "the group p1 of line 2 is in both train and test"),
    ],
)
def test_a_bad_row_is_named_by_its_line(saved, row, cause):
    source = saved(f"rgb,count,group,split\nrgb/a.png,3,p1,train\n{row}\n")
    assert refusal(source).startswith(f"{source}, line 3: {cause}")


def test_all_faults_of_all_rows_are_listed(saved, tmp_path):
    write(tmp_path / "depth/b.png", "")
    message = refusal(saved("rgb,depth,count\ngone.png,,x\nrgb/b.png,depth/b.png,1\n"))
    for fault in ("3 faults", "line 2: count", "line 2: gone.png", "b.png: the file is empty"):
        assert fault in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no column rgb, count"),
        ("rgb,count\n", "holds no labelled image"),
        ("rgb,count,Count\nrgb/a.png,1,2\n", "two columns are headed count"),
    ],
)
def test_a_table_that_cannot_be_used(saved, text, cause):
    assert cause in refusal(saved(text))
