"""Keeping a frozen trunk's maps on disk."""

import os
from collections.abc import Sequence
from pathlib import Path

from mmengine.dist import barrier
from mmengine.hooks import Hook
from platformdirs import user_cache_path

from mmagricl.engine.hooks.task_hook import Step, TaskHook, clash
from mmagricl.models.backbones.feature_cache import FeatureCache
from mmagricl.models.base import ContinualModel
from mmagricl.models.graft import Graft
from mmagricl.progress import bar, batches, my_share
from mmagricl.registry import HOOKS


@HOOKS.register_module()
class FeatureCacheHook(TaskHook):
    """Runs Graft's trunk once per image. `directory` defaults to $MMAGRICL_CACHE, or the user's cache folder."""

    def __init__(self, *, directory: str | None = None, max_gigabytes: float = 20) -> None:
        self.directory = Path(directory or os.environ.get("MMAGRICL_CACHE") or user_cache_path("mmagricl"))
        self.max_bytes = int(max_gigabytes * 1e9)

    def check(self, model: ContinualModel, hooks: Sequence[Hook], steps: Sequence[Sequence[str]]) -> None:
        if not isinstance(model, Graft):
            raise clash(self, model, "only a frozen trunk's features can be cached")
        # A run that takes over another's steps scores them before any task of its own.
        model.trunk.cache = FeatureCache(self.directory, self.max_bytes)

    def before_task(self, step: Step) -> None:
        assert isinstance(step.model, Graft)
        cache = step.model.trunk.cache = FeatureCache(self.directory, self.max_bytes)
        if not step.dataset.transforms:
            # In order, so that a large image is decoded once for all its tiles.
            for records in bar("trunk", my_share(batches(step.dataset.records, step.model.inference_batch))):
                step.model.run_trunk(records)
                if cache.full:
                    break
            barrier()
