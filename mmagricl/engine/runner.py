"""The task-sequence runner. It knows no method, and neither detection nor counting."""

import copy
import time
import uuid
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from mmengine import Config, ConfigDict
from mmengine.dist import barrier, get_world_size, is_main_process
from mmengine.hooks import Hook
from mmengine.logging import MMLogger
from mmengine.runner import get_priority
from torch import nn
from torch.utils.data import DataLoader

from mmagricl.data.dataset import TaskDataset, seed_for
from mmagricl.data.records import Prediction, Record
from mmagricl.engine.checkpoint import Checkpoint
from mmagricl.engine.config import RUN_KEYS, check_keys
from mmagricl.engine.distributed import start_processes
from mmagricl.engine.hooks.task_hook import Step, TaskHook, clash
from mmagricl.engine.run_folder import CHECKPOINT_FILE, RunFolder, digest
from mmagricl.engine.schedule import Schedule
from mmagricl.engine.scoring import build_metric, gather_results, predict_all, write_results
from mmagricl.engine.step_runner import PROGRESS_FILE, StepRunner, seed_everything
from mmagricl.engine.stored_config import check_stored, stored_form
from mmagricl.errors import InputError
from mmagricl.files import write_text
from mmagricl.hardware import keep_freed_memory, pick_device
from mmagricl.models.base import ContinualModel
from mmagricl.progress import say
from mmagricl.registry import HOOKS, MODELS, PARAM_SCHEDULERS, SCENARIOS, TRANSFORMS, build, config_errors
from mmagricl.scenarios import Scenario

FINAL_FILE = "final.pth"


class TaskSequenceRunner:
    """Trains one MMEngine Runner per task of the config's `scenario`, and scores the model after each.

    `start_from` is another run's task folder: its steps are this scenario's first, and are not trained again.
    `load_from` is a model that has learned other steps: all of this scenario's come after them.
    A `passing` run leaves no model file or results: its caller takes `checkpoint()`.
    """

    def __init__(self, config: Config, scenario: Scenario | None = None, *, passing: bool = False) -> None:
        self.started = time.monotonic()
        check_keys(config)
        self.config = config
        config.setdefault("randomness", ConfigDict())
        self.seed: int = config.randomness.get("seed", 0)
        self.name: str = config.get("name") or Path(config.filename or "run").stem
        self.folder = RunFolder(config.get("work_dir") or Path("work_dirs", self.name))
        self.origin: str | None = config.get("start_from") or config.get("load_from")
        if self.origin and config.get("overwrite") and self.folder.holds(Path(self.origin)):
            raise InputError(
                f"--overwrite would delete {self.origin}, which this run starts from. Choose another --work-dir."
            )
        keep_freed_memory()
        start_processes(config.get("launcher", "none"), pick_device(config.get("device")))
        MMLogger.get_instance(f"mmagricl_{uuid.uuid4().hex}", log_level="ERROR")

        seed_everything(self.seed)
        self.model: ContinualModel = build(MODELS, copy.deepcopy(config.model), "model")
        check_stored(stored_form(config.model), config.filename or "config")
        self.model.place(config.get("device"), config.get("precision", "auto"))
        named = {key: config[key] for key in config if key.endswith("_hook") and config[key]}
        named |= {f"custom_hooks.{i}": hook for i, hook in enumerate(config.get("custom_hooks") or [])}
        built = [(key, _build_hook(hook, key)) for key, hook in named.items()]
        self.hooks = dict(sorted(built, key=lambda pair: get_priority(pair[1].priority)))
        self.task_hooks = {key: hook for key, hook in self.hooks.items() if isinstance(hook, TaskHook)}
        for first in (True, False):
            self._rehearse(Schedule(config, first=first))

        self.scenario: Scenario = scenario or build(SCENARIOS, config.scenario, "scenario")
        if self.scenario.job != self.model.job:
            raise clash(self.model, self.scenario, f"one is for {self.model.job}, the other for {self.scenario.job}")
        self.metric = build_metric(config, self.scenario)
        for hook in self.task_hooks.values():
            hook.check(self.model, list(self.hooks.values()), self.scenario.steps)
        self.digests = [digest(self.scenario.records_of(index)) for index in range(len(self.scenario.steps))]
        self.writes = is_main_process() and not passing
        self.scores: list[dict[str, Any]] = []
        self.predictions: list[Prediction] = []

    def train(self) -> dict[str, Any]:
        """Run the sequence, and return the content of results.json (nothing, if the scenario scores nothing)."""
        options = {name: bool(self.config.get(name)) for name in ("resume", "overwrite")}
        with self.folder.claimed(self._plan(), **options) if is_main_process() else nullcontext():
            barrier()
            if is_main_process():
                write_text(self.folder.path / "config.py", self.config.pretty_text)
            for notice in self.scenario.notices:
                say(notice)
            remaining = range(self._restore(), len(self.scenario.steps))
            if remaining:
                records = [record for index in remaining for record in self.scenario.records_of(index)]
                self.model.check_data(records, self.scenario.source)
            for index in remaining:
                self._learn(index)
                self._close_step(index)
            return self._close_run()

    def checkpoint(self, **rest: Any) -> Checkpoint:
        """Return the model as it is now, with what the hooks carry to a later step."""
        hooks = {key: state for key, hook in self.task_hooks.items() if (state := hook.state_dict())}
        return Checkpoint.of(self.model, self.config.model, hooks=hooks, **rest)

    def _restore(self) -> int:
        """Load the weights to go on from, and return the number of this scenario's steps that they know."""
        done = self.folder.finished_tasks()
        barrier()
        if done:
            checkpoint = Checkpoint.read(self.folder.task(done - 1) / CHECKPOINT_FILE)
            self.scores, self.started = checkpoint.scores, self.started - checkpoint.seconds
            say(f"resuming after step {done}")
        elif source := self.origin:
            checkpoint = Checkpoint.read(Path(source, CHECKPOINT_FILE) if Path(source).is_dir() else source)
        else:
            seed_everything(self.seed)
            self.model.init_weights()
            return 0
        checkpoint.restore(self.model)
        if checkpoint.model != stored_form(self.config.model):
            checkpoint.check_options(self.model)
        if not done and self.config.get("start_from"):
            return self._adopt(checkpoint)
        self._load_hooks(checkpoint)
        return done

    def _load_hooks(self, checkpoint: Checkpoint) -> None:
        for key, hook in self.task_hooks.items():
            if hook.state_dict():
                if key not in checkpoint.hooks:
                    raise InputError(
                        f"{checkpoint.source} holds no state for '{key}'. Give the {CHECKPOINT_FILE} "
                        "of a step that was trained with this hook."
                    )
                hook.load_state_dict(checkpoint.hooks[key])

    def _adopt(self, checkpoint: Checkpoint) -> int:
        """Take over another run's steps."""
        done = len(checkpoint.steps)
        if checkpoint.steps != self.scenario.steps[:done]:
            raise InputError(
                f"start_from: {checkpoint.source} has learned {checkpoint.steps}, "
                f"but this scenario begins with {self.scenario.steps[:done]}."
            )
        if checkpoint.data != self.digests[:done]:
            raise InputError(f"start_from: {checkpoint.source} was trained on other data than this scenario's steps.")
        if done == 1:
            # The other run may have had other hooks, so ours gather their state themselves.
            self._after_task(self._step(self.scenario.task(0).records, 0))
        else:
            self._load_hooks(checkpoint)
        self.scores, self.started = checkpoint.scores[: done - 1], self.started - checkpoint.seconds
        self._close_step(done - 1)
        return done

    def _learn(self, index: int) -> None:
        label = f"step {index + 1}/{len(self.scenario.steps)}"
        say(f"{label}: {', '.join(self.scenario.steps[index])}")
        schedule = Schedule(self.config, first=not self.model.steps)
        step = self.begin_step(index)
        StepRunner(step, schedule, list(self.hooks.values()), self.config, self.folder.task(index), label).train()
        self.end_step(step)

    def begin_step(self, index: int) -> Step:
        """Grow the model for one of the scenario's tasks, and give the hooks that task's data."""
        task, position = self.scenario.task(index), len(self.model.steps)
        seed = seed_for(self.seed, position)
        seed_everything(seed)
        for hook in self.task_hooks.values():
            hook.before_growth(self.model)
        self.model.grow(task.names)
        step = self._step(self.model.prepare(task.records, seed), position)
        for hook in self.task_hooks.values():
            hook.before_task(step)
        self.model.train()
        return step

    def end_step(self, step: Step) -> None:
        self.model.eval().finish(step.dataset.records, step.seed)
        self._after_task(step)

    def _step(self, records: Sequence[Record], position: int) -> Step:
        transforms = _build_transforms(Schedule(self.config, first=position == 0))
        dataset = TaskDataset(records, self.model.names, transforms, self.model.feed())
        return Step(self.model, dataset, seed_for(self.seed, position))

    def _after_task(self, step: Step) -> None:
        for hook in self.task_hooks.values():
            self.model.eval()
            seed_everything(step.seed)
            hook.after_task(step)

    def _close_step(self, index: int) -> None:
        if self.scenario.test:
            self.predictions = predict_all(self.model, self.scenario.test)
            steps = self.scenario.steps
            self.scores.append(self.metric.score(self.scenario.test, self.predictions, steps, index + 1))
        if self.writes:
            progress = {"scores": self.scores, "data": self.digests[: index + 1], "seconds": self._seconds()}
            self.checkpoint(**progress).write(self.folder.task(index) / CHECKPOINT_FILE)
            (self.folder.task(index) / PROGRESS_FILE).unlink(missing_ok=True)

    def _close_run(self) -> dict[str, Any]:
        if self.writes:
            Checkpoint.of(self.model, self.config.model).write(self.folder.path / FINAL_FILE)
        if not self.scenario.test:
            return {}
        predictions = self.predictions or predict_all(self.model, self.scenario.test)
        details = {
            "name": self.name,
            "seed": self.seed,
            **self.metric.inspect(self.scenario.test, predictions),
        }
        steps = self.scenario.steps
        results = gather_results(self.model, self.metric, self.scores, steps, seconds=self._seconds(), **details)
        if self.writes:
            write_results(results, self.folder.path)
        return results

    def _rehearse(self, schedule: Schedule) -> None:
        """Build a schedule's parts once, so that a mistake in a later step's shows now."""
        wrapper = schedule.optim_wrapper(nn.Linear(1, 1))
        for scheduler in schedule.schedulers(1000):
            build(PARAM_SCHEDULERS, {**scheduler, "optimizer": wrapper}, "param_scheduler")
        with config_errors("train_dataloader"):
            DataLoader(TaskDataset([], [], _build_transforms(schedule), id), **schedule.loader)

    def _plan(self) -> dict[str, Any]:
        """All that decides the result, which must be the same when the run is resumed."""
        plan = {key: value for key, value in self.config.to_dict().items() if key not in RUN_KEYS}
        plan["scenario"] = {key: value for key, value in plan["scenario"].items() if key != "data_root"}
        return plan | {
            "the steps": self.scenario.steps,
            "the training data": self.digests,
            "the test data": digest(self.scenario.test),
            "the number of processes": get_world_size(),
        }

    def _seconds(self) -> float:
        return time.monotonic() - self.started


def _build_hook(config: Any, key: str) -> Any:
    options = dict(config)
    priority = options.pop("priority", None)
    hook: Hook = build(HOOKS, options, key)
    hook.priority = priority or hook.priority
    return hook


def _build_transforms(schedule: Schedule) -> list[Any]:
    return [build(TRANSFORMS, transform, "train_dataloader.pipeline") for transform in schedule.pipeline]
