import pytest
import torch
from timm.optim import Muon

from mmagricl.engine.muon import MuonAdamW


def trained(kind, shape, **options):
    torch.manual_seed(0)
    weight = torch.nn.Parameter(torch.randn(shape))
    start, optimizer = weight.detach().clone(), kind([weight], lr=0.01, weight_decay=0.05, **options)
    for _ in range(4):
        weight.grad = gradient = torch.randn(shape)
        kept = gradient.clone()
        optimizer.step()
    assert kind is Muon or torch.equal(weight.grad, kept)
    return weight.detach() - start


@pytest.mark.parametrize("shape", [(16, 48), (68, 16), (16, 16, 3, 3)])
def test_matrices_follow_timms_muon_up_to_its_bfloat16(shape):
    theirs = trained(Muon, shape, momentum=0.9, nesterov=True, ns_coefficients="original")
    assert (trained(MuonAdamW, shape) - theirs).norm() < 0.03 * theirs.norm()


@pytest.mark.parametrize("shape", [(64,), (3, 64)])
def test_biases_and_narrow_outputs_follow_adamw(shape):
    assert torch.equal(trained(MuonAdamW, shape), trained(torch.optim.AdamW, shape))
