"""What the runner asks of a model."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from mmengine.model import BaseModel
from torch import Tensor

from mmagricl.data.dataset import Sample
from mmagricl.data.records import Job, Prediction, Record
from mmagricl.hardware import pick_device, pick_dtype


@dataclass
class Trace:
    """What one training pass computed. Models add the fields that loss terms read."""

    batch: Sequence[Sample]
    losses: dict[str, Any]


class ContinualModel(BaseModel):
    """A model that learns in steps. For each, the runner calls `grow`, `prepare`, then `loss` for
    every batch, then `finish`.
    """

    job: Job
    inference_batch = 8

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[list[str]] = []
        self.device = torch.device("cpu")
        self.dtype = torch.float32

    @property
    def names(self) -> list[str]:
        """The classes or domains learned so far, in the order of the model's outputs."""
        return list(dict.fromkeys(name for step in self.steps for name in step))

    def place(self, device: str | None = None, precision: str = "auto") -> Self:
        """Move to the device, and compute in the precision from now on. Weights stay in float32."""
        self.device = pick_device(device)
        self.dtype = pick_dtype(self.device, precision)
        self.to(self.device)
        return self

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def fixed_options(self) -> dict[str, Any]:
        """Return, by config key, the options that learned weights depend on though their shapes do not show it."""
        return {}

    def check_data(self, records: Sequence[Record], source: Path) -> None:
        """Refuse, before any training, records that this model cannot learn from."""

    def grow(self, names: Sequence[str]) -> None:
        """Add the weights that a step needs. Loading a checkpoint repeats this, so it sees no data."""
        self.steps.append(list(names))

    def prepare(self, records: Sequence[Record], seed: int) -> Sequence[Record]:
        """Return the records to train on, such as tiles or mirrored copies of the step's records."""
        return records

    def finish(self, records: Sequence[Record], seed: int) -> None:
        """Learn what needs no gradient from the prepared records, once training has ended."""

    @abstractmethod
    def feed(self) -> Callable[[Record], Any]:
        """Return a picklable function from a record to `Sample.inputs`, to run in loader workers."""

    @abstractmethod
    def loss(self, batch: Sequence[Sample]) -> Trace:
        """Compute the model's own losses."""

    @abstractmethod
    def answer(self, batch: Sequence[Sample]) -> list[Prediction]:
        """Predict, in the records' own pixels."""

    def forward(self, batch: Sequence[Sample], mode: str = "predict") -> dict[str, Tensor] | list[Prediction]:
        return self.loss(batch).losses if mode == "loss" else self.answer(batch)

    def samples(self, records: Sequence[Record]) -> list[Sample]:
        feed = self.feed()
        return [Sample(record, feed(record)) for record in records]

    @torch.no_grad()
    def predict(self, records: Sequence[Record]) -> list[Prediction]:
        if self.training:
            self.eval()
        return self.answer(self.samples(records))
