"""Importing this registers the selectors."""

from mmagricl.memory import box_prototypes, selectors, uncertainty_diversity  # noqa: F401
