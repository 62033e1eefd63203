"""Importing this registers our parts that extend MMDetection's classes."""

from mmagricl.models.backbones import grow_branch, pretrained  # noqa: F401
from mmagricl.models.detectors import roi_extractor  # noqa: F401
