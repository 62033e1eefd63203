"""Child registries of MMEngine's. Each imports its modules on first use."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mmengine import registry as root
from mmengine.registry import DefaultScope, Registry

from mmagricl.errors import InputError


def _child(parent: Registry, *modules: str) -> Registry:
    locations = [f"mmagricl.{module}" for module in modules] or ["mmagricl"]
    return Registry(parent.name, parent=parent, scope="mmagricl", locations=locations)


MODELS = _child(root.MODELS, "models.catalogue")
HOOKS = _child(root.HOOKS, "engine.hooks.catalogue")
TRANSFORMS = _child(root.TRANSFORMS, "memory.paste")
METRICS = _child(root.METRICS, "evaluation.detection", "evaluation.counting")
LOOPS = _child(root.LOOPS)
OPTIMIZERS = _child(root.OPTIMIZERS, "engine.muon")
OPTIM_WRAPPERS = _child(root.OPTIM_WRAPPERS)
OPTIM_WRAPPER_CONSTRUCTORS = _child(root.OPTIM_WRAPPER_CONSTRUCTORS)
PARAM_SCHEDULERS = _child(root.PARAM_SCHEDULERS)
VISBACKENDS = _child(root.VISBACKENDS)
VISUALIZERS = _child(root.VISUALIZERS)
WEIGHT_INITIALIZERS = _child(root.WEIGHT_INITIALIZERS)
SCENARIOS = Registry("scenario", scope="mmagricl", locations=["mmagricl.scenarios"])
SELECTORS = Registry("selector", scope="mmagricl", locations=["mmagricl.memory.catalogue"])


@root.RUNNERS.register_module("TaskSequenceRunner")
class _RunnerEntry:
    """MMEngine looks for runners in its root registry alone, and ours imports this module."""

    @staticmethod
    def from_cfg(config: Any) -> Any:
        from mmagricl.engine.runner import TaskSequenceRunner

        return TaskSequenceRunner(config)


@contextmanager
def config_errors(key: str) -> Iterator[None]:
    """Report an unknown type or option under the config's `key` as the user's to fix."""
    try:
        yield
    except InputError:
        raise
    except (TypeError, KeyError, ValueError, AssertionError, AttributeError) as error:
        cause = str(error.args[0] if error.args else error).split(" More details can be found")[0].rstrip(".")
        raise InputError(f"Config key '{key}': {cause}. Check its spelling and its options.") from error


def build(registry: Registry, config: Mapping[str, Any], key: str) -> Any:
    """Build what the config's `key` describes, in our scope unless it names another."""
    with config_errors(key), DefaultScope.overwrite_default_scope("mmagricl"):
        return registry.build(config)
