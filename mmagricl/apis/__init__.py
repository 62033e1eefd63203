"""The Python interface. Each name is imported on first use, since torch takes seconds to load."""

from importlib import import_module
from typing import Any

_MODULES = {
    "train": "experiment",
    "train_seeds": "experiment",
    "test": "experiment",
    "learn": "learning",
    "evaluate": "evaluation",
    "predict": "prediction",
    "export": "onnx_export",
    "demo": "demonstration",
    "DetectionInferencer": "inferencers",
    "CountInferencer": "inferencers",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
