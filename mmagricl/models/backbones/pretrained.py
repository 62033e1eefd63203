"""Pretrained weights, from the Hugging Face hub or from a file."""

import logging
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from mmengine.runner import CheckpointLoader
from safetensors.torch import load_file
from torch import Tensor

from mmagricl.errors import InputError

HUB = "timm://"
_FILE = "model.safetensors"


@CheckpointLoader.register_scheme(prefixes=[HUB, r".*\.safetensors$"])
def load_weights(source: str, map_location: Any = None) -> dict[str, Tensor]:
    """Read "timm://NAME" or a file. MMEngine's `Pretrained` takes either as its `checkpoint`."""
    path = _download(f"timm/{source.removeprefix(HUB)}") if source.startswith(HUB) else Path(source)
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise InputError(f"{source} cannot be read as weights ({error}). Check the path and the file.") from error


def _download(repository: str) -> Path:
    cached = try_to_load_from_cache(repository, _FILE)
    if isinstance(cached, str):
        return Path(cached)
    # The hub asks for a token on every anonymous download, though none is needed.
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(repository, _FILE))
    except Exception as error:
        raise InputError(
            f"The pretrained weights {repository} are not on this machine and could not be downloaded "
            f"({type(error).__name__}). Connect to the internet, or fetch {_FILE} from "
            f"https://huggingface.co/{repository} elsewhere and give its path in place of '{HUB}...' "
            "in the config (--weights on the command line)."
        ) from error
