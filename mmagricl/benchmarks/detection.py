"""A Faster-ILOD training step, against the same model and losses in MMDetection's stock settings."""

from typing import Any

import torch

from mmagricl.benchmarks.timing import SecondStep, Setting, side_by_side

STOCK = {
    "precision": "float32",
    "model.channels_last": False,
    "model.share_stem": False,
    "model.detector.roi_head.bbox_roi_extractor.type": "SingleRoIExtractor",
}


def faster_ilod_step(setting: Setting) -> dict[str, Any]:
    config = f"faster_ilod/faster_ilod_sddd{'_small' * setting.small}.py"
    common = {"scenario.data_root": str(setting.data)}
    steps = {"ours": SecondStep(config, common), "stock": SecondStep(config, common | STOCK)}
    # After one update the student differs from its teacher, so no distillation loss is zero.
    steps["ours"].train_once()
    (model, teacher), stock = (
        (step.runner.model, step.runner.hooks["distillation_hook"].teacher.model) for step in steps.values()
    )
    for ours, theirs in zip((model, teacher), stock, strict=True):
        theirs.load_state_dict(ours.state_dict())
    losses = {name: step.losses() for name, step in steps.items()}
    chosen, model.dtype = model.dtype, torch.float32
    teacher.dtype = torch.float32
    losses["ours in float32"] = steps["ours"].losses()
    model.dtype = teacher.dtype = chosen
    seconds = side_by_side({name: step.train_once for name, step in steps.items()}, setting.repeats)
    return {
        "config": config,
        "seconds": seconds,
        "ratio": round(seconds["stock"] / seconds["ours"], 2),
        "losses": losses,
    }
