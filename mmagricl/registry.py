"""Child registries of MMEngine's. Each imports its modules on first use."""

from mmengine import registry as root
from mmengine.registry import Registry


def _child(parent: Registry, *modules: str) -> Registry:
    return Registry(parent.name, parent=parent, scope="mmagricl", locations=[f"mmagricl.{m}" for m in modules])


METRICS = _child(root.METRICS, "evaluation.detection", "evaluation.counting")
