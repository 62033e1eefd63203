import itertools

import numpy as np
import pytest
import torch

from mmagricl.models.heads.arbiter import Arbiter
from mmagricl.models.heads.familiarity import Familiarity


def examples(seed=0, spread=1.0):
    rng = np.random.default_rng(seed)
    labels = np.repeat([0, 1, 2], [40, 5, 17])
    return 3 + np.eye(6)[labels] * 2 + spread * rng.normal(size=(len(labels), 6)), labels


def discriminant(features, labels, shrinkage=0.1):
    """Gaussian log-likelihoods with one covariance, from all the data at once."""
    means = np.stack([features[labels == label].mean(0) for label in range(3)])
    covariance = np.cov((features - means[labels]).T, bias=True)
    covariance = (1 - shrinkage) * covariance + shrinkage * np.trace(covariance) / 6 * np.eye(6)
    offsets = features[:, None] - means
    return -0.5 * np.einsum("nci,ij,ncj->nc", offsets, np.linalg.inv(covariance), offsets)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_steps_in_any_order_equal_one_fit(order):
    features, labels = examples()
    arbiter = Arbiter(channels=6)
    arbiter.widen(3)
    # Class 0 also comes in two parts, as when more examples of it are learned later.
    for rows in [
        *(np.flatnonzero(labels == label)[label == 0 :: 1 + (label == 0)] for label in order),
        np.arange(0, 40, 2),
    ]:
        arbiter.learn([(torch.tensor(features[rows]), torch.tensor(labels[rows]))])
    expected = torch.tensor(discriminant(features, labels) / 4).softmax(1)
    assert torch.allclose(arbiter(torch.tensor(features)).softmax(1).double(), expected, atol=1e-5)


def test_held_out_examples_move_the_temperature():
    def temperature(shuffled):
        arbiter = Arbiter(channels=6)
        arbiter.widen(3)
        arbiter.learn([tuple(map(torch.tensor, examples(0)))])
        features, labels = examples(1)
        labels = np.random.default_rng(0).permutation(labels) if shuffled else labels
        arbiter.learn([(torch.tensor(features), torch.tensor(labels))], held_out=True)
        return arbiter.temperature

    assert temperature(shuffled=False) < 4 < temperature(shuffled=True)


def test_a_class_without_examples_is_impossible():
    arbiter = Arbiter(channels=6)
    arbiter.widen(4)
    features, labels = map(torch.tensor, examples())
    arbiter.learn([(features, labels)])
    assert arbiter(features).softmax(1)[:, 3].max() == 0


def test_familiarity_flags_what_lies_off_the_learned_subspace():
    torch.manual_seed(0)
    basis = torch.randn(3, 40)
    usual, fresh = (torch.randn(200, 3) @ basis + 0.1 * torch.randn(200, 40) for _ in range(2))
    familiarity = Familiarity(40)
    familiarity.fit(usual, list(map(str, range(200))))
    assert (familiarity(fresh) > 1).float().mean() < 0.05
    assert (familiarity(fresh + 0.3 * torch.randn(40)) > 1).all()
