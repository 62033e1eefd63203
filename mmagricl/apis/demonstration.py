"""Both jobs on small drawn data sets."""

from pathlib import Path
from typing import Any

from mmagricl.apis.experiment import train
from mmagricl.apis.prediction import predict
from mmagricl.data.drawn.rosettes import draw_rosettes
from mmagricl.data.drawn.scenes import draw_scenes
from mmagricl.data.readers import read_data
from mmagricl.engine.runner import FINAL_FILE
from mmagricl.errors import InputError
from mmagricl.evaluation.report import write_report
from mmagricl.progress import show

_MARKER = ".mmagricl_demo"


def demo(
    out: str | Path = "mmagricl_demo", *, weights: str | Path | None = None, device: str | None = None
) -> dict[str, Any]:
    """Draw synthetic plants, learn them in steps, and leave tables, pictures and a report in `out`."""
    out = Path(out)
    if out.exists() and any(out.iterdir()) and not (out / _MARKER).exists():
        raise InputError(f"{out} holds other files, which the demo might replace. Choose another --out.")
    out.mkdir(parents=True, exist_ok=True)
    (out / _MARKER).touch()
    options: dict[str, Any] = {"overwrite": True, "device": device}
    if weights:
        options["model.trunk.weights"] = str(weights)

    show("Detection: four synthetic plants, one class at a time\n")
    scenes = draw_scenes(out / "data" / "scenes", images={"train": 60, "test": 24})
    run = {"scenario.data_root": str(scenes), "work_dir": str(out / "detection"), "train_cfg.min_iters": 200}
    run |= {"later_steps.train_cfg.min_iters": 100}
    results = {"detection": train("graft/graft_scenes.py", options | run)}
    examples = [record.path for record in read_data(scenes).records if record.split == "test"]
    predict(out / "detection" / FINAL_FILE, examples[:12], out / "detection", device=device)

    show("\nCounting: synthetic RGB, depth and thermal images of four crops, one crop at a time\n")
    rosettes = draw_rosettes(out / "data" / "rosettes", images={"train": 30, "test": 8})
    run = {"scenario.data_root": str(rosettes), "work_dir": str(out / "counting"), "train_cfg.min_iters": 200}
    run |= {"scenario.by": "crop", "scenario.order": None, "model.view_budget": 0}
    results["counting"] = train("graft/graft_rosettes.py", options | run)
    show(f"\nOpen {write_report([out / 'detection', out / 'counting'], out)}")
    return results
