"""Fusing one feature vector per sensor into one. A missing sensor has no effect on the result."""

from abc import abstractmethod
from typing import Any

import torch
from torch import Tensor, nn

from mmagricl.registry import MODELS


class SensorFusion(nn.Module):
    """Projects each sensor's features to a token of `width` values, and fuses the tokens."""

    def __init__(self, *, in_channels: int, sensors: int, width: int = 512, dropout: float = 0.3) -> None:
        super().__init__()
        self.sensors, self.width = sensors, width
        self.projections = nn.ModuleList(
            nn.Sequential(nn.Linear(in_channels, width), nn.ReLU(), nn.Dropout(dropout)) for _ in range(sensors)
        )

    def forward(self, pooled: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Map (batch, sensors, in_channels) to the tokens, zero where absent, and the (batch, width) fusion."""
        tokens = torch.stack([project(pooled[:, i]) for i, project in enumerate(self.projections)], 1)
        tokens = tokens * present[..., None]
        return tokens, self.fuse(tokens, present) if self.sensors > 1 else tokens[:, 0]

    @abstractmethod
    def fuse(self, tokens: Tensor, present: Tensor) -> Tensor: ...


@MODELS.register_module()
class GatedCrossAttention(SensorFusion):
    """MCLC-NET's fusion: a gate weighs the sensors, and the first attends to the others.

    Where the first is missing, the others' mean asks in its place. `residual=False` is the paper's literal
    form, in which the first sensor only steers the mix; `gated=False` attends to the unweighted tokens.
    """

    def __init__(self, *, heads: int = 4, residual: bool = True, gated: bool = True, **fusion: Any) -> None:
        super().__init__(**fusion)
        self.residual, self.gated = residual, gated
        if self.sensors > 1:
            hidden = self.width // 2
            self.gate = nn.Sequential(
                nn.Linear(self.sensors * self.width, hidden), nn.ReLU(), nn.Linear(hidden, self.sensors)
            )
            self.attention = nn.MultiheadAttention(self.width, heads, batch_first=True)

    def fuse(self, tokens: Tensor, present: Tensor) -> Tensor:
        if self.gated:
            tokens = tokens * self.gate(tokens.flatten(1)).masked_fill(~present, -torch.inf).softmax(1)[..., None]
        query = torch.where(present[:, :1], tokens[:, 0], _mean(tokens, present))
        alone = ~present[:, 1:].any(1, keepdim=True)
        # Attention over no key is NaN, so a lone first sensor attends anyway and the result is dropped.
        hidden = ~present[:, 1:] & ~alone
        found, _ = self.attention(query[:, None], tokens[:, 1:], tokens[:, 1:], hidden, need_weights=False)
        return torch.where(alone, query, query + found[:, 0] if self.residual else found[:, 0])


@MODELS.register_module()
class ConcatFusion(SensorFusion):
    def __init__(self, **fusion: Any) -> None:
        super().__init__(**fusion)
        self.mix = nn.Linear(self.sensors * self.width, self.width)

    def fuse(self, tokens: Tensor, present: Tensor) -> Tensor:
        return self.mix(tokens.flatten(1)).relu()


@MODELS.register_module()
class MeanVarianceFusion(SensorFusion):
    """After HeMIS: each channel's mean and variance over the sensors that are present."""

    def __init__(self, **fusion: Any) -> None:
        super().__init__(**fusion)
        self.mix = nn.Linear(2 * self.width, self.width)

    def fuse(self, tokens: Tensor, present: Tensor) -> Tensor:
        mean = _mean(tokens, present)
        return self.mix(torch.cat([mean, _mean((tokens - mean[:, None]) ** 2, present)], 1)).relu()


@MODELS.register_module()
class SparseCrossModalFusion(SensorFusion):
    """Each sensor passes only the `share` of its channels that it scores highest to the others."""

    def __init__(self, *, share: float = 0.25, **fusion: Any) -> None:
        super().__init__(**fusion)
        self.kept = max(round(share * self.width), 1)
        self.score = nn.Linear(self.width, self.width)
        self.receive = nn.Linear(self.width, self.width)

    def fuse(self, tokens: Tensor, present: Tensor) -> Tensor:
        scores = self.score(tokens).sigmoid()
        best = scores.topk(self.kept, dim=2)
        sent = tokens * torch.zeros_like(scores).scatter(2, best.indices, best.values)
        return _mean(tokens + self.receive(sent.sum(1, keepdim=True) - sent).relu(), present)


@MODELS.register_module()
class TransformerFusion(SensorFusion):
    """Self-attention over the sensors' tokens, then their mean."""

    def __init__(self, *, heads: int = 4, layers: int = 2, **fusion: Any) -> None:
        super().__init__(**fusion)
        self.identity = nn.Parameter(0.02 * torch.randn(self.sensors, self.width))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(self.width, heads, 2 * self.width, batch_first=True, norm_first=True)
            for _ in range(layers)
        )

    def fuse(self, tokens: Tensor, present: Tensor) -> Tensor:
        tokens = tokens + self.identity
        for layer in self.layers:
            tokens = layer(tokens, src_key_padding_mask=~present)
        return _mean(tokens, present)


def _mean(tokens: Tensor, present: Tensor) -> Tensor:
    return (tokens * present[..., None]).sum(1) / present.sum(1, keepdim=True)
