"""MMDetection's ResNet in two parts: the frozen stem, which models can share, and the trained stages."""

from collections.abc import Iterable
from typing import Any

from torch import Tensor, nn


def has_frozen_stem(backbone: Any) -> bool:
    """Say whether `run_stem` and `run_stages` together do what the backbone does."""
    forward = type(backbone).forward
    plain = (forward.__module__, forward.__qualname__) == ("mmdet.models.backbones.resnet", "ResNet.forward")
    return plain and backbone.frozen_stages >= 1 and not backbone.deep_stem


def run_stem(resnet: Any, images: Tensor) -> Tensor:
    """Run the first convolution and layer1, which no step changes."""
    return resnet.layer1(resnet.maxpool(resnet.relu(resnet.norm1(resnet.conv1(images)))))


def run_stages(resnet: Any, stem: Tensor, stages: Iterable[nn.Module] | None = None) -> tuple[Tensor, ...]:
    """Run layer2 and later, or `stages` in their place."""
    maps = [stem]
    for stage in stages or trained_stages(resnet):
        maps.append(stage(maps[-1]))
    return tuple(maps[index] for index in resnet.out_indices)


def trained_stages(resnet: Any) -> list[nn.Module]:
    return [getattr(resnet, name) for name in resnet.res_layers[1:]]
