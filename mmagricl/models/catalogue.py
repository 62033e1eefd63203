"""Importing this registers the models and their parts, but for those that need MMDetection's slow import."""

from mmagricl.models.detectors import graft  # noqa: F401
