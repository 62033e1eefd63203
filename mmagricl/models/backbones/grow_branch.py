"""Dynamic Y-KD's backbone."""

import copy
from typing import Any, Self

from mmdet.models.backbones import ResNet
from torch import Tensor, nn

from mmagricl.models.backbones.resnet_stages import has_frozen_stem, run_stages, run_stem, trained_stages
from mmagricl.registry import MODELS


@MODELS.register_module()
class GrowBranchResNet(ResNet):
    """A ResNet that keeps a frozen copy of its stages after layer1 for each earlier step."""

    def __init__(self, **resnet: Any) -> None:
        super().__init__(**resnet)
        if not has_frozen_stem(self):
            raise ValueError("GrowBranchResNet shares its stem, so it needs frozen_stages=1 and no deep_stem")
        self.stored = nn.ModuleList()

    def store_branch(self) -> None:
        branch = copy.deepcopy(nn.ModuleList(trained_stages(self))).requires_grad_(False).eval()
        branch.zero_grad()
        self.stored.append(branch)

    def branches(self, images: Tensor) -> list[tuple[Tensor, ...]]:
        """Return every step's maps, oldest first."""
        stem = run_stem(self, images)
        return [run_stages(self, stem, stages) for stages in [*self.stored, None]]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stored.eval()
        return self
