"""A model's config as plain data that can be built without running or fetching anything."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from mmagricl.errors import InputError
from mmagricl.models.libraries import import_library
from mmagricl.registry import MODELS

# Options that load files or import code. The checkpoint holds the weights, so none is needed.
_LOADING_KEYS = {"init_cfg", "pretrained", "checkpoint_path", "weights", "custom_imports"}
_SCOPES = ("mmagricl", "mmdet", "mmpretrain")
# mmcv.ops.batched_nms evaluates the type that it is given.
_SUPPRESSIONS = ("nms", "soft_nms")
_LAYERS = {"BN", "BN2d", "SyncBN", "GN", "LN", "LN2d", "ReLU", "GELU", "SiLU", "Conv2d", "Linear", "RoIAlign"}
# The libraries' other parts include some that download, read files or evaluate text when they are built.
_PLAIN_MODULES = (
    *(f"mmdet.models.{name}" for name in ("backbones", "necks", "roi_heads", "losses", "data_preprocessors")),
    *(f"mmdet.models.task_modules.{name}" for name in ("assigners", "coders", "prior_generators", "samplers")),
    "mmdet.models.detectors.faster_rcnn",
    "mmdet.models.dense_heads.rpn_head",
    "mmpretrain.models.backbones",
)
_MOST_DEPTH = 20


def stored_form(config: Any) -> Any:
    if isinstance(config, Mapping):
        return {key: stored_form(value) for key, value in config.items() if key not in _LOADING_KEYS}
    if isinstance(config, list | tuple):
        return (tuple if isinstance(config, tuple) else list)(map(stored_form, config))
    return config


def check_stored(config: Any, source: str, key: Any = "model", depth: int = 0) -> None:
    """Refuse all but plain values and types that only build layers."""

    def refuse(what: str) -> None:
        raise InputError(
            f"{source}: the model's config has {what}, which a model file may not hold. "
            "A part of your own must be registered in mmagricl.registry.MODELS, and imported first."
        )

    if depth > _MOST_DEPTH:
        refuse(f"more than {_MOST_DEPTH} levels")
    if isinstance(config, Mapping):
        for name in _LOADING_KEYS & config.keys():
            refuse(f"the option '{name}'")
        if config.get("_scope_", "mmagricl") not in _SCOPES:
            refuse(f"the scope {config['_scope_']!r}")
        kind = config.get("type")
        if "type" in config and not (kind in _SUPPRESSIONS if key == "nms" else _only_builds_layers(kind)):
            refuse(f"the type {kind!r}")
        for name, value in config.items():
            check_stored(value, source, name, depth + 1)
    elif isinstance(config, list | tuple):
        for value in config:
            check_stored(value, source, key, depth + 1)
    elif not isinstance(config, str | int | float | None):
        refuse(f"a {type(config).__name__} under '{key}'")


def _only_builds_layers(kind: Any) -> bool:
    if not isinstance(kind, str):
        return False
    scope, _, name = kind.rpartition(".")
    MODELS.import_from_location()
    if scope in ("", "mmagricl") and (name in MODELS.module_dict or name in _LAYERS):
        return True
    if scope not in ("", *_SCOPES):
        return False
    library = scope if scope in _SCOPES[1:] else "mmdet"
    import_library(library)
    registries = import_module(f"{library}.registry")
    found = [each.module_dict.get(name) for each in (MODELS, registries.MODELS, registries.TASK_UTILS)]
    modules = [part.__module__ for part in found[1:] if part]
    plain = all(module.startswith(_PLAIN_MODULES) and "timm" not in module for module in modules)
    return any(found) and plain
