"""MCLC-NET's selector."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from mmagricl.data.records import Record
from mmagricl.memory.buffer import Buffer, Entry
from mmagricl.memory.selectors import Selector, interleaved
from mmagricl.registry import SELECTORS


@SELECTORS.register_module()
class UncertaintyDiversity(Selector):
    """Picks by `alpha` * the variance over dropout `passes` + `beta` * the distance to the nearest entry.

    The paper's literal readings are `balanced=False` (old and new compete for all places), `greedy=False`
    (a pick does not count as an entry for later picks) and `refresh=False` (stored features go stale).
    """

    job = "counting"

    def __init__(
        self,
        *,
        alpha: float = 0.5,
        beta: float = 0.5,
        passes: int = 5,
        balanced: bool = True,
        greedy: bool = True,
        refresh: bool = True,
    ) -> None:
        self.alpha, self.beta, self.passes = alpha, beta, passes
        self.balanced, self.greedy, self.refresh = balanced, greedy, refresh

    def select(self, buffer: Buffer, records: Sequence[Record], model: Any) -> list[Entry]:
        old = list(buffer.entries)
        features, _, variances = model.survey([*(entry.record for entry in old), *records], self.passes)
        entries = old + [Entry(record, record.columns["task"]) for record in records]
        entries = [
            replace(entry, feature=feature.clone()) if self.refresh or entry.feature is None else entry
            for entry, feature in zip(entries, features, strict=True)
        ]
        if not self.balanced:
            picks = self.pick(features, variances, _features(entries[: len(old)], features), buffer.capacity)
            return [entries[i] for i in picks]
        groups, quotas = replace(buffer, entries=entries[: len(old)]).by_name(), buffer.quotas(model.names)
        groups = {name: groups.get(name, [])[:quota] for name, quota in quotas.items()}
        for name in model.steps[-1]:
            mine = [i for i in range(len(old), len(entries)) if entries[i].name == name]
            held = _features([entry for group in groups.values() for entry in group], features)
            picks = self.pick(features[mine], variances[mine], held, quotas[name])
            groups[name] = interleaved(groups[name], [entries[mine[i]] for i in picks])[: quotas[name]]
        return [entry for group in groups.values() for entry in group]

    def pick(self, features: Tensor, variances: Tensor, held: Tensor, places: int) -> list[int]:
        """Return the rows of `features` to keep, best first, given the features of the entries `held`."""
        nearest = (
            torch.cdist(features, held, compute_mode="donot_use_mm_for_euclid_dist").amin(1) if len(held) else None
        )
        left, picks = torch.arange(len(features)), []
        for _ in range(min(places, len(features))):
            scores = self.alpha * _scaled(variances[left])
            if nearest is not None:
                scores += self.beta * _scaled(nearest[left])
            picks.append(int(left[scores.argmax()]))
            left = left[left != picks[-1]]
            if self.greedy:
                distances = (features - features[picks[-1]]).norm(dim=1)
                nearest = distances if nearest is None else nearest.minimum(distances)
        return picks


def _features(entries: Sequence[Entry], like: Tensor) -> Tensor:
    stored = [entry.feature for entry in entries if entry.feature is not None]
    return torch.stack(stored) if stored else like[:0]


def _scaled(values: Tensor) -> Tensor:
    return (values - values.min()) / (values.max() - values.min()).clamp(min=1e-12)
