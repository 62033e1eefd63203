"""Importing this registers the models and their parts, but for those that `libraries` imports."""

from importlib import import_module

for module in (
    *("counters.fusion", "counters.graft", "detectors.graft", "detectors.two_stage", "teacher"),
    *("heads.count_branches", "heads.count_head", "losses.counting", "losses.detection", "necks.fusion"),
):
    import_module(f"mmagricl.models.{module}")
