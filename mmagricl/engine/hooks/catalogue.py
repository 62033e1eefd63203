"""Importing this registers the hooks."""

from mmagricl.engine.hooks import feature_cache  # noqa: F401
