import json
import re
import shutil
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from mmengine.registry import RUNNERS
from tiny import COUNTING_METHODS, DETECTION_METHODS, GRAFT_COUNTER, GRAFT_DETECTOR, run, same, shrunk

from mmagricl import apis
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.engine.config import CONFIGS, check_keys, read_config
from mmagricl.engine.hooks.task_hook import TaskHook
from mmagricl.engine.runner import TaskSequenceRunner
from mmagricl.engine.schedule import Schedule
from mmagricl.engine.step_runner import StepRunner
from mmagricl.errors import InputError
from mmagricl.registry import HOOKS, MODELS, SCENARIOS, build
from mmagricl.scenarios.steps import cut

METHODS = DETECTION_METHODS + COUNTING_METHODS
SHIPPED = sorted(str(path.relative_to(CONFIGS)) for path in CONFIGS.glob("[!_]*/*.py"))
FINETUNE, NAIVE = "finetune/finetune_sddd_small.py", "naive/naive_rosettes_small.py"


def outcome(runner):
    last = Checkpoint.read(runner.folder.task(2) / "checkpoint.pth")
    return [runner.results["matrix"], last.weights, last.hooks]


@pytest.fixture(scope="module")
def built():
    """Many configs share a model."""
    return {}


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_config_builds(name, built):
    config = read_config(name)
    check_keys(config)
    model = built.get(repr(config.model)) or build(MODELS, config.model, "model").to("meta")
    built[repr(config.model)] = model
    assert model.job == SCENARIOS.get(config.scenario.type).job
    hooks = [build(HOOKS, config[key], key) for key in config if key.endswith("_hook")]
    for hook in hooks:
        hook.check(model, hooks, [["a"], ["b"]])
    assert Schedule(config, first=False).length.iterations(1, 100, 4) >= 50
    assert f"Config: configs/{name}" in (CONFIGS / name).with_name("metafile.yml").read_text()


@pytest.mark.parametrize(("classes", "scenarios"), [(7, "6-1 5-2 4-3 3-4 3-2 3-1 1-1"), (47, "42-5 37-10 27-20")])
def test_every_scenario_of_the_papers_tables_can_be_cut(classes, scenarios):
    for steps in scenarios.split():
        assert sum(map(len, cut(list(map(str, range(classes))), steps))) == classes


def test_the_papers_schedule():
    config = read_config("ilod/ilod_sddd.py")
    base, later = Schedule(config, first=True), Schedule(config, first=False)
    assert (base.length.iterations(3, 999, 4), later.length.iterations(2, 999, 4)) == (10000, 5000)
    assert (base.schedulers(10000)[1]["milestones"], later.schedulers(5000)[1]["milestones"]) == ([8000, 9500], [4500])
    assert [group["lr"] for group in later.optim_wrapper(torch.nn.Linear(1, 1)).optimizer.param_groups] == [1e-4, 2e-4]


@pytest.mark.parametrize("config", METHODS)
def test_every_method_trains_three_steps_and_predicts_from_its_file_alone(finished, config):
    runner = finished(config)
    results = json.loads((runner.folder.path / "results.json").read_text())
    assert len(results["tasks"]) == len(results["matrix"]) == 3
    assert results["seconds"] > 0
    assert all((runner.folder.path / name).exists() for name in ("report.html", "config.py", "task_3/train.log"))
    again = Checkpoint.read(runner.folder.path / "final.pth").build().predict(runner.scenario.test)
    for mine, theirs in zip(again, runner.predictions, strict=True):
        assert mine.count == pytest.approx(theirs.count, abs=1e-5)
        assert mine.scores.tolist() == pytest.approx(theirs.scores.tolist(), abs=1e-5)


@pytest.mark.parametrize("config", METHODS)
def test_a_run_stopped_within_and_between_tasks_ends_as_an_unbroken_one(
    finished, data_for, config, tmp_path, monkeypatch
):
    unbroken, save = outcome(finished(config)), StepRunner.save_progress

    def stop_in_step_two(self):
        save(self)
        if len(self.step.model.steps) == 2 and self.iter == 0:
            raise KeyboardInterrupt

    def stop_before_step_three(self):
        if len(self.step.model.steps) == 3:
            raise KeyboardInterrupt

    for stop in (stop_in_step_two, stop_before_step_three):
        monkeypatch.setattr(StepRunner, "save_progress", stop)
        with pytest.raises(KeyboardInterrupt):
            run(config, data_for(config), tmp_path, resume=True, checkpoint_seconds=0)
    assert same(outcome(run(config, data_for(config), tmp_path, resume=True)), unbroken)


@pytest.mark.parametrize("config", METHODS)
def test_mixed_precision_works_with_every_hook(data_for, config, tmp_path):
    runner = run(config, data_for(config), tmp_path, precision="bfloat16", scenario__steps="2-1", train_cfg__iters=2)
    assert runner.model.dtype == torch.bfloat16
    assert all(weights.dtype == torch.float32 and weights.isfinite().all() for weights in runner.model.parameters())


def test_another_seed_gives_another_model(finished, rosettes, tmp_path):
    assert not same(outcome(run(NAIVE, rosettes, tmp_path, randomness__seed=1))[1], outcome(finished(NAIVE))[1])


def test_loader_workers_change_nothing(finished, scenes, tmp_path):
    config = "abr/abr_sddd_small.py"
    assert same(outcome(run(config, scenes, tmp_path, train_dataloader__num_workers=1)), outcome(finished(config)))


def test_methods_share_one_base_training(finished, scenes, tmp_path):
    config = "dynamic_ykd/dynamic_ykd_sddd_small_rehearsal_mma.py"
    shared = run(config, scenes, tmp_path / "a", start_from=str(finished(config).folder.task(0)))
    assert not (tmp_path / "a/task_1/train.log").exists()
    assert same(outcome(shared), outcome(finished(config)))
    other = run(config, scenes, tmp_path / "b", start_from=str(finished(FINETUNE).folder.task(0)))
    assert other.results["matrix"][0] == finished(FINETUNE).results["matrix"][0]
    for options, message in (
        ({"scenario__steps": "2-1"}, "has learned"),
        ({"scenario__evaluate_on": "val"}, "other data"),
    ):
        with pytest.raises(InputError, match=message):
            run(config, scenes, tmp_path / "c", start_from=str(finished(FINETUNE).folder.task(0)), **options)


@pytest.mark.parametrize(
    ("config", "options", "key"),
    [
        (GRAFT_COUNTER, {"model__trunk__blocks": (1, 2)}, "trunk.blocks = [0, 1], but the config has [1, 2]"),
        (GRAFT_COUNTER, {"model__sensors__depth__span": (0, 9)}, "sensors"),
        (NAIVE, {"model__sensors__thermal": None, "model__sensors__ir": {}}, "sensors"),
        (GRAFT_DETECTOR, {"model__branch__dilations": (1, 1, 1, 1)}, "branch.dilations"),
    ],
)
def test_weights_that_fit_but_would_read_images_otherwise_are_refused(finished, tmp_path, config, options, key):
    earlier = finished(config)
    data = earlier.config.scenario.data_root
    for origin in ("start_from", "load_from"):
        with pytest.raises(InputError, match=re.escape(f"was trained with model.{key}")):
            run(config, data, tmp_path / origin, **{origin: str(earlier.folder.task(0))}, **options)


def test_a_loaded_model_may_train_with_other_options_and_keeps_what_it_knew(finished, rosettes, tmp_path):
    earlier = finished(GRAFT_COUNTER)
    options = {"model__branch__dropout": 0.3, "model__trunk__blocks": [0, 1], "model__sensors__thermal__span": None}
    later = run(GRAFT_COUNTER, rosettes, tmp_path, start_from=str(earlier.folder.task(0)), **options)
    assert later.results["matrix"][0] == earlier.results["matrix"][0]


@pytest.fixture
def copied_run(finished, tmp_path):
    return shutil.copytree(finished(GRAFT_DETECTOR).folder.path, tmp_path / "run")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "already holds a run"),
        ({"resume": True, "scenario__steps": "2-1"}, r"differs in: scenario\.steps"),
        ({"resume": True, "model__nms_iou": 0.3}, r"differs in: model\.nms_iou"),
    ],
)
def test_a_finished_run_is_never_overwritten_unasked(copied_run, scenes, options, message):
    before = (copied_run / "final.pth").read_bytes()
    with pytest.raises(InputError, match=message):
        run(GRAFT_DETECTOR, scenes, copied_run, **options)
    assert (copied_run / "final.pth").read_bytes() == before


def test_a_run_is_not_resumed_on_other_pictures(copied_run, scenes, tmp_path):
    moved = shutil.copytree(scenes, tmp_path / "moved")
    run(GRAFT_DETECTOR, moved, copied_run, resume=True)
    shutil.copy(moved / "train/00002.jpg", moved / "train/00001.jpg")
    with pytest.raises(InputError, match="differs in: the training data"):
        run(GRAFT_DETECTOR, moved, copied_run, resume=True)


def test_a_cut_checkpoint_is_refused_and_the_step_before_takes_over(copied_run, finished, scenes):
    last = copied_run / "task_3/checkpoint.pth"
    last.write_bytes(last.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"task_3.checkpoint\.pth is cut short"):
        run(GRAFT_DETECTOR, scenes, copied_run, resume=True)
    last.unlink()
    assert same(outcome(run(GRAFT_DETECTOR, scenes, copied_run, resume=True)), outcome(finished(GRAFT_DETECTOR)))


def test_overwrite_leaves_nothing_of_the_old_run_and_all_else(copied_run, scenes):
    (copied_run / "notes.txt").touch()
    run(GRAFT_DETECTOR, scenes, copied_run, overwrite=True, scenario__steps="joint")
    assert [path.name for path in copied_run.glob("task_*")] == ["task_1"]
    assert (copied_run / "notes.txt").exists()


def test_overwrite_spares_the_model_that_the_run_starts_from(copied_run, scenes):
    for origin in ({"start_from": str(copied_run / "task_1")}, {"load_from": str(copied_run / "final.pth")}):
        with pytest.raises(InputError, match="would delete"):
            run(GRAFT_DETECTOR, scenes, copied_run, overwrite=True, **origin)
    assert (copied_run / "task_1/checkpoint.pth").exists()


def test_two_runs_cannot_share_a_folder(scenes, tmp_path):
    with FileLock(tmp_path / ".lock"), pytest.raises(InputError, match="Another run is using"):
        run(GRAFT_DETECTOR, scenes, tmp_path)


@HOOKS.register_module(force=True)
class Explode(TaskHook):
    def before_task(self, step):
        self.factor = float("nan") if len(step.model.steps) == 2 else 0.0

    def losses(self, trace):
        return {"loss_fuse": torch.tensor(self.factor)}


def test_a_nan_loss_stops_the_run_and_keeps_the_last_good_checkpoint(rosettes, tmp_path):
    with pytest.raises(InputError, match="loss_fuse is no longer finite"):
        run(NAIVE, rosettes, tmp_path, explode_hook={"type": "Explode"}, checkpoint_seconds=0)
    assert [path.relative_to(tmp_path) for path in tmp_path.rglob("*.pth")] == [Path("task_1/checkpoint.pth")]


ILOD = "ilod/ilod_sddd_small.py"
DISTIL = {"type": "DistillationHook", "losses": {"a": {"type": "RoIBoxLoss"}}}


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        (GRAFT_DETECTOR, {"distillation_hook": DISTIL}, "DistillationHook cannot work with GraftDetector"),
        (NAIVE, {"distillation_hook": DISTIL}, "RoIBoxLoss cannot work with FusionCounter"),
        (
            "faster_ilod/faster_ilod_sddd_small.py",
            {"distillation_hook__teacher__head_only": True},
            "FeatureMapLoss cannot work with Teacher",
        ),
        (NAIVE, {"gradient_hook": {"type": "GEMHook"}}, "GEMHook .* MemoryBufferHook"),
        (NAIVE, {"label_hook": {"type": "PseudoLabelHook"}}, "PseudoLabelHook cannot work with FusionCounter"),
        (ILOD, {"penalty_hook": {"type": "EWCHook"}}, "EWCHook cannot work with IncrementalDetector"),
        (ILOD, {"cache_hook": {"type": "FeatureCacheHook"}}, "FeatureCacheHook cannot work with IncrementalDetector"),
        (
            "rehearsal/rehearsal_sddd_small.py",
            {"memory_hook__selector__type": "UncertaintyDiversity"},
            "UncertaintyDiversity cannot work with Inc",
        ),
        ("mclc/mclc_rosettes_small.py", {"memory_hook__capacity": 2}, "capacity is 2, but needs 3"),
        ("dynamic_ykd/dynamic_ykd_sddd_small.py", {"model__detector__backbone__frozen_stages": 0}, "frozen_stages=1"),
        (GRAFT_COUNTER, {"model__sensors__infrared": {}}, "reads 'infrared'"),
        (GRAFT_COUNTER, {"model__branch__type": "DetectionBranch"}, "needs 'instances'"),
        (GRAFT_DETECTOR, {"model__branch__chanels": 8}, "chanels"),
        (GRAFT_DETECTOR, {"model__type": "GraftDetecter"}, "GraftDetecter"),
        (GRAFT_DETECTOR, {"scenario__step": "1-1"}, "'step'"),
        (GRAFT_DETECTOR, {"scenario__steps": [["clovr"]]}, "Did you mean 'clover'"),
        (GRAFT_DETECTOR, {"scenario__data_root": "nowhere"}, "nowhere does not exist"),
        (GRAFT_DETECTOR, {"train_cfg__epoch": 3}, "'epoch'"),
        (GRAFT_DETECTOR, {"optim_wrapper__optimizer__type": "AdamV"}, "no optimizer 'AdamV'"),
        (GRAFT_DETECTOR, {"model__test_turns": [8]}, "test_turns must be"),
        (GRAFT_DETECTOR, {"precission": "float32"}, "Did you mean 'precision'"),
        (GRAFT_DETECTOR, {"train_dataloader__batchsize": 3}, "batchsize"),
        (ILOD, {"later_steps__optim_wrapper__optimizer__rate": 3}, "rate"),
        (ILOD, {"distilation": DISTIL}, "must end in '_hook'"),
        (ILOD, {"start_from": "nowhere"}, "nowhere is not a file"),
    ],
)
def test_a_bad_config_is_refused_by_name_before_training(data_for, config, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(config, data_for(config), tmp_path, **options)
    assert not list(tmp_path.glob("task_*"))


@pytest.mark.parametrize("option", ["scenaro.steps", "seed", "model.detector.test_cfg.rcnn.score_thrr"])
def test_a_misspelt_cfg_option_is_refused(option):
    with pytest.raises(InputError, match=option):
        read_config(ILOD, {option: 1})


def test_mmengine_builds_the_runner_and_tensorboard_gets_the_losses(rosettes, tmp_path):
    visualizer = {"type": "Visualizer", "vis_backends": [{"type": "TensorboardVisBackend"}]}
    runner = RUNNERS.build(shrunk(NAIVE, rosettes, tmp_path, visualizer=visualizer))
    assert isinstance(runner, TaskSequenceRunner)
    runner.train()
    for step in (1, 2, 3):
        assert b"loss_count" in next(tmp_path.glob(f"task_{step}/**/events.out.*")).read_bytes()


def test_several_seeds_give_mean_and_deviation(rosettes, tmp_path, capsys):
    shrunk(NAIVE, rosettes, tmp_path).dump(tmp_path / "naive.py")
    apis.train_seeds(tmp_path / "naive.py", [1, 2])
    first, second = (json.loads((tmp_path / f"seed_{n}/results.json").read_text())["final"]["amse"] for n in (1, 2))
    mean, deviation = (first + second) / 2, abs(first - second) / 2**0.5
    assert re.search(rf"{mean:.2f} +{deviation:.2f}", capsys.readouterr().out)
