"""MCLC-NET's network, which its baselines share: an encoder per sensor, a fusion neck and a count head."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmagricl.data.dataset import Sample
from mmagricl.data.pixels import VIEWS, sensors_of, turn_tensor
from mmagricl.data.records import Prediction, Record
from mmagricl.data.sensors import Sensor, normalise
from mmagricl.hardware import lay_out
from mmagricl.models.base import ContinualModel, Trace
from mmagricl.models.counters.sensor_batch import build_sensors, check_sensors, drop_sensors, presence
from mmagricl.models.libraries import import_library
from mmagricl.progress import bar, batches
from mmagricl.registry import MODELS

_MOST_KEPT_BYTES = 1 << 30


@dataclass
class CountTrace(Trace):
    """One pass, a row per sample: the (batch, sensors, ...) augmented `images`, which are `present`, each
    encoder's channel mean as `attention`, and `tokens`; then the fused `features` and the `counts`.
    """

    images: Tensor
    present: Tensor
    attention: Tensor
    tokens: Tensor
    features: Tensor
    counts: Tensor

    @property
    def truth(self) -> Tensor:
        return self.counts.new_tensor([sample.record.count for sample in self.batch])

    def rows(self, wanted: Callable[[Sample], bool]) -> "CountTrace":
        kept = [i for i, sample in enumerate(self.batch) if wanted(sample)]
        tensors: dict[str, Any] = {k: v[kept] for k, v in vars(self).items() if isinstance(v, Tensor)}
        return replace(self, batch=[self.batch[i] for i in kept], **tensors)


@MODELS.register_module()
class FusionCounter(ContinualModel):
    """Trains with Smooth L1 on flips and quarter turns, the same for all sensors, and `jitter` on RGB.

    Args:
        sensors: Each sensor's name and `Sensor` options. RGB asks in cross-attention.
        sensor_dropout: The chance with which training hides a sensor from a sample.
        test_views: The views whose counts are averaged in prediction.
        one_pass: False gives the step's samples and each draw from memory a pass of their own.
    """

    job = "counting"
    inference_batch = 32

    def __init__(
        self,
        *,
        size: int,
        sensors: Mapping[str, Any],
        encoder: Mapping[str, Any],
        neck: Mapping[str, Any],
        head: Mapping[str, Any],
        jitter: float = 0.2,
        sensor_dropout: float = 0.0,
        test_views: int = 1,
        one_pass: bool = True,
        channels_last: bool = True,
    ) -> None:
        super().__init__()
        import_library("mmpretrain")
        self.size, self.sensors = size, build_sensors(sensors)
        self.jitter, self.sensor_dropout, self.one_pass = jitter, sensor_dropout, one_pass
        self.test_views = test_views
        self.encoders: Any = nn.ModuleList(MODELS.build(encoder) for _ in self.sensors)
        self.layout = lay_out(self.encoders, channels_last)
        self.neck = MODELS.build(neck, default_args={"sensors": len(self.sensors)})
        self.head = MODELS.build(head, default_args={"in_channels": self.neck.width})

    def init_weights(self) -> None:
        for encoder in self.encoders:
            encoder.init_weights()

    def fixed_options(self) -> dict[str, Any]:
        return {"sensors": self.sensors}

    def check_data(self, records: Sequence[Record], source: Path) -> None:
        if not self.steps:
            check_sensors(records, self.sensors, source)

    def feed(self) -> Callable[[Record], Any]:
        return partial(_images, sensors=self.sensors, size=self.size, kept={})

    def trace(self, batch: Sequence[Sample], like: CountTrace | None = None, head_only: bool = False) -> CountTrace:
        """Run the network, on the very images of another model's pass if `like` is given."""
        images, present = (like.images, like.present) if like else self._collate(batch)
        draws = [sample.draw for sample in batch]
        sizes = [len(batch)] if self.one_pass else [draws.count(draw) for draw in dict.fromkeys(draws)]
        pooled, attention = map(
            torch.cat, zip(*map(self.encode, images.split(sizes), present.split(sizes)), strict=True)
        )
        tokens, features = self.neck(pooled, present)
        return CountTrace(batch, {}, images, present, attention, tokens, features, self.head(features))

    def encode(self, images: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Return each sensor's pooled features and channel mean. An encoder sees only images that exist."""
        outputs = {}
        for i, encoder in enumerate(self.encoders):
            if (rows := present[:, i]).any():
                with self.autocast():
                    maps = encoder(images[rows, i].permute(0, 3, 1, 2).contiguous(memory_format=self.layout))[-1]
                found = maps.float().flatten(2)
                outputs[i] = [
                    x.new_zeros(len(rows), x.shape[1]).index_put((rows,), x) for x in (found.mean(2), found.mean(1))
                ]
        blank = [torch.zeros_like(x) for x in next(iter(outputs.values()))]
        pooled, attention = zip(*(outputs.get(i, blank) for i in range(len(self.encoders))), strict=True)
        return torch.stack(pooled, 1), torch.stack(attention, 1)

    def loss(self, batch: Sequence[Sample]) -> CountTrace:
        trace = self.trace(batch)
        own = [i for i, sample in enumerate(batch) if sample.draw is None]
        trace.losses = {"loss_count": F.smooth_l1_loss(trace.counts[own], trace.truth[own])}
        return trace

    def answer(self, batch: Sequence[Sample]) -> list[Prediction]:
        views = [[replace(s, inputs=turn_tensor(s.inputs, view)) for s in batch] for view in range(self.test_views)]
        counts = torch.stack([self.trace(view).counts for view in views]).mean(0)
        return [Prediction(count=count) for count in counts.clamp(min=0).tolist()]

    @torch.no_grad()
    def survey(self, records: Sequence[Record], passes: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return each record's feature, count, and the count's variance over `passes` with dropout on.

        Only the neck and the head have dropout, so the encoders run once, and BatchNorm does not move.
        """
        mode, found = self.training, []
        self.eval()
        for part in bar("memory", batches(records, self.inference_batch)):
            images, present = self._collate(self.samples(part))
            pooled, _ = self.encode(images, present)
            features = self.neck(pooled, present)[1]
            counts, variances = self.head(features), torch.zeros(len(part))
            if passes > 1:
                noisy = self.neck.train()(pooled.repeat(passes, 1, 1), present.repeat(passes, 1))[1]
                variances = self.head.train()(noisy).view(passes, -1).var(0)
                self.eval()
            found.append((features.cpu(), counts.cpu(), variances.cpu()))
        self.train(mode)
        features, counts, variances = map(torch.cat, zip(*found, strict=True))
        return features, counts, variances

    def _collate(self, batch: Sequence[Sample]) -> tuple[Tensor, Tensor]:
        present = presence([sample.record for sample in batch], self.sensors)
        if not self.training:
            images = torch.stack([sample.inputs for sample in batch]).to(self.device)
            return normalise(images), present.to(self.device)
        views = torch.randint(VIEWS, (len(batch),)).tolist()
        images = (
            torch.stack([turn_tensor(s.inputs, view) for s, view in zip(batch, views, strict=True)])
            .to(self.device)
            .float()
        )
        for i, sensor in enumerate(self.sensors):
            if sensor.name == "rgb" and self.jitter:
                images[:, i] = _jittered(images[:, i], self.jitter)
        return normalise(images), drop_sensors(present, self.sensor_dropout).to(self.device)


def _images(record: Record, sensors: Sequence[Sensor], size: int, kept: dict[int, tuple[Record, Tensor]]) -> Tensor:
    """Return (sensors, size, size, 3). Files are read once per step, as far as memory allows."""
    if id(record) in kept:
        return kept[id(record)][1]
    found = sensors_of(record)
    blank = torch.zeros(size, size, 3, dtype=torch.uint8)
    images = torch.stack([sensor.image(record, size) if sensor.name in found else blank for sensor in sensors])
    if not record.pixels and len(kept) * images.nbytes < _MOST_KEPT_BYTES:
        kept[id(record)] = record, images
    return images


def _jittered(images: Tensor, strength: float) -> Tensor:
    """Vary each (height, width, 3) image's brightness, contrast and colour balance."""
    brightness, contrast = 1 + strength * (2 * torch.rand(2, len(images), 1, 1, 1).to(images) - 1)
    balance = 1 + strength / 2 * (2 * torch.rand(len(images), 1, 1, 3).to(images) - 1)
    mean = images.mean((1, 2, 3), keepdim=True)
    return (torch.lerp(mean, images, contrast) * (brightness * balance)).clamp(0, 255)
