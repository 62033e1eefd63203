"""Continual learning for plant images.

Import this package before `mmdet.models`, and before reading a config that inherits from "mmagricl::".
"""

from mmagricl import compat

__version__ = "0.1.0"

compat.install()
