"""What the benchmarks share."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from mmagricl.data.dataset import Sample
from mmagricl.engine.config import read_config
from mmagricl.engine.learner import Learner
from mmagricl.engine.runner import TaskSequenceRunner
from mmagricl.engine.schedule import Schedule
from mmagricl.engine.step_runner import seed_everything

# A process inherits its parent's peak memory, so a small one stands between ours and the command.
_WATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Setting:
    data: Path
    scratch: Path
    work_dir: Path
    small: bool
    repeats: int


def peak_gigabytes() -> float:
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, 2)


def seconds_for(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return round(time.perf_counter() - started, 4)


def as_process(command: Sequence[Any], cache: Path) -> dict[str, float]:
    """Time a command from start to exit, with the feature cache in `cache`."""
    environment = os.environ | {"MMAGRICL_CACHE": str(cache)}
    printed = subprocess.check_output([sys.executable, "-c", _WATCH, *command], env=environment, text=True)
    seconds, kilobytes = map(float, printed.split())
    return {"seconds": round(seconds, 2), "peak_gigabytes": round(kilobytes / 1e6, 2)}


def side_by_side(contestants: Mapping[str, Callable[[], Any]], repeats: int) -> dict[str, float]:
    """Return each one's median seconds. They take turns, after a round to warm up."""
    times: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(repeats + 1):
        for name, work in contestants.items():
            times[name].append(seconds_for(work))
    return {name: round(statistics.median(found[1:]), 4) for name, found in times.items()}


class SecondStep:
    """A config's model and hooks at the start of its second step; the first is not trained."""

    def __init__(self, config: str, options: Mapping[str, Any]) -> None:
        self.runner = runner = TaskSequenceRunner(read_config(config, options))
        seed_everything(0)
        runner.model.init_weights()
        runner.end_step(runner.begin_step(0))
        self.step = runner.begin_step(1)
        schedule = Schedule(runner.config, first=False)
        self.learner = Learner(runner.model, list(runner.task_hooks.values())).train()
        self.optimizer = schedule.optim_wrapper(runner.model)
        self.batch_size = schedule.loader["batch_size"]

    def batch(self) -> list[Sample]:
        seed_everything(0)
        return [self.step.dataset[index, index] for index in range(self.batch_size)]

    def train_once(self) -> None:
        self.learner.train_step(self.batch(), self.optimizer)

    def losses(self) -> dict[str, float]:
        with torch.no_grad():
            terms = self.learner.parse_losses(self.learner(self.batch()))[1]
        return {name: round(float(value), 5) for name, value in terms.items() if "loss" in name}
