"""Telling whether an image is unlike all that a branch has learned from."""

import torch
from torch import Tensor, nn

_FOLDS = 4
_LEAST_IMAGES = 8


class Familiarity(nn.Module):
    """Keeps the mean and the main directions of a step's image features, and no image.

    The novelty of an image is its distance from that subspace, in units of the distance that
    all but a few held-out images stay within.
    """

    mean: Tensor
    directions: Tensor
    limit: Tensor

    def __init__(self, channels: int, directions: int = 16) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("directions", torch.zeros(directions, channels))
        self.register_buffer("limit", torch.ones(()))

    def fit(self, features: Tensor, groups: list[str]) -> None:
        """Learn from (images, channels). Images of one group are held out together."""
        order = {group: i for i, group in enumerate(dict.fromkeys(groups))}
        folds = torch.tensor([order[group] for group in groups]) if len(order) > 1 else torch.arange(len(groups))
        folds = folds.to(features.device) % _FOLDS
        if len(features) < _LEAST_IMAGES:
            # Too few to say what is usual: only images close to these count as familiar.
            self._fit_subspace(features)
            self.limit = 0.25 * self.mean.norm()
            return
        distances = []
        for fold in folds.unique():
            self._fit_subspace(features[folds != fold])
            distances.append(self._distance(features[folds == fold]))
        self._fit_subspace(features)
        self.limit = (1.1 * torch.cat(distances).quantile(0.97)).clamp(min=1e-6)

    def forward(self, features: Tensor) -> Tensor:
        return self._distance(features) / self.limit

    def _fit_subspace(self, features: Tensor) -> None:
        self.mean = features.mean(0)
        found = torch.linalg.svd(features - self.mean, full_matrices=False).Vh
        kept = min(len(self.directions), len(features) // 4, len(found))
        self.directions = torch.zeros_like(self.directions)
        self.directions[:kept] = found[:kept]

    def _distance(self, features: Tensor) -> Tensor:
        centred = features - self.mean
        return (centred - centred @ self.directions.T @ self.directions).norm(dim=-1)
