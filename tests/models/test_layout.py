import pytest
import torch
from torch import nn

from mmagricl.hardware import lay_out


@pytest.mark.parametrize(("channels", "expected"), [(4, torch.contiguous_format), (16, torch.channels_last)])
def test_a_strided_shortcut_gets_the_right_gradient_however_narrow(channels, expected):
    torch.manual_seed(0)
    shortcut, images = nn.Conv2d(channels, 8, 1, stride=2, bias=False), torch.randn(32, channels, 32, 32)
    layout = lay_out(shortcut, channels_last=True)
    assert layout == expected
    shortcut(images.contiguous(memory_format=layout)).sum().backward()
    assert torch.allclose(shortcut.weight.grad[0].flatten(), images[:, :, ::2, ::2].sum((0, 2, 3)), atol=0.01)
