"""Graft as one ONNX file, from pixels to boxes or a count."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from mmagricl.apis.saved_model import SavedModel
from mmagricl.data.pixels import turn_tensor
from mmagricl.data.tiles import OVERLAP
from mmagricl.errors import InputError
from mmagricl.files import replacing
from mmagricl.models.counters.graft import GraftCounter
from mmagricl.models.detectors.graft import GraftDetector
from mmagricl.models.graft import mean_feature
from mmagricl.models.heads.count_branches import DensityBranch, RegressionBranch
from mmagricl.progress import show

_PILLOW_ONE = 2**22


def stretch_rows(image: Tensor, size: int) -> Tensor:
    """Give a uint8 image `size` rows, in the fixed-point arithmetic of Pillow's bilinear filter.

    ONNX's own Resize rounds some pixels the other way, which can move a score by 0.005.
    """
    rows = image.shape[0]
    scale = torch.ones(rows, dtype=torch.float64).sum() / size
    support = scale.clamp(min=1)
    centres = (torch.arange(size, dtype=torch.float64)[:, None] + 0.5) * scale
    taps = (centres - support + 0.5).long().clamp(min=0) + torch.arange(2 * (rows // size) + 3)
    weights = (1 - ((taps - centres + 0.5) / support).abs()).clamp(min=0) * (taps < rows)
    weights = (weights / weights.sum(1, keepdim=True) * _PILLOW_ONE + 0.5).floor()
    stretched = weights[:, None] @ image[taps * (taps < rows)].flatten(2).double()
    return (stretched / _PILLOW_ONE + 0.5).floor().to(torch.uint8).reshape(size, -1, 3)


class _Graph(nn.Module):
    def __init__(self, saved: SavedModel) -> None:
        super().__init__()
        self.model: Any = saved.model

    def square(self, image: Tensor) -> Tensor:
        """Map (height, width, 3) to (1, size, size, 3): across, then down, as Pillow does."""
        size = self.model.trunk.size
        return stretch_rows(stretch_rows(image.transpose(0, 1), size).transpose(0, 1), size)[None].float()


class _DetectionGraph(_Graph):
    outputs = ("boxes", "scores", "labels", "novelty")

    def __init__(self, saved: SavedModel) -> None:
        super().__init__(saved)
        self.thresholds = torch.tensor(list(map(saved.calibration.threshold, saved.model.names)))

    def forward(self, rgb: Tensor) -> tuple[Tensor, ...]:
        maps = self.model.trunk(self.square(rgb))
        boxes, scores, labels = self.model.select(*(each[0] for each in self.model.propose(maps)))
        kept = scores >= self.thresholds[labels]
        x1, y1, x2, y2 = boxes[kept].unbind(1)
        boxes = torch.stack([x1 * rgb.shape[1], y1 * rgb.shape[0], x2 * rgb.shape[1], y2 * rgb.shape[0]], 1)
        return boxes, scores[kept], labels[kept], self.model.novelty(mean_feature(maps))[0]


class _CountGraph(_Graph):
    outputs = ("count", "task", "novelty")

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        sensors = self.model.sensors
        present = inputs[-1][None] if len(sensors) > 1 else torch.ones(1, 1, dtype=torch.bool)
        images = [
            self.square(image) if sensor.name == "rgb" else 255 * image[None, :, :, None].expand(-1, -1, -1, 3)
            for sensor, image in zip(sensors, inputs, strict=False)
        ]
        views = [[self.model.trunk(turn_tensor(i, view)) for i in images] for view in range(self.model.test_views)]
        counts, domains = self.model.count_views([(maps, present) for maps in views])
        return counts[0], domains[0].argmax(), self.model.novelty(mean_feature(views[0][0]))[0]


def export(model: str | Path, out: str | Path) -> None:
    """Write a Graft model as ONNX, in float32. Its inputs, outputs and metadata are in docs/commands.md."""
    out = Path(out)
    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out} must end in .onnx.")
    saved = SavedModel(model, "cpu", "float32")
    graft, calibration = saved.model, saved.calibration
    metadata: dict[str, Any] = {"job": graft.job, "names": graft.names}
    inputs = {"rgb": torch.zeros(300, 400, 3, dtype=torch.uint8)}
    graph: _DetectionGraph | _CountGraph
    if isinstance(graft, GraftDetector):
        graph = _DetectionGraph(saved)
        metadata |= {
            "thresholds": graph.thresholds.tolist(),
            "tile": int(graft.tile),
            "tile_overlap": OVERLAP,
        }
    elif isinstance(graft, GraftCounter) and isinstance(graft.branches[0], DensityBranch | RegressionBranch):
        graph, size = _CountGraph(saved), graft.trunk.size
        inputs = {sensor.name: inputs.get(sensor.name, torch.zeros(size, size)) for sensor in graft.sensors}
        if len(inputs) > 1:
            inputs["present"] = torch.ones(len(inputs), dtype=torch.bool)
        metadata["sensors"] = [vars(sensor) for sensor in graft.sensors]
        metadata["reach"] = list(map(calibration.reach, graft.names)) if calibration.errors else None
    else:
        raise InputError(f"{model} cannot be exported: only Graft's detector and its default counter can.")
    free = {0: torch.export.Dim("height"), 1: torch.export.Dim("width")}
    shapes = tuple(free if name == "rgb" else None for name in inputs)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            graph.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(graph.outputs),
            dynamic_shapes=shapes if graft.job == "detection" else (shapes,),
            verbose=False,
        )
    assert program is not None
    program.model.metadata_props.update({key: json.dumps(value) for key, value in metadata.items()})
    # The exporter notes where each node came from, with this machine's paths.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    with replacing(out) as stream:
        stream.write(program.model_proto.SerializeToString())
    show(f"The model is {out}")
