"""Graft's arbiter: a linear discriminant whose statistics add up across steps."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from mmengine.dist import all_reduce
from torch import Tensor, nn

from mmagricl.registry import MODELS

_TEMPERATURES = 25
_PRIOR_WEIGHT = 5.0


@MODELS.register_module()
class Arbiter(nn.Module):
    """Tells all classes apart from per-class counts and sums and one scatter matrix, with equal priors.

    The covariance is shrunk toward a scaled identity. The temperature starts at `temperature`, and moves
    to the value that has best explained held-out examples, within `temperature_range` times either way.
    Logits are divided by it and by `softening`, for inputs that are rougher than the labelled examples.
    """

    counts: Tensor
    sums: Tensor
    scatter: Tensor
    evidence: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(
        self,
        *,
        channels: int,
        shrinkage: float = 0.1,
        temperature: float = 4.0,
        temperature_range: float = 8.0,
        softening: float = 1.0,
    ) -> None:
        super().__init__()
        self.shrinkage, self.softening = shrinkage, softening
        self._offsets = torch.linspace(-1, 1, _TEMPERATURES, dtype=torch.float64)
        self._temperatures = temperature * temperature_range**self._offsets
        self.register_buffer("counts", torch.zeros(0, dtype=torch.float64))
        self.register_buffer("sums", torch.zeros(0, channels, dtype=torch.float64))
        self.register_buffer("scatter", torch.zeros(channels, channels, dtype=torch.float64))
        self.register_buffer("evidence", torch.zeros(_TEMPERATURES, dtype=torch.float64))
        self.register_buffer("weight", torch.zeros(0, channels))
        self.register_buffer("bias", torch.zeros(0))

    @property
    def temperature(self) -> float:
        cost = self.evidence.cpu() + _PRIOR_WEIGHT * self._offsets**2
        return float(self._temperatures[cost.argmin()])

    def widen(self, classes: int) -> None:
        more = classes - len(self.counts)
        self.counts, self.bias = F.pad(self.counts, (0, more)), F.pad(self.bias, (0, more), value=-1e9)
        self.sums, self.weight = F.pad(self.sums, (0, 0, 0, more)), F.pad(self.weight, (0, 0, 0, more))

    def learn(self, chunks: Iterable[tuple[Tensor, Tensor]], *, held_out: bool = False) -> None:
        """Add (features, labels) chunks; each process passes its own share.

        Examples that are `held_out` from the statistics so far first weigh in on the temperature.
        """
        totals = self.counts, self.sums, self.scatter, self.evidence
        counts, sums, scatter, evidence = added = [torch.zeros_like(total) for total in totals]
        weight, bias = self._discriminant() if held_out else (self.weight, self.bias)
        for features, labels in chunks:
            features = features.double()
            members = F.one_hot(labels, len(counts)).double()
            counts += members.sum(0)
            sums += members.T @ features
            scatter.addmm_(features.T, features)
            known = self.counts[labels] > 0
            if held_out and known.any():
                logits = F.linear(features[known], weight, bias)
                for i, temperature in enumerate(self._temperatures):
                    evidence[i] += F.cross_entropy(logits / temperature, labels[known], reduction="sum")
        for total, part in zip(totals, added, strict=True):
            all_reduce(part)
            total += part
        weight, bias = self._discriminant()
        divisor = self.temperature * self.softening
        self.weight, self.bias = (weight / divisor).float(), (bias / divisor).float()

    def forward(self, features: Tensor) -> Tensor:
        """Map (..., channels) to class logits. A class with no example yet is impossible."""
        with torch.autocast(features.device.type, enabled=False):
            return F.linear(features.float(), self.weight, self.bias)

    def _discriminant(self) -> tuple[Tensor, Tensor]:
        seen = self.counts > 0
        means = self.sums / self.counts.clamp(min=1)[:, None]
        covariance = (self.scatter - self.sums.T @ means) / self.counts.sum().clamp(min=1)
        identity = torch.eye(len(covariance), dtype=torch.float64, device=covariance.device)
        scale = covariance.diagonal().mean().clamp(min=1e-6)
        shrunk = (1 - self.shrinkage) * covariance + self.shrinkage * scale * identity
        # Softmax ignores what all classes share; leaving it out keeps the logits small enough for float32.
        centre = means[seen].sum(0) / seen.sum().clamp(min=1)
        weight = torch.linalg.solve(shrunk, (means - centre).T).T
        return weight, torch.where(seen, -0.5 * (weight * (means + centre)).sum(1), -1e9)
