"""Runs as real processes: through mim, killed, and on two ranks."""

import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from tiny import GRAFT_COUNTER, GRAFT_DETECTOR, run, same, shrunk

from mmagricl.engine.checkpoint import Checkpoint

ROOT = Path(__file__).parents[2]
KILLS = int(os.environ.get("MMAGRICL_TEST_KILLS", "3"))
FAMILIES = [
    GRAFT_DETECTOR,
    GRAFT_COUNTER,
    "dynamic_ykd/dynamic_ykd_sddd_small_rehearsal_mma.py",
    "abr/abr_sddd_small.py",
    "pseudo_labels/pseudo_labels_sddd_small.py",
    *(f"{name}/{name}_rosettes_small.py" for name in ("mclc", "gem", "agem", "ewc")),
]
RANK = """
import os, sys, torch
from mmagricl.engine.config import read_config
from mmagricl.engine.runner import TaskSequenceRunner
for config in sys.argv[2:]:
    runner = TaskSequenceRunner(read_config(config, {"launcher": sys.argv[1]}))
    results = runner.train()
    hooks = {key: hook.state_dict() for key, hook in runner.task_hooks.items()}
    torch.save([dict(runner.model.state_dict()), hooks, results["steps"]], f"{config}.{os.environ['RANK']}")
"""


def dumped(config, data, folder, **options):
    folder.mkdir(exist_ok=True)
    shrunk(config, data, folder / "run", **options).dump(folder / "tiny.py")
    return folder / "tiny.py"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_mim_trains_and_tests_with_a_space_in_the_path(scenes, tmp_path):
    config = dumped(GRAFT_DETECTOR, "elsewhere", tmp_path)
    (tmp_path / "my data, 2").symlink_to(scenes)
    mim = [Path(sys.executable).with_name("mim")]
    options = ["--gpus", "0", "--cfg-options", f"scenario.data_root={tmp_path / 'my data, 2'}", "scenario.steps=2-1"]
    subprocess.run([*mim, "train", "mmagricl", config, *options], check=True)
    subprocess.run([*mim, "test", "mmagricl", config, "--checkpoint", tmp_path / "run/final.pth", *options], check=True)
    trained, tested = (json.loads((tmp_path / name / "results.json").read_text()) for name in ("run", "run/test"))
    assert len(trained["tasks"]) == 2
    assert tested["final"]["per_class"] == pytest.approx(trained["final"]["per_class"])


def test_mim_starts_two_ranks(scenes, tmp_path):
    ranks = ["--launcher", "pytorch", "--gpus", "2", "--port", str(free_port())]
    command = [Path(sys.executable).with_name("mim"), "train", "mmagricl", dumped(GRAFT_DETECTOR, scenes, tmp_path)]
    subprocess.run([*command, *ranks], check=True, timeout=200)
    assert json.loads((tmp_path / "run/run.json").read_text())["the number of processes"] == 2
    assert len(json.loads((tmp_path / "run/results.json").read_text())["matrix"]) == 3


def test_a_run_killed_at_any_moment_resumes_to_the_same_result(scenes, tmp_path):
    """Progress is saved at every iteration, so most kills land in the writing of a checkpoint or the cache."""
    options = {"train_cfg__iters": 20, "checkpoint_seconds": 0}
    unbroken = run(GRAFT_DETECTOR, scenes, tmp_path / "unbroken", **options)
    config = dumped(GRAFT_DETECTOR, scenes, tmp_path, feature_cache_hook__directory=str(tmp_path / "cache"), **options)
    command, moments = [sys.executable, ROOT / "tools/train.py", config, "--resume"], random.Random(0)

    def stop(how, within):
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            assert any(line.startswith(("step", "resuming")) for line in process.stderr)
            time.sleep(moments.uniform(0, within))
            process.send_signal(how)
            assert "Traceback" not in process.stderr.read()
        return process.returncode

    def finish():
        subprocess.run(command, check=True)
        assert json.loads((tmp_path / "run/results.json").read_text())["matrix"] == unbroken.results["matrix"]
        assert same(Checkpoint.read(tmp_path / "run/final.pth").weights, dict(unbroken.model.state_dict()))
        assert not list((tmp_path / "run").rglob("*.partial"))

    # A shell's background job ignores Ctrl-C, and so would its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert stop(signal.SIGINT, 0.05) == 130
    kills = 0
    while kills < KILLS:
        if kills % 2 == 0:
            shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        status = stop(signal.SIGKILL, 0.6)
        assert status in (0, -signal.SIGKILL)
        kills += status != 0
        if kills < KILLS and (tmp_path / "run/results.json").exists():
            finish()
            shutil.rmtree(tmp_path / "run")
    finish()


def test_two_live_runs_share_a_cache_too_small_for_them(scenes, finished, tmp_path):
    cache = {"feature_cache_hook__directory": str(tmp_path / "cache"), "feature_cache_hook__max_gigabytes": 2e-4}
    configs = [dumped(GRAFT_DETECTOR, scenes, tmp_path / name, **cache) for name in "ab"]
    runs = [subprocess.Popen([sys.executable, ROOT / "tools/train.py", config]) for config in configs]
    assert [each.wait(200) for each in runs] == [0, 0]
    expected = finished(GRAFT_DETECTOR).model.state_dict()
    for name in "ab":
        torch.testing.assert_close(Checkpoint.read(tmp_path / name / "run/final.pth").weights, dict(expected))
    assert 0 < sum(entry.stat().st_size for entry in (tmp_path / "cache").iterdir()) < 1.2 * 2e5


def test_importing_and_opening_models_prints_nothing():
    code = "import sys; from mmagricl.apis.saved_model import SavedModel; [*map(SavedModel, sys.argv[1:])]"
    command = [sys.executable, "-c", code, *(ROOT / "tests/format_1").glob("*.pth")]
    assert subprocess.check_output(command, stderr=subprocess.STDOUT, text=True) == ""


@pytest.fixture(scope="module")
def two_ranks(data_for, tmp_path_factory):
    root = tmp_path_factory.mktemp("ranks")
    (root / "rank.py").write_text(RANK)
    files = {config: dumped(config, data_for(config), root / str(i)) for i, config in enumerate(FAMILIES)}
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={free_port()}"]
    subprocess.run([*torchrun, root / "rank.py", "pytorch", *files.values()], check=True, timeout=400)
    return {config: [torch.load(f"{file}.{rank}") for rank in (0, 1)] for config, file in files.items()}


@pytest.mark.parametrize("config", FAMILIES)
def test_two_ranks_end_with_identical_weights_hooks_and_scores(two_ranks, config):
    assert len(two_ranks[config][0][2]) == 3
    assert same(*two_ranks[config])


def test_no_sample_counts_twice(two_ranks, finished):
    weights, alone = two_ranks[GRAFT_DETECTOR][0][0], finished(GRAFT_DETECTOR).model.arbiter
    assert torch.equal(weights["arbiter.counts"], alone.counts)
    assert torch.allclose(weights["arbiter.scatter"], alone.scatter, atol=1e-3)
    assert [domain["images"] for domain in two_ranks[GRAFT_COUNTER][0][2][-1]["domains"].values()] == [2, 2, 2]


def test_the_slurm_launcher_reads_its_ranks_from_the_environment(scenes, tmp_path):
    config = dumped(GRAFT_DETECTOR, scenes, tmp_path)
    slurm = os.environ | {
        "SLURM_NTASKS": "2",
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(free_port()),
        "OMP_NUM_THREADS": "1",
    }
    command = [sys.executable, ROOT / "tools/train.py", config, "--launcher", "slurm"]
    ranks = [subprocess.Popen(command, env=slurm | {"SLURM_PROCID": rank}) for rank in "01"]
    assert [rank.wait(200) for rank in ranks] == [0, 0]
    assert json.loads((tmp_path / "run/run.json").read_text())["the number of processes"] == 2
