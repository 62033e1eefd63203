"""Keeping a few of each step's examples, and replaying them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from mmengine.dist import broadcast_object_list, is_main_process
from mmengine.hooks import Hook
from torch import Tensor

from mmagricl.data.dataset import Sample
from mmagricl.engine.hooks.task_hook import Step, TaskHook, build_terms, check_terms, clash
from mmagricl.errors import InputError
from mmagricl.memory.buffer import Buffer, Entry, in_memory
from mmagricl.memory.selectors import Selector
from mmagricl.models.base import ContinualModel, Trace
from mmagricl.registry import HOOKS, SELECTORS, TRANSFORMS


@HOOKS.register_module()
class MemoryBufferHook(TaskHook):
    """Holds at most `capacity` examples, chosen by the `selector` after each step.

    Args:
        batch_size: Examples added to every batch. A detector's own loss covers them; a counter's come
            under `losses`, each of which reads one `draw` of this many.
        transform: A transform with an `entries` attribute, put before the training pipeline.
        max_side: Stored images are shrunk to this many pixels.
    """

    # Ahead of hooks that label or distil the whole batch.
    priority = "ABOVE_NORMAL"

    def __init__(
        self,
        *,
        capacity: int,
        selector: Mapping[str, Any] | None = None,
        batch_size: int = 0,
        losses: Mapping[str, Any] | None = None,
        transform: Mapping[str, Any] | None = None,
        max_side: int = 1333,
    ) -> None:
        self.buffer = Buffer(capacity)
        self.selector: Selector = SELECTORS.build(selector or {"type": "RandomBalanced"})
        self.batch_size, self.max_side = batch_size, max_side
        self.terms = build_terms(losses)
        self.draws = sorted({getattr(term, "draw", 0) for term in self.terms.values()} or {0})
        self.transform = TRANSFORMS.build(transform) if transform else None

    def check(self, model: ContinualModel, hooks: Sequence[Hook], steps: Sequence[Sequence[str]]) -> None:
        check_terms(self, self.terms, model)
        if self.selector.job not in (None, model.job):
            raise clash(self.selector, model, f"the selector is for {self.selector.job}")
        if self.transform and model.job != "detection":
            raise clash(self.transform, model, "it adds boxes, and the model learns counts")
        if model.job == "counting" and bool(self.batch_size) != bool(self.terms):
            raise clash(self, model, "a counter replays only with both a batch_size and losses")
        least = len(set().union(model.names, *steps)) if self.selector.balanced else 1
        if self.buffer.capacity < least:
            raise InputError(f"The memory's capacity is {self.buffer.capacity}, but needs {least} to lose no task.")

    def before_task(self, step: Step) -> None:
        self.step = step
        if self.transform:
            self.transform.entries = self.buffer.entries
            step.dataset.transforms.insert(0, self.transform)
        # Entries are replayed hundreds of times, and without transforms their inputs never change.
        self._fed: dict[int, Sample] = {}

    def sample(self, entry: Entry, draw: int | None = None) -> Sample:
        """Make a training sample of an entry."""
        dataset = self.step.dataset
        sample = self._fed.get(id(entry)) or dataset.sample(entry.record)
        # Other inputs, such as MMDetection's data samples, are changed in place by those who read them.
        if isinstance(sample.inputs, Tensor) and not dataset.transforms:
            self._fed[id(entry)] = sample
        return replace(sample, draw=draw, feature=entry.feature, output=entry.output)

    def draw(self, size: int) -> list[Entry]:
        entries = self.buffer.entries
        return [entries[i] for i in np.random.permutation(len(entries))[:size]]

    def extend_batch(self, batch: list[Sample]) -> list[Sample]:
        return batch + [self.sample(entry, draw) for draw in self.draws for entry in self.draw(self.batch_size)]

    def losses(self, trace: Trace) -> dict[str, Tensor]:
        if not self.buffer.entries:
            return {}
        model = self.step.model
        return {
            f"loss_replay_{name}": term.weighted((model, trace), len(model.steps[-1]))
            for name, term in self.terms.items()
        }

    def after_task(self, step: Step) -> None:
        state: list[Any] = [None]
        if is_main_process():
            entries = self.selector.select(self.buffer, step.dataset.records, step.model)
            if len(entries) > self.buffer.capacity:
                raise InputError(f"{type(self.selector).__name__} chose more entries than the memory's capacity.")
            entries = [replace(entry, record=in_memory(entry.record, self.max_side)) for entry in entries]
            if self.terms:
                entries = _with_outputs(entries, step.model)
            state = [Buffer(self.buffer.capacity, entries, self.buffer.offered + len(step.dataset)).state_dict()]
        broadcast_object_list(state)
        self.load_state_dict(state[0])

    def state_dict(self) -> dict[str, Any]:
        return self.buffer.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.buffer.load_state_dict(state)


def _with_outputs(entries: list[Entry], model: Any) -> list[Entry]:
    """Note what the model makes of each entry as it enters."""
    new = [i for i, entry in enumerate(entries) if entry.output is None]
    if new:
        features, counts, _ = model.survey([entries[i].record for i in new], passes=0)
        for i, feature, count in zip(new, features, counts.tolist(), strict=True):
            entries[i] = replace(entries[i], feature=feature.clone(), output=count)
    return entries
