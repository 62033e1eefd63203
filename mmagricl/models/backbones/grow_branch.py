"""Dynamic Y-KD's backbone, and the split of a ResNet into its frozen stem and its trained stages."""

import copy
from collections.abc import Iterable
from typing import Any, Self

from mmdet.models.backbones import ResNet
from torch import Tensor, nn

from mmagricl.registry import MODELS


def has_frozen_stem(backbone: nn.Module) -> bool:
    """Say whether `run_stem` and `run_stages` together do what the backbone does."""
    plain = type(backbone).forward is ResNet.forward
    return plain and backbone.frozen_stages >= 1 and not backbone.deep_stem  # type: ignore[operator]


def run_stem(resnet: ResNet, images: Tensor) -> Tensor:
    """Run the first convolution and layer1, which no step changes."""
    return resnet.layer1(resnet.maxpool(resnet.relu(resnet.norm1(resnet.conv1(images)))))


def run_stages(resnet: ResNet, stem: Tensor, stages: Iterable[nn.Module] | None = None) -> tuple[Tensor, ...]:
    """Run layer2 and later, or `stages` in their place."""
    maps = [stem]
    for stage in stages or _stages(resnet):
        maps.append(stage(maps[-1]))
    return tuple(maps[index] for index in resnet.out_indices)


def _stages(resnet: ResNet) -> list[nn.Module]:
    return [getattr(resnet, name) for name in resnet.res_layers[1:]]


@MODELS.register_module()
class GrowBranchResNet(ResNet):
    """A ResNet that keeps a frozen copy of its stages after layer1 for each earlier step."""

    def __init__(self, **resnet: Any) -> None:
        super().__init__(**resnet)
        if not has_frozen_stem(self):
            raise ValueError("GrowBranchResNet shares its stem, so it needs frozen_stages=1 and no deep_stem")
        self.stored = nn.ModuleList()

    def store_branch(self) -> None:
        branch = copy.deepcopy(nn.ModuleList(_stages(self))).requires_grad_(False).eval()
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
