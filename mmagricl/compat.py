"""What MMCV and MMEngine need to know before they are used. Nothing heavy is imported here."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import Any

_CONFIG_TABLE = "mmengine.config.utils"


class _Operators(ModuleType):
    """Stands in for MMCV's compiled operators, serving NMS and RoIAlign from torchvision."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("__"):
            raise AttributeError(name)

        def missing(*args: Any, **kwargs: Any) -> None:
            raise NotImplementedError(f"The operator {name} needs a build of MMCV with compiled operators.")

        return missing

    @staticmethod
    def nms(boxes: Any, scores: Any, iou_threshold: float, offset: int) -> Any:
        from torchvision.ops import nms

        return nms(boxes + boxes.new_tensor([0, 0, offset, offset]), scores, iou_threshold)

    def roi_align_forward(self, maps: Any, rois: Any, output: Any, *argmax: Any, **options: Any) -> None:
        scale, bins, sampling = self._roi_options(options)
        output.copy_(self._torchvision().roi_align(maps.float(), rois.float(), scale, *bins, *sampling))

    def roi_align_backward(self, grad: Any, rois: Any, ys: Any, xs: Any, output: Any, **options: Any) -> None:
        scale, bins, sampling = self._roi_options(options)
        backward = self._torchvision()._roi_align_backward
        output.copy_(backward(grad.float(), rois.float(), scale, *bins, *output.shape, *sampling))

    def _roi_options(self, options: dict[str, Any]) -> tuple[float, tuple[int, int], tuple[int, bool]]:
        if options["pool_mode"] != 1:
            self.roi_align_max()
        bins = options["aligned_height"], options["aligned_width"]
        return options["spatial_scale"], bins, (options["sampling_ratio"], options["aligned"])

    @staticmethod
    def _torchvision() -> Any:
        import torch
        import torchvision  # noqa: F401  (registers the operators)

        return torch.ops.torchvision


class _ConfigTableLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _add_our_configs(module)


class _ConfigTableFinder:
    """Waits for MMEngine's import, which would otherwise triple the time of `mmagricl --help`."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _CONFIG_TABLE else None
        if spec and spec.origin:
            spec.loader = _ConfigTableLoader(name, spec.origin)
        return spec


def _add_our_configs(table: ModuleType) -> None:
    table.MODULE2PACKAGE["mmagricl"] = "mmagricl"


def install() -> None:
    """Let configs inherit from "mmagricl::", and supply MMCV's operators if it was built without them."""
    if _CONFIG_TABLE in sys.modules:
        _add_our_configs(sys.modules[_CONFIG_TABLE])
    else:
        sys.meta_path.insert(0, _ConfigTableFinder())
    mmcv = find_spec("mmcv")
    if mmcv and not PathFinder.find_spec("mmcv._ext", mmcv.submodule_search_locations):
        operators = _Operators("mmcv._ext")
        operators.__spec__ = ModuleSpec("mmcv._ext", None)
        sys.modules.setdefault("mmcv._ext", operators)
