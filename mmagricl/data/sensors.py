"""Any sensor's image as a square, three-channel, normalised network input."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from mmagricl.data.pixels import rgb_of, sensor_of
from mmagricl.data.records import Record

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_STD = (58.395, 57.12, 57.375)


def normalise(images: Tensor) -> Tensor:
    """Bring (..., height, width, 3) values of 0 to 255 to the scale that ImageNet networks expect."""
    images = images.float()
    return (images - images.new_tensor(IMAGENET_MEAN)) / images.new_tensor(IMAGENET_STD)


@dataclass(frozen=True)
class Sensor:
    """How to read one sensor. Nothing here is fitted to data, so no task learns from another's.

    `span` is the range of readings shown as black to white. Without it, each image is scaled by its own
    1st and 99th percentiles. Holes (NaN, and zeros if `zero_is_missing`) take the image's median.
    """

    name: str
    span: Sequence[float] | None = None
    zero_is_missing: bool = False

    def __post_init__(self) -> None:
        # A config may spell it as a list or as a tuple.
        object.__setattr__(self, "span", self.span and tuple(self.span))

    def image(self, record: Record, size: int) -> Tensor:
        """Return (size, size, 3) values of 0 to 255; they stay floats for all sensors but RGB."""
        if self.name == "rgb":
            return torch.from_numpy(rgb_of(record, size))
        readings = sensor_of(record, self.name)
        valid = np.isfinite(readings) & ((readings != 0) | (not self.zero_is_missing))
        if not valid.any():
            return torch.full((size, size, 3), 127.5)
        low, median, high = np.percentile(readings[valid], [1, 50, 99])
        low, high = self.span or (low, high)
        # Holes are filled first, or resizing would blend them into false readings.
        filled = np.where(valid, readings, median).astype(np.float32)
        method = cv2.INTER_AREA if min(filled.shape) > size else cv2.INTER_LINEAR
        shade = (cv2.resize(filled, (size, size), interpolation=method) - low) / max(high - low, 1e-6)
        return (255 * torch.from_numpy(shade).float().clamp(0, 1))[..., None].expand(-1, -1, 3)
