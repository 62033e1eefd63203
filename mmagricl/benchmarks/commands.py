"""Every command, from start to exit, beside the trunk's bare pass over the same images."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmagricl import apis
from mmagricl.benchmarks.graft import CONFIG, bare_pass, grown, mim
from mmagricl.benchmarks.timing import Setting, as_process, seconds_for
from mmagricl.data.images import load_rgb
from mmagricl.data.readers import read_data
from mmagricl.data.records import Record
from mmagricl.data.writers import write_coco

_PHOTO = (4000, 3000)


def commands(setting: Setting) -> dict[str, Any]:
    """The sets are the data's first image, a sample of 48, 16 of those enlarged to 12 megapixels, and all of it."""
    root, data, trunk = setting.scratch, read_data(setting.data), grown(CONFIG, 0)
    sample = [replace(record, split=None) for record in data.records[:: max(1, len(data.records) // 48)][:48]]
    sets = {"one": sample[:1], "small": sample, "12 MP": [_enlarged(record, root) for record in sample[::3]]}
    model, out, figures = root / "small.pth", root / "out", {}

    def command(name: str, *arguments: Any) -> None:
        figures[name] = as_process([sys.executable, "-m", "mmagricl", *arguments], root / f"cache of {name}")

    for name, records in sets.items():
        write_coco(records, data.classes, root / f"{name}.json")
    for name in ("small", "12 MP"):
        command(f"learn, {name}", "learn", root / f"{name}.json", "--out", root / f"{name}.pth")
    for name, records in sets.items():
        paths = [record.path for record in records]
        command(f"check, {name}", "check", root / f"{name}.json")
        command(f"evaluate, {name}", "evaluate", model, root / f"{name}.json", "--out", root / "scores")
        for precision in ("auto", "float32"):
            case = f"{name}, {precision}"
            figures[f"bare trunk, {case}"] = {"seconds": bare_pass(trunk.place(None, precision), records)}
            command(f"predict, {case}", "predict", model, *paths, "--out", out, "--precision", precision)
            figures |= _in_python(model, paths, out, precision, case)
    command("check, all", "check", setting.data)
    command("report", "report", root / "scores", "--out", out)
    command("export", "export", model, "--out", out / "model.onnx")
    command("demo", "demo", "--out", root / "demo")
    if not setting.small:
        command("predict, all", "predict", model, *(record.path for record in data.records), "--out", out)
        options = ["--checkpoint", model, "--work-dir", out, "--cfg-options", f"scenario.data_root={setting.data}"]
        figures["mim test, all"] = as_process([*mim("test"), *options], root / "cache")
    return figures


def _in_python(model: Path, paths: list[Path], out: Path, precision: str, case: str) -> dict[str, Any]:
    predict, inferencer = apis.predict, apis.DetectionInferencer(model, precision=precision)
    inferencer(np.zeros((8, 8, 3), np.uint8))
    return {
        f"apis.predict, {case}": {"seconds": seconds_for(lambda: predict(model, paths, out, precision=precision))},
        f"inferencer, {case}": {"seconds": seconds_for(lambda: inferencer(paths))},
    }


def _enlarged(record: Record, folder: Path) -> Record:
    """Add grain, without which the JPEG would decode much faster than a camera's."""
    pixels = np.asarray(Image.fromarray(load_rgb(record.path)).resize(_PHOTO))
    grain = np.random.default_rng(0).integers(-5, 6, (*pixels.shape[:2], 1), np.int16)
    path = folder / f"{record.path.parent.name}_{record.path.stem}.jpg"
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(path, quality=92)
    scale = np.tile(np.divide(_PHOTO, (record.width, record.height)), 2)
    boxes = tuple(replace(box, xyxy=tuple((scale * box.xyxy).tolist())) for box in record.boxes)
    return replace(record, path=path, width=_PHOTO[0], height=_PHOTO[1], boxes=boxes)
