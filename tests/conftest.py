import os

import pytest
from tiny import run

from mmagricl.data.drawn.rosettes import draw_rosettes
from mmagricl.data.drawn.scenes import draw_scenes


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["MMAGRICL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """Three classes, several in each image."""
    images = {"train": 10, "val": 3, "test": 4}
    folder = tmp_path_factory.mktemp("scenes")
    return draw_scenes(folder, classes=3, images=images, size=(96, 80), objects=(2, 3), object_size=(22, 34))


@pytest.fixture(scope="session")
def rosettes(tmp_path_factory):
    return draw_rosettes(tmp_path_factory.mktemp("rosettes"), images={"train": 6, "val": 2, "test": 2}, size=48)


@pytest.fixture(scope="session")
def data_for(scenes, rosettes):
    return lambda config: scenes if any(name in config for name in ("sddd", "oppd", "scenes")) else rosettes


@pytest.fixture(scope="session")
def finished(tmp_path_factory, data_for):
    """Give a shrunken config's runner after an unbroken run. Runs are shared, so leave them unchanged."""
    runs = {}

    def get(config):
        if config not in runs:
            runs[config] = run(config, data_for(config), tmp_path_factory.mktemp("run"))
        return runs[config]

    return get
