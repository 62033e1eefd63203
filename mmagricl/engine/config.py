"""Reading a config, and refusing misspelt keys."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine import Config

from mmagricl.engine.schedule import SCHEDULE_KEYS
from mmagricl.errors import InputError

CONFIGS = Path(__file__).parents[1] / ".mim" / "configs"
if not CONFIGS.is_dir():  # a checkout on a system without symbolic links
    CONFIGS = Path(__file__).parents[2] / "configs"

REQUIRED_KEYS = ("scenario", "model", "train_cfg", "optim_wrapper", "train_dataloader")
# These say where and how a run is carried out. They may differ when it is resumed.
RUN_KEYS = (
    *("work_dir", "resume", "overwrite", "name", "device", "launcher", "checkpoint_seconds"),
    *("visualizer", "default_hooks", "feature_cache_hook", "runner_type", "default_scope"),
)
KNOWN_KEYS = {
    *REQUIRED_KEYS,
    *SCHEDULE_KEYS,
    *RUN_KEYS,
    *("later_steps", "evaluator", "randomness", "precision", "custom_hooks", "custom_imports"),
    *("start_from", "load_from"),
}


def read_config(path: str | Path, options: Mapping[str, Any] | None = None) -> Config:
    """Read a config file, or a shipped one such as "graft/graft_sddd.py", and apply --cfg-options."""
    found = Path(path) if Path(path).is_file() else CONFIGS / path
    if not found.is_file():
        raise InputError(f"The config {path} does not exist.")
    try:
        config = Config.fromfile(found)
    except (KeyError, TypeError, SyntaxError, NameError, ImportError, OSError) as error:
        raise InputError(f"The config {path} cannot be read: {type(error).__name__}: {error}") from error
    for key in options or {}:
        _check_option(config, key)
    try:
        config.merge_from_dict(dict(options or {}))
    except (KeyError, TypeError) as error:
        raise InputError(f"--cfg-options does not fit {path}: {error}") from error
    return config


def check_keys(config: Config) -> None:
    """A config may hold variables of its own, but none that looks like a misspelt key."""
    for key in config:
        if key not in KNOWN_KEYS and not key.endswith("_hook"):
            _refuse_if_close(key, key, [*KNOWN_KEYS, *(name for name in config if name.endswith("_hook"))])
            if isinstance(config[key], Mapping) and str(config[key].get("type")).endswith("Hook"):
                raise InputError(f"Config key '{key}' holds a hook, so its name must end in '_hook'.")
    if missing := [key for key in REQUIRED_KEYS if not config.get(key)]:
        raise InputError(f"The config has no '{missing[0]}'.")
    randomness = config.get("randomness") or {}
    if unknown := set(randomness) - {"seed", "deterministic"}:
        raise InputError(f"randomness has '{unknown.pop()}', but takes only 'seed' and 'deterministic'.")
    if not isinstance(seed := randomness.get("seed", 0), int) or seed < 0:
        raise InputError(f"randomness.seed is {seed!r}, but must be a whole number, 0 or more.")


def _check_option(config: Config, option: str) -> None:
    top, *path = option.split(".")
    if top not in config and top not in KNOWN_KEYS and not top.endswith("_hook"):
        _refuse_if_close(option, top, [*KNOWN_KEYS, *config])
        raise InputError(f"--cfg-options sets '{option}', but nothing reads '{top}'.")
    # Constructors refuse what they do not know. MMDetection's train_cfg and test_cfg take any key.
    level = config.get(top)
    for key in path:
        if not isinstance(level, Mapping):
            return
        if key not in level and top == "model" and "type" not in level:
            _refuse_if_close(option, key, list(level))
        level = level.get(key)


def _refuse_if_close(option: str, key: str, known: list[str]) -> None:
    if close := difflib.get_close_matches(key, known, n=1, cutoff=0.85):
        raise InputError(f"Config key '{option}' is unknown. Did you mean '{close[0]}'?")
