"""MMEngine's Runner, for one step of a sequence."""

import copy
import logging
import random
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config
from mmengine.dist import broadcast, get_rank, get_world_size, is_main_process
from mmengine.hooks import Hook
from mmengine.logging import MessageHub, MMLogger
from mmengine.runner import Runner
from mmengine.visualization import Visualizer
from torch import nn
from torch.utils.data import DataLoader

from mmagricl.data.dataset import TaskSampler, seed_for
from mmagricl.engine.checkpoint import load_tensors, save_tensors
from mmagricl.engine.hooks.task_hook import Step, TaskHook
from mmagricl.engine.learner import Learner
from mmagricl.engine.schedule import Schedule
from mmagricl.progress import bar
from mmagricl.registry import config_errors

PROGRESS_FILE = "progress.pth"


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed(seed)


class StepRunner(Runner):
    """Trains a model that is already built, placed and initialised, and resumes from `PROGRESS_FILE`."""

    def __init__(
        self, step: Step, schedule: Schedule, hooks: Sequence[Hook], config: Config, folder: Path, label: str
    ) -> None:
        self.step = step
        task_hooks = [hook for hook in hooks if isinstance(hook, TaskHook)]
        learner = Learner(step.model, task_hooks)
        with config_errors("train_dataloader"):
            sampler = TaskSampler(len(step.dataset), step.seed)
            loader = DataLoader(step.dataset, sampler=sampler, collate_fn=list, **schedule.loader)
        images = sum(record.view == 0 for record in step.dataset.records)
        batch = (loader.batch_size or 1) * get_world_size()
        iterations = schedule.length.iterations(len(step.model.steps[-1]), images, batch)
        optim_wrapper = schedule.optim_wrapper(step.model)
        optim_wrapper.hooks = task_hooks
        self._progress_file = folder / PROGRESS_FILE
        defaults = {
            "checkpoint": None,
            "sampler_seed": None,
            "logger": {"type": "LoggerHook", "interval": min(iterations, 50)},
        }
        super().__init__(
            learner,
            str(folder),
            train_dataloader=loader,
            train_cfg={"by_epoch": False, "max_iters": iterations},
            optim_wrapper=optim_wrapper,
            param_scheduler=schedule.schedulers(iterations) or None,
            default_hooks=defaults | dict(config.get("default_hooks") or {}),
            custom_hooks=[*hooks, _Pacer(label, config.get("checkpoint_seconds", 60))],
            log_processor={"by_epoch": False},
            visualizer=copy.deepcopy(config.get("visualizer") or {"type": "Visualizer", "vis_backends": []}),
            default_scope="mmagricl",
            randomness={"seed": step.seed, "deterministic": config.randomness.get("deterministic", False)},
            # Loggers, message hubs and visualizers are shared by name within a process.
            experiment_name=f"{folder.name}_{uuid.uuid4().hex[:6]}",
        )
        optim_wrapper.message_hub = self.message_hub

    def train(self) -> nn.Module:
        try:
            return super().train()
        finally:
            for handler in self.logger.handlers:
                handler.close()
            self.logger.handlers.clear()
            for manager in (MessageHub, Visualizer):
                manager._instance_dict.pop(self.experiment_name, None)

    def build_logger(self, log_level: int | str = "INFO", log_file: str | None = None, **kwargs: Any) -> MMLogger:
        logger = super().build_logger(log_level, str(Path(self.work_dir, "train.log")), **kwargs)
        # The terminal has the progress bar.
        logger.handlers[0].setLevel(logging.ERROR)
        return logger

    def wrap_model(self, model_wrapper_cfg: dict | None, model: nn.Module) -> nn.Module:
        return model

    def _log_env(self, env_cfg: dict) -> None:
        self.logger.info(f"torch {torch.__version__}, {self.step.model.device}, {self.step.model.dtype}")

    def dump_config(self) -> None:
        """The sequence's folder has the config."""

    def _init_model_weights(self) -> None:
        """The weights come from the previous step."""

    def save_progress(self) -> None:
        if is_main_process():
            schedulers = [scheduler.state_dict() for scheduler in self.param_schedulers or []]
            content = {
                "iteration": self.iter + 1,
                "weights": self.step.model.state_dict(),
                "optimizer": self.optim_wrapper.state_dict(),
                "schedulers": [{k: v for k, v in state.items() if not callable(v)} for state in schedulers],
            }
            save_tensors(content, self._progress_file)

    def load_or_resume(self) -> None:
        """MMEngine's own would execute the config stored in a checkpoint."""
        if self._progress_file.exists():
            progress = load_tensors(self._progress_file)
            self.step.model.load_state_dict(progress["weights"])
            self.optim_wrapper.load_state_dict(progress["optimizer"])
            for scheduler, state in zip(self.param_schedulers or [], progress["schedulers"], strict=True):
                scheduler.load_state_dict(state)
            self.train_loop._iter = progress["iteration"]


class _Pacer(Hook):
    """Seeds each iteration, shows progress, and saves it every `seconds`."""

    priority = "LOWEST"

    def __init__(self, label: str, seconds: float) -> None:
        self.label, self.seconds = label, seconds

    def before_train(self, runner: StepRunner) -> None:
        self.bar = bar(self.label, total=runner.max_iters, initial=runner.iter)
        self.saved = time.monotonic()

    def before_train_iter(self, runner: StepRunner, batch_idx: int, data_batch: Any = None) -> None:
        seed_everything(seed_for(runner.step.seed, runner.iter, get_rank()))

    def after_train_iter(self, runner: StepRunner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        self.bar.update()
        wrapper = runner.optim_wrapper
        if time.monotonic() - self.saved >= self.seconds and wrapper.should_update():
            runner.save_progress()
            self.saved = time.monotonic()

    def after_train(self, runner: StepRunner) -> None:
        self.bar.close()
        if get_world_size() > 1:
            # Each process has gathered its own BatchNorm statistics.
            for buffer in runner.step.model.buffers():
                broadcast(buffer)
