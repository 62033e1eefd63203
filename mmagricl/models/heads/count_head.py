"""From a fused feature to a count."""

from torch import nn

from mmagricl.registry import MODELS


@MODELS.register_module()
class CountHead(nn.Sequential):
    def __init__(self, *, in_channels: int, hidden: int = 256, dropout: float = 0.3) -> None:
        super().__init__(
            nn.Linear(in_channels, hidden),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(hidden, 1),
            nn.Flatten(0),
        )
