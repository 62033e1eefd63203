"""Choosing the device, the precision and the memory layout."""

import ctypes
import platform

import torch
from torch import nn

from mmagricl.errors import InputError


def pick_device(name: str | None = None) -> torch.device:
    """Return the named device, or else this process's GPU, or else the CPU."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind = name.partition(":")[0]
    if kind != "cpu" and not (kind == "cuda" and torch.cuda.is_available()):
        raise InputError(f"Device '{name}' is not available here. Use 'cpu', or 'cuda' with an NVIDIA GPU.")
    return torch.device(name)


def pick_dtype(device: torch.device, precision: str = "auto") -> torch.dtype:
    """Return the named precision; "auto" is bfloat16 only where the hardware computes in it."""
    if precision not in ("auto", "float32", "bfloat16"):
        raise InputError(f"precision is {precision!r}, but must be 'auto', 'float32' or 'bfloat16'.")
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def lay_out(network: nn.Module, channels_last: bool) -> torch.memory_format:
    """Put the weights in the layout asked for, where that is safe, and return the layout that inputs should take."""
    # With channels last, oneDNN 3.12 hangs or gives wrong gradients in a strided 1x1 convolution of few channels.
    narrow = any(
        layer.kernel_size == (1, 1) and layer.stride != (1, 1) and layer.in_channels < 16
        for layer in network.modules()
        if isinstance(layer, nn.Conv2d)
    )
    layout = torch.channels_last if channels_last and not narrow else torch.contiguous_format
    network.to(memory_format=layout)
    return layout


def keep_freed_memory() -> None:
    """Stop glibc from handing every freed tensor back to the kernel, only to fault its pages in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
        ctypes.CDLL(None).mallopt(trim_threshold, 512 << 20)
