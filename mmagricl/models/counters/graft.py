"""Graft for domain-incremental counting."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmagricl.data.dataset import Sample
from mmagricl.data.instances import counted_leaves, leaves_of
from mmagricl.data.pixels import sensors_of, turned
from mmagricl.data.records import Prediction, Record
from mmagricl.data.sensors import Sensor
from mmagricl.errors import InputError
from mmagricl.models.base import Trace
from mmagricl.models.counters.sensor_batch import build_sensors, check_sensors, drop_sensors, presence
from mmagricl.models.graft import Graft, mean_feature, parent_branch
from mmagricl.progress import bar, say
from mmagricl.registry import MODELS


@MODELS.register_module()
class GraftCounter(Graft):
    """The arbiter, on image features, says which domain an image is from, and that domain's branches count.

    Args:
        sensors: Each sensor's name and `Sensor` options. All go through the one trunk.
        sensor_dropout: The chance with which training hides a sensor from a sample.
        test_views: The views whose counts are averaged; each costs a pass of the trunk.
        few_images: A new domain with at most this many starts from the latest branch. One with more learns
            better from scratch. A known domain always starts from its own branch.
    """

    job = "counting"
    samples_seen: Tensor
    sensors_seen: Tensor

    def __init__(
        self,
        *,
        sensors: Mapping[str, Any],
        arbiter: Mapping[str, Any],
        sensor_dropout: float = 0.0,
        test_views: int = 1,
        few_images: int = 200,
        **graft: Any,
    ) -> None:
        super().__init__(**graft)
        self.sensors = build_sensors(sensors)
        self.sensor_dropout, self.test_views, self.few_images = sensor_dropout, test_views, few_images
        self.needs_instances = self.new_branch(sensors=len(self.sensors)).needs_instances
        channels = {"channels": self.trunk.channels}
        self.arbiters: Any = nn.ModuleList(MODELS.build(arbiter, default_args=channels) for _ in self.sensors)
        self.register_buffer("samples_seen", torch.zeros(0, 0))  # (branches, domains)
        self.register_buffer("sensors_seen", torch.zeros(0, len(self.sensors), dtype=torch.bool))

    def fixed_options(self) -> dict[str, Any]:
        return super().fixed_options() | {"sensors": self.sensors}

    def check_data(self, records: Sequence[Record], source: Path) -> None:
        if not self.steps:
            check_sensors(records, self.sensors, source)
        branch, grid = self.branch_config["type"], self.trunk.grid
        unlike = []
        for record in records:
            if leaves_of(record, grid) is None:
                if self.needs_instances:
                    raise InputError(f"{branch} needs 'instances', but {source} has none for {record.path.name}.")
            elif not counted_leaves(record, grid):
                unlike.append(record.instances)
        if unlike:
            learned = "the leaves that they mark" if self.needs_instances else "the count alone"
            say(
                f"{len(unlike)} of the instances in {source} mark more or fewer leaves than their row counts, "
                f"such as {unlike[0]}. Those images teach {learned}."
            )

    def grow(self, names: Sequence[str]) -> None:
        super().grow(names)
        known = self.names
        self.samples_seen = F.pad(self.samples_seen, (0, len(known) - self.samples_seen.shape[1], 0, 1))
        self.sensors_seen = F.pad(self.sensors_seen, (0, 0, 0, 1))
        self.add_branch(sensors=len(self.sensors))
        for arbiter in self.arbiters:
            arbiter.widen(len(known))

    def prepare(self, records: Sequence[Record], seed: int) -> Sequence[Record]:
        branch, labels = self.branches[-1], self._labels(records)
        branch.has_few_images = len(records) <= self.few_images
        taught = labels.unique().tolist()
        if len(self.branches) > 1 and (branch.has_few_images or self.samples_seen[:, taught].any()):
            branch.load_state_dict(self.branches[parent_branch(self.samples_seen, taught)].state_dict())
        self.samples_seen[-1] += torch.bincount(labels, minlength=len(self.names))
        self.sensors_seen[-1] = presence(records, self.sensors).any(0)
        return super().prepare(records, seed)

    def run_trunk(self, records: Sequence[Record]) -> tuple[list[Tensor], Tensor]:
        """Return each sensor's maps, zero where it is missing, and (records, sensors) of which are present."""
        present, maps = presence(records, self.sensors), []
        for sensor, rows in zip(self.sensors, present.T, strict=True):
            found = self.trunk.maps(
                [record for record, has in zip(records, rows, strict=True) if has], self.dtype, sensor
            )
            maps.append(found if rows.all() else found.new_zeros(len(rows), *found.shape[1:]).index_put((rows,), found))
        return maps, present.to(self.device)

    def describe(self, records: Sequence[Record]) -> Tensor:
        return mean_feature(self.run_trunk(records)[0][0])

    def loss(self, batch: Sequence[Sample]) -> Trace:
        records, branch = [sample.record for sample in batch], self.branches[-1]
        maps, present = self.run_trunk(records)
        with self.autocast():
            cells = branch(maps, drop_sensors(present.cpu(), self.sensor_dropout).to(self.device))
        return Trace(batch, branch.loss(cells, records))

    def learn_statistics(self, chunks: Sequence[Sequence[Record]], held_out: bool) -> None:
        def examples(sensor: Sensor) -> Iterator[tuple[Tensor, Tensor]]:
            for chunk in bar("arbiter", chunks):
                if records := [record for record in chunk if sensor.name in sensors_of(record)]:
                    yield mean_feature(self.trunk.maps(records, self.dtype, sensor)), self._labels(records)

        for arbiter, sensor in zip(self.arbiters, self.sensors, strict=True):
            arbiter.learn(examples(sensor), held_out=held_out)

    def count(self, maps: Sequence[Tensor], present: Tensor) -> tuple[Tensor, Tensor]:
        """Return the counts, and the (batch, domains) probabilities by which they were weighed."""
        logits = torch.zeros(len(present), self.samples_seen.shape[1], device=present.device)
        for i, arbiter in enumerate(self.arbiters):
            evidence = arbiter(mean_feature(maps[i])).log_softmax(1)
            # A domain that was learned without this sensor is neither confirmed nor ruled out by it.
            logits = logits + evidence * (arbiter.counts > 0) * present[:, i, None]
        domains = logits.softmax(1)
        # A branch reads only the sensors that it was trained on, if the sample has any of them.
        usable = present & self.sensors_seen[:, None]
        usable = usable | (present & ~usable.any(2, keepdim=True))
        with self.autocast():
            cells = [branch(maps, usable[i]) for i, branch in enumerate(self.branches)]
        counts = torch.stack([branch.count(each) for branch, each in zip(self.branches, cells, strict=True)], 1)
        by_domain = counts @ (self.samples_seen / self.samples_seen.sum(0).clamp(min=1))
        return (by_domain * domains).sum(1).clamp(min=0), domains

    def count_views(self, views: Sequence[tuple[Sequence[Tensor], Tensor]]) -> tuple[Tensor, Tensor]:
        counts, domains = zip(*(self.count(*view) for view in views), strict=True)
        return torch.stack(counts).mean(0), torch.stack(domains).mean(0)

    def answer(self, batch: Sequence[Sample]) -> list[Prediction]:
        views = [self.run_trunk([turned(s.record, view) for s in batch]) for view in range(self.test_views)]
        counts, domains = self.count_views(views)
        maps, present = views[0]
        novelties, names = self.novelty(mean_feature(maps[0])).tolist(), self.names
        return [
            Prediction(
                count=count,
                domain=names[domain],
                novelty=novelty if seen else None,
                unfamiliar=seen and novelty > 1,
            )
            for count, domain, novelty, seen in zip(
                counts.tolist(), domains.argmax(1).tolist(), novelties, present[:, 0].tolist(), strict=True
            )
        ]

    def _labels(self, records: Sequence[Record]) -> Tensor:
        names = self.names
        return torch.tensor([names.index(record.columns["task"]) for record in records], device=self.device)
