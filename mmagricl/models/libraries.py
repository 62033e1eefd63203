"""MMDetection's and MMPreTrain's models take seconds to import, so only a model that needs them does."""

import io
import warnings
from contextlib import redirect_stdout
from importlib import import_module

_OUR_PARTS = {
    "mmdet": ("backbones.pretrained", "backbones.grow_branch", "detectors.roi_extractor"),
    "mmpretrain": ("backbones.pretrained",),
}


def import_library(library: str) -> None:
    """Register the library's models, and our parts that extend them."""
    # Both print a line about their makers' optional data platform, and have escapes that Python 3.12 warns of.
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        import_module(f"{library}.models")
    for module in _OUR_PARTS[library]:
        import_module(f"mmagricl.models.{module}")
