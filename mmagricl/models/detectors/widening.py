"""Making room for new classes in MMDetection's box head."""

from typing import Any

import torch
from torch import nn


def widen(head: Any, classes: int) -> None:
    """Give a BBoxHead `classes` classes. Old outputs keep their values, and the background stays last."""
    old: int = head.num_classes
    head.fc_cls = _with_rows(head.fc_cls, at=old, rows=classes - old, std=0.01)
    if not head.reg_class_agnostic:
        head.fc_reg = _with_rows(head.fc_reg, at=4 * old, rows=4 * (classes - old), std=0.001)
    head.num_classes = classes


@torch.no_grad()
def _with_rows(layer: nn.Linear, *, at: int, rows: int, std: float) -> nn.Linear:
    wider = nn.Linear(layer.in_features, layer.out_features + rows, device=layer.weight.device)
    new_weights = std * torch.randn_like(wider.weight[:rows])
    wider.weight.copy_(torch.cat([layer.weight[:at], new_weights, layer.weight[at:]]))
    wider.bias.copy_(torch.cat([layer.bias[:at], layer.bias.new_zeros(rows), layer.bias[at:]]))
    return wider
