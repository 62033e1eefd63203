"""What Graft's detector and counter share: a frozen trunk, and a branch per step that then freezes too."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from mmagricl.data.pixels import VIEWS, turned
from mmagricl.data.records import Record
from mmagricl.data.splits import hold_out
from mmagricl.models.backbones.frozen_trunk import FrozenTrunk
from mmagricl.models.base import ContinualModel
from mmagricl.models.heads.box_branch import Body
from mmagricl.models.heads.familiarity import Familiarity
from mmagricl.progress import batches, map_batches, my_share
from mmagricl.registry import MODELS, build

_MOST_FAMILIAR_IMAGES = 1000


class Graft(ContinualModel):
    """A step trains on `least_views` of each image's eight views, and a small step on as many as make
    `view_budget` images in all, up to `most_views`. Each view costs a pass of the trunk.
    """

    def __init__(
        self,
        *,
        trunk: Mapping[str, Any],
        branch: Mapping[str, Any],
        least_views: int = 1,
        most_views: int = VIEWS,
        view_budget: int = 0,
    ) -> None:
        super().__init__()
        if not 1 <= least_views <= most_views <= VIEWS:
            raise ValueError(f"least_views and most_views must rise from 1 to at most {VIEWS}")
        self.trunk: FrozenTrunk = MODELS.build(trunk)
        self.branch_config = branch
        self.least_views, self.most_views, self.view_budget = least_views, most_views, view_budget
        self.branches: Any = nn.ModuleList()
        self.familiarity: Any = nn.ModuleList()

    def init_weights(self) -> None:
        self.trunk.init_weights()

    def train(self, mode: bool = True) -> Self:
        # Called at every iteration, so it must not walk the old branches.
        self.training = mode
        if self.branches:
            self.branches[-1].train(mode)
        return self

    def fixed_options(self) -> dict[str, Any]:
        dilations = next((part.dilations for part in self.branches.modules() if isinstance(part, Body)), None)
        trunk = {f"trunk.{option}": getattr(self.trunk, option) for option in ("name", "size", "blocks")}
        return trunk | {"branch.dilations": dilations}

    def feed(self) -> Callable[[Record], Any]:
        return _no_inputs

    def new_branch(self, **sizes: Any) -> nn.Module:
        sizes |= {"in_channels": self.trunk.channels, "grid": self.trunk.grid}
        # In our own scope: a model may grow long after another library has set the default one.
        return build(MODELS, {**self.branch_config, **sizes}, "model.branch")

    def add_branch(self, **sizes: Any) -> None:
        if self.branches:
            self.branches[-1].eval().requires_grad_(False).zero_grad()
        self.branches.append(self.new_branch(**sizes).to(self.device).train(self.training))
        self.familiarity.append(Familiarity(self.trunk.channels).to(self.device))

    def prepare(self, records: Sequence[Record], seed: int) -> Sequence[Record]:
        views = int(np.clip(self.view_budget // len(records), self.least_views, self.most_views))
        return [turned(record, view) for record in records for view in range(views)]

    @torch.no_grad()
    def finish(self, records: Sequence[Record], seed: int) -> None:
        upright = [record for record in records if record.view == 0]
        for part, held_out in zip(hold_out(upright, 0.2, seed), (False, True), strict=True):
            self.learn_statistics(my_share(batches(part, self.inference_batch)), held_out)
        sample = upright[:: -(-len(upright) // _MOST_FAMILIAR_IMAGES)]
        features = map_batches(
            lambda part: list(self.describe(part).cpu()), sample, self.inference_batch, "familiarity"
        )
        groups = [record.group or str(record.path) for record in sample]
        self.familiarity[-1].fit(torch.stack(features).to(self.device), groups)

    def novelty(self, features: Tensor) -> Tensor:
        """Map (images, channels) to the distance from the nearest step; above 1 is unfamiliar."""
        return torch.stack([step(features) for step in self.familiarity]).amin(0)

    @abstractmethod
    def describe(self, records: Sequence[Record]) -> Tensor:
        """Return each whole image's mean feature."""

    @abstractmethod
    def learn_statistics(self, chunks: Sequence[Sequence[Record]], held_out: bool) -> None:
        """Add this process's records to the arbiter."""

    @abstractmethod
    def run_trunk(self, records: Sequence[Record]) -> Any:
        """Return the trunk's maps for the records."""


def parent_branch(seen: Tensor, labels: list[int]) -> int:
    """Return where the newest branch starts: at the one that has `seen` most of these labels, or else the latest."""
    knowledge = seen[:-1, labels].sum(1)
    return int(knowledge.argmax()) if knowledge.any() else len(knowledge) - 1


def mean_feature(maps: Tensor) -> Tensor:
    # One by one, so that the float32 copy stays in the processor's cache.
    return torch.stack([each.float().mean((0, 1)) for each in maps.unbind()])


def _no_inputs(record: Record) -> None:
    """The trunk reads an image itself, and only if the cache lacks its map."""
