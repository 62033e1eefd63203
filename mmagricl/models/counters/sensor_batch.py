"""What both counters need to know about sensors, present or missing."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from mmagricl.data.pixels import sensors_of
from mmagricl.data.records import Record
from mmagricl.data.sensors import Sensor
from mmagricl.errors import InputError


def build_sensors(config: Mapping[str, Mapping[str, Any] | None]) -> list[Sensor]:
    """Read a model's `sensors`: each name with its options. A sensor set to None is left out.

    RGB comes first and the others alphabetically, since a dumped config does not keep its order.
    """
    names = sorted(config, key=lambda name: (name != "rgb", name))
    sensors = [Sensor(name, **options) for name in names if (options := config[name]) is not None]
    if not sensors:
        raise ValueError("sensors is empty")
    return sensors


def presence(records: Sequence[Record], sensors: Sequence[Sensor]) -> Tensor:
    """Mark (records, sensors) where the record has the sensor's image."""
    rows = [[sensor.name in found for sensor in sensors] for found in map(sensors_of, records)]
    for record, row in zip(records, rows, strict=True):
        if not any(row):
            raise InputError(f"{record.path} comes with none of the model's sensors: {[s.name for s in sensors]}.")
    return torch.tensor(rows)


def check_sensors(records: Sequence[Record], sensors: Sequence[Sensor], source: Path) -> None:
    for sensor, found in zip(sensors, presence(records, sensors).any(0), strict=True):
        if not found:
            raise InputError(
                f"The model reads '{sensor.name}', but no training row of {source} has such an image. Add the "
                f"column (and name it in scenario.sensors), or set model.sensors.{sensor.name}=None."
            )


def drop_sensors(present: Tensor, chance: float) -> Tensor:
    """Hide each sensor by `chance`, but never a sample's last."""
    if not chance or present.shape[1] == 1:
        return present
    luck = torch.rand(present.shape) * present
    return present & ((luck >= chance) | (luck == luck.amax(1, keepdim=True)))
