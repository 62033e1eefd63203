"""MCLC-NET's training step and buffer selection, against their plain forms."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from mmagricl.benchmarks.timing import SecondStep, Setting, side_by_side
from mmagricl.data.drawn.rosettes import draw_rosettes
from mmagricl.data.records import Record
from mmagricl.progress import batches

PLAIN = {
    "precision": "float32",
    "model.channels_last": False,
    "model.one_pass": False,
    "optim_wrapper.optimizer.fused": False,
}


class _WholePasses:
    """Surveys as the paper describes it: the whole network for every dropout pass."""

    def __init__(self, model: Any) -> None:
        self.model, self.names, self.steps = model, model.names, model.steps

    @torch.no_grad()
    def survey(self, records: Sequence[Record], passes: int) -> tuple[Tensor, ...]:
        model, found = self.model, []
        for part in batches(records, model.inference_batch):
            samples = model.eval().samples(part)
            clean = model.trace(samples)
            model.neck.train()
            model.head.train()
            counts = torch.stack([model.trace(samples).counts for _ in range(passes)])
            found.append((clean.features.cpu(), clean.counts.cpu(), counts.var(0).cpu()))
        return tuple(map(torch.cat, zip(*found, strict=True)))


def mclc_step(setting: Setting) -> dict[str, Any]:
    config = "mclc/mclc_rosettes_small.py" if setting.small else "mclc/mclc_mmlc.py"
    data = draw_rosettes(setting.scratch / "rosettes", images={"train": 64 if setting.small else 8, "test": 1})
    common = {"scenario.data_root": str(data)}
    steps = {"ours": SecondStep(config, common), "plain": SecondStep(config, common | PLAIN)}
    training = side_by_side({name: step.train_once for name, step in steps.items()}, setting.repeats)

    def select(name: str) -> None:
        memory, step = steps[name].runner.hooks["memory_hook"], steps[name].step
        model = step.model if name == "ours" else _WholePasses(step.model)
        memory.selector.select(memory.buffer, step.dataset.records, model)

    selection = side_by_side({"ours": lambda: select("ours"), "plain": lambda: select("plain")}, setting.repeats)
    return {"config": config} | {
        name: {"seconds": seconds, "ratio": round(seconds["plain"] / seconds["ours"], 2)}
        for name, seconds in (("training_step", training), ("selection", selection))
    }
