"""Graft's trunk: a pretrained network that never changes."""

import copy
import hashlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import timm
import torch
import torch.nn.functional as F
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn

from mmagricl.data.pixels import file_version
from mmagricl.data.records import Record
from mmagricl.data.sensors import Sensor, normalise
from mmagricl.errors import InputError
from mmagricl.models.backbones.feature_cache import FeatureCache
from mmagricl.models.backbones.pretrained import load_weights
from mmagricl.progress import batches
from mmagricl.registry import MODELS

RGB = Sensor("rgb")


@MODELS.register_module()
class FrozenTrunk(nn.Module):
    """Joins the outputs of some `blocks` of a timm network into one (grid, grid, channels) map.

    `weights` is "timm://NAME", a file, or None for random weights.
    """

    def __init__(self, *, name: str, size: int, blocks: Sequence[int], weights: str | None = None) -> None:
        super().__init__()
        if not timm.is_model(name) or "." in name or ":" in name:
            raise InputError(f"The trunk's name '{name}' is not one of timm's architectures.")
        self.name, self.size, self.blocks, self.weights = name, size, list(blocks), weights
        self._description = repr((name, size, self.blocks))
        self._is_transformer = "vit" in name
        options: dict[str, Any] = {"img_size": size, "weight_init": "skip"} if self._is_transformer else {}
        self.network: Any = timm.create_model(name, num_classes=0, **options).requires_grad_(False).eval()
        # Convolutional networks list their stem first, as block 0.
        stages: Any = self.network.feature_info
        info = [stages[block] for block in blocks]
        self.channels: int = sum(block["num_chs"] for block in info)
        self.grid: int = -(-size // info[0]["reduction"])
        if self._is_transformer and size % info[0]["reduction"]:
            raise InputError(f"The trunk's size {size} is not a multiple of its patch, {info[0]['reduction']}.")
        self.cache: FeatureCache | None = None
        self._tensors: list[Tensor] = []
        self._state: tuple[Any, ...] = ()
        self._working: dict[str, Any] = {}

    def init_weights(self) -> None:
        if self.weights is None:
            if self._is_transformer:
                self.network.init_weights()
            return
        weights = load_weights(self.weights)
        try:
            weights = checkpoint_filter_fn(weights, self.network) if self._is_transformer else weights
            missing = self.network.load_state_dict(weights, strict=False).missing_keys
        except (RuntimeError, AttributeError) as error:
            missing = [str(error)]
        if missing:
            raise InputError(f"{self.weights} does not hold this trunk's weights ({missing[0][:200]}).")

    def train(self, mode: bool = True) -> Self:
        return self

    def forward(self, images: Tensor, network: Any = None) -> Tensor:
        """Map (batch, size, size, 3) values of 0 to 255 to (batch, grid, grid, channels)."""
        network = network or self.network
        inputs = normalise(images).to(next(network.parameters()).dtype).permute(0, 3, 1, 2)
        options = {"norm": True, "stop_early": True, "intermediates_only": True}
        if self._is_transformer:
            tokens = network.forward_intermediates(inputs, self.blocks, output_fmt="NLC", **options)
            return torch.cat(tokens, -1).unflatten(1, (self.grid, self.grid))
        maps = network.forward_intermediates(inputs, self.blocks, **options)
        maps = [F.interpolate(level, self.grid, mode="bilinear").permute(0, 2, 3, 1) for level in maps]
        return torch.cat([F.layer_norm(level, level.shape[-1:]) for level in maps], -1)

    @torch.no_grad()
    def maps(self, records: Sequence[Record], dtype: torch.dtype, sensor: Sensor = RGB) -> Tensor:
        """Return the records' maps, computing those that the cache does not hold."""
        network, device = self._network_in(dtype), self._tensors[0].device
        maps = torch.empty(len(records), self.grid, self.grid, self.channels, dtype=dtype)
        keys = [self._key(record, sensor) if self.cache and not record.pixels else "" for record in records]
        missing = [i for i, key in enumerate(keys) if not (key and self.cache and self.cache.read(key, maps[i]))]
        maps = maps.to(device)
        # On a CPU, larger batches only overflow its caches.
        at_once = 32 if device.type == "cuda" else max(1, 1200 // self.grid**2)
        for chunk in batches(missing, at_once):
            images = torch.stack([sensor.image(records[i], self.size) for i in chunk])
            with torch.autocast(device.type, enabled=False):
                computed = self(images.to(device), network)
            for i, one in zip(chunk, computed, strict=True):
                maps[i] = one
                if keys[i] and self.cache:
                    self.cache.write(keys[i], one)
        return maps

    def _apply(self, fn: Any, recurse: bool = True) -> Self:
        self._tensors = []
        return super()._apply(fn, recurse)

    def _network_in(self, dtype: torch.dtype) -> nn.Module:
        """Return a copy of the network in `dtype`, made anew whenever the weights have changed."""
        self._tensors = self._tensors or list(self.network.state_dict(keep_vars=True).values())
        device = self._tensors[0].device
        state = (dtype, device, *(tensor._version for tensor in self._tensors))
        if state != self._state:
            network = self.network
            if dtype != torch.float32:
                network = copy.deepcopy(network).to(dtype, memory_format=torch.channels_last)
                for block in network.blocks if self._is_transformer and device.type == "cpu" else []:
                    # On a CPU, plain matrix products beat the fused kernel in bfloat16.
                    block.attn.fused_attn = False
            self._state, self._working = state, {"network": network}
        return self._working["network"]

    def _key(self, record: Record, sensor: Sensor) -> str:
        if "digest" not in self._working:
            digest = hashlib.sha256(repr((self._description, self._state[0], self._state[1].type)).encode())
            for tensor in self._tensors:
                digest.update(tensor.detach().cpu().numpy().tobytes())
            self._working["digest"] = digest.hexdigest()
        path = record.path if sensor.name == "rgb" else record.sensors[sensor.name]
        parts = (
            self._working["digest"],
            _content(path, file_version(path)),
            sensor,
            record.window,
            record.view,
        )
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@lru_cache(maxsize=100_000)
def _content(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
