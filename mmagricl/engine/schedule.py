"""How long a step trains, and with which optimizer and learning rates."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mmengine import Config
from mmengine.optim import build_optim_wrapper
from mmengine.registry import DefaultScope
from torch import nn

from mmagricl.engine.learner import HookedOptimWrapper
from mmagricl.errors import InputError
from mmagricl.registry import OPTIMIZERS, config_errors

SCHEDULE_KEYS = ("train_cfg", "optim_wrapper", "param_scheduler", "train_dataloader")


@dataclass(frozen=True)
class Length:
    """`train_cfg`: a step runs `iters` + `iters_per_class` for each of its names + `epochs` over its
    images, kept within `min_iters` and `max_iters`.
    """

    iters: int = 0
    iters_per_class: int = 0
    epochs: float = 0
    min_iters: int = 1
    max_iters: int | None = None

    def iterations(self, names: int, images: int, batch: int) -> int:
        total = self.iters + self.iters_per_class * names + math.ceil(self.epochs * images / batch)
        return min(max(total, self.min_iters), self.max_iters or max(total, self.min_iters))


class Schedule:
    """The config's schedule for one step. `later_steps` overrides it for every step but the first."""

    def __init__(self, config: Config, *, first: bool) -> None:
        merged = Config(copy.deepcopy({key: config.get(key) for key in SCHEDULE_KEYS}))
        overrides = copy.deepcopy(config.get("later_steps") or {})
        if unknown := set(overrides) - set(SCHEDULE_KEYS):
            raise InputError(f"later_steps has '{unknown.pop()}', but may only have {', '.join(SCHEDULE_KEYS)}.")
        if not first:
            merged.merge_from_dict(overrides)
        self._config = merged
        with config_errors("train_cfg"):
            self.length = Length(**merged.train_cfg)
            self.length.iterations(1, 1, 1)
        self.loader = dict(merged.train_dataloader)
        self.pipeline = self.loader.pop("pipeline", [])

    def optim_wrapper(self, model: nn.Module) -> HookedOptimWrapper:
        options = copy.deepcopy(self._config.optim_wrapper)
        if options.pop("type", "OptimWrapper") != "OptimWrapper":
            raise InputError("optim_wrapper takes no type. For mixed precision, set precision='bfloat16'.")
        with config_errors("optim_wrapper"), DefaultScope.overwrite_default_scope("mmagricl"):
            kind = options["optimizer"]["type"]
            if isinstance(kind, str) and OPTIMIZERS.get(kind) is None:
                raise KeyError(f"there is no optimizer '{kind}'")
            wrapper = build_optim_wrapper(model, {"type": HookedOptimWrapper, **options})
        # Or every iteration would walk all the frozen branches.
        for group in wrapper.optimizer.param_groups:
            group["params"] = [parameter for parameter in group["params"] if parameter.requires_grad]
        return wrapper

    def schedulers(self, iterations: int) -> list[dict[str, Any]]:
        """Count in iterations. A float `begin`, `end` or milestone is a fraction of the step."""

        def count(moment: float) -> int:
            return round(moment * iterations) if isinstance(moment, float) else moment

        given = self._config.param_scheduler or []
        found = []
        for scheduler in [given] if isinstance(given, Mapping) else given:
            span = {"begin": count(scheduler.get("begin", 0)), "end": count(scheduler.get("end", 1.0))}
            if "milestones" in scheduler:
                scheduler = {**scheduler, "milestones": list(map(count, scheduler["milestones"]))}
            if span["end"] > span["begin"] + 1:
                found.append({**scheduler, **span, "by_epoch": False})
        return found
