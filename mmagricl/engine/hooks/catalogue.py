"""Importing this registers the hooks."""

from mmagricl.engine.hooks import distillation, ewc, feature_cache, gradient, memory, pseudo_labels  # noqa: F401
