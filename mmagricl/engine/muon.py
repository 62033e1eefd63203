"""The optimizer of Graft's branches."""

from typing import Any

import torch
from timm.optim.muon import zeropower_via_newtonschulz
from torch import Tensor

from mmagricl.registry import OPTIMIZERS

_LEAST_ROWS = 16
_NEWTON_SCHULZ = [(3.4445, -4.775, 2.0315)]
_ADAMW_UPDATE_RMS = 0.2


@OPTIMIZERS.register_module()
class MuonAdamW(torch.optim.AdamW):
    """Muon (Jordan et al. 2024) for matrices and convolutions, and AdamW for biases, norms and narrow outputs.

    Muon gives all directions of an update one size. A frozen trunk's features have a few dominant directions,
    which take up most of AdamW's updates. torch's Muon takes no convolutions, and both it and timm's compute
    in bfloat16, which is ten times slower on a processor without it.
    """

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        hidden = []
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None and weight.dim() > 1 and len(weight) >= _LEAST_ROWS:
                    self._step_matrix(weight, weight.grad, group)
                    hidden.append((weight, weight.grad))
                    weight.grad = None  # AdamW skips what has no gradient
        super().step()
        for weight, gradient in hidden:
            weight.grad = gradient

    def _step_matrix(self, weight: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state, momentum = self.state[weight], group["betas"][0]
        if not state:
            # AdamW expects a step in every state that it loads.
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        ahead = gradient.lerp(state["momentum"].lerp_(gradient, 1 - momentum), momentum).flatten(1)
        update = zeropower_via_newtonschulz(ahead, 5, _NEWTON_SCHULZ, dtype=torch.float32)
        rate = group["lr"] * _ADAMW_UPDATE_RMS * max(update.shape) ** 0.5
        weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update.reshape(weight.shape), alpha=rate)
