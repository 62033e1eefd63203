"""The real data sets, from the folder that $MMAGRICL_DATA names."""

import os
from pathlib import Path

import pytest

from mmagricl.engine.config import read_config
from mmagricl.registry import SCENARIOS, build

pytestmark = pytest.mark.realdata


def scenario_of(config, name):
    root = Path(os.environ.get("MMAGRICL_DATA", "data"), name)
    if not root.is_dir():
        pytest.skip(f"{root} is absent; set MMAGRICL_DATA to the folder that holds {name}/")
    return build(SCENARIOS, read_config(config, {"scenario.data_root": str(root)}).scenario, "scenario")


def test_sddd_is_cut_as_in_the_paper():
    scenario = scenario_of("graft/graft_sddd.py", "sddd")
    assert (len(scenario.train), len(scenario.test)) == (1757, 743)
    assert sum(len(record.boxes) for record in scenario.train + scenario.test) == 5707
    assert scenario.steps[1:3] == [["Gray Mold"], ["Leaf Spot"]]


def test_the_leaves_benchmark_has_its_four_crops():
    scenario = scenario_of("graft/graft_leaves.py", "leaves")
    assert [len(scenario.task(index).records) for index in range(4)] == [720, 295, 45, 53]
    assert len(scenario.test) == 277
