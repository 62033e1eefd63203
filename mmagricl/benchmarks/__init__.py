"""Side-by-side timings, for tools/benchmark.py."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from mmagricl.benchmarks import commands, counting, detection, graft, growth
from mmagricl.benchmarks.timing import Setting, peak_gigabytes
from mmagricl.data.drawn.scenes import draw_scenes
from mmagricl.hardware import keep_freed_memory, pick_device, pick_dtype

_BENCHMARKS = {
    "graft-run": graft.whole_run,
    "prediction": graft.prediction,
    "faster-ilod-step": detection.faster_ilod_step,
    "mclc-step": counting.mclc_step,
    "add-class": graft.add_class,
    "commands": commands.commands,
    "growth": growth.growth,
}


def run(name: str, data: str | None, small: bool, work_dir: str | None, repeats: int) -> dict[str, Any]:
    keep_freed_memory()
    device = pick_device()
    with TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        root = Path(data) if data else draw_scenes(Path(scratch, "scenes"), classes=7, size=(419, 419))
        figures = _BENCHMARKS[name](
            Setting(root, Path(scratch), Path(work_dir or Path(scratch, "run")), small, repeats)
        )
    processor = torch.cuda.get_device_name() if device.type == "cuda" else torch.cpu.get_capabilities().get("cpu_name")
    return {
        "processor": processor,
        "threads": torch.get_num_threads(),
        "precision": str(pick_dtype(device)),
        "benchmark_peak_gigabytes": peak_gigabytes(),
        **figures,
    }
