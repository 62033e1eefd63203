"""Choosing at random what the buffer keeps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from mmagricl.data.records import Job, Record
from mmagricl.memory.buffer import Buffer, Entry
from mmagricl.registry import SELECTORS
from mmagricl.scenarios.base import taught_by


class Selector(ABC):
    """Decides what the buffer holds after a step. `job` is None if it works with any model."""

    job: Job | None = None
    balanced = True  # whether every class or domain keeps an equal share

    @abstractmethod
    def select(self, buffer: Buffer, records: Sequence[Record], model: Any) -> list[Entry]:
        """Return at most `buffer.capacity` of the old entries and new ones made from the step's `records`."""


@SELECTORS.register_module()
class RandomBalanced(Selector):
    """An equal random share for each class or domain, of at most `per_name` examples."""

    def __init__(self, *, per_name: int | None = None) -> None:
        self.per_name = per_name

    def select(self, buffer: Buffer, records: Sequence[Record], model: Any) -> list[Entry]:
        groups, taken = buffer.by_name(), set()
        order = np.random.permutation(len(records))
        quotas = {name: min(quota, self.per_name or quota) for name, quota in buffer.quotas(model.names).items()}
        for name in model.steps[-1]:
            examples = [i for i in order if name in taught_by(records[i])]
            # An image of several classes is stored twice only if a class has no others.
            chosen = sorted(examples, key=lambda i: i in taken)[: quotas[name]]
            taken.update(chosen)
            groups[name] = interleaved(groups.get(name, []), [Entry(records[i], name) for i in chosen])
        return [entry for name, quota in quotas.items() for entry in groups.get(name, [])[:quota]]


@SELECTORS.register_module()
class Reservoir(Selector):
    """Every example ever offered is equally likely to be held, so a small task may have none."""

    balanced = False

    def select(self, buffer: Buffer, records: Sequence[Record], model: Any) -> list[Entry]:
        entries = list(buffer.entries)
        for offered, record in enumerate(records, buffer.offered + 1):
            entry = Entry(record, min(taught_by(record), default=model.steps[-1][0]))
            if len(entries) < buffer.capacity:
                entries.append(entry)
            elif (place := np.random.randint(offered)) < buffer.capacity:
                entries[place] = entry
        return entries


def interleaved(old: list[Entry], new: list[Entry]) -> list[Entry]:
    """Let more examples of a known name take turns with the old ones."""
    ranked = [*enumerate(old), *enumerate(new)]
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]
