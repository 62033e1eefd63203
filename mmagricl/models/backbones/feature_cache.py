"""A frozen trunk's maps on disk. Only an optimisation: any fault here is a miss."""

import contextlib
import os
import shutil
import time
import zlib
from collections import OrderedDict
from pathlib import Path

import torch
from torch import Tensor

from mmagricl.files import replacing

_SUFFIX = ".map"
_ABANDONED_SECONDS = 3600


class FeatureCache:
    """Entries hold raw values and a checksum. At the cap the longest unused go first, but none that this
    instance has used: each step has its own, and a step larger than the cache keeps its first entries.
    """

    def __init__(self, directory: Path, max_bytes: int) -> None:
        self.directory = directory
        self.max_bytes = max_bytes
        self.full = False
        self._in_use: set[str] = set()
        self._scan()

    def read(self, key: str, out: Tensor) -> bool:
        """Fill the contiguous CPU tensor `out`, and say whether a sound entry was there."""
        path, values = self._path(key), out.view(-1).view(torch.uint8).numpy().data
        try:
            with path.open("rb", buffering=0) as stream:
                if stream.readinto(values) != len(values):
                    return False
                if key not in self._in_use and stream.read() != _checksum(values):
                    return False
        except OSError:
            return False
        if key not in self._in_use:
            self._use(key)
            with contextlib.suppress(OSError):
                os.utime(path)
        return True

    def write(self, key: str, tensor: Tensor) -> None:
        values = tensor.cpu().contiguous().view(-1).view(torch.uint8).numpy().data
        size = len(values) + 4
        with contextlib.suppress(OSError):
            # Other runs may be writing here too.
            if self._written > self._cap / 20:
                self._scan()
            self.full = not self._make_room(size)
            if not self.full:
                with replacing(self._path(key), durable=False) as stream:
                    stream.writelines([values, _checksum(values)])
                self._bytes += size
                self._written += size
                self._use(key)

    def _use(self, key: str) -> None:
        self._in_use.add(key)
        self._evictable.pop(key, None)

    def _make_room(self, size: int) -> bool:
        while self._bytes + size > self._cap and self._evictable:
            key, freed = self._evictable.popitem(last=False)
            self._path(key).unlink(missing_ok=True)
            self._bytes -= freed
        return self._bytes + size <= self._cap

    def _scan(self) -> None:
        entries, free = [], 0
        with contextlib.suppress(OSError):
            self.directory.mkdir(parents=True, exist_ok=True)
            free = shutil.disk_usage(self.directory).free
        for path in self.directory.glob(".*.partial"):
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:  # by a run that was killed
                    path.unlink()
        for path in self.directory.glob(f"*{_SUFFIX}"):
            with contextlib.suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime_ns, path.stem, status.st_size))
        self._evictable = OrderedDict((key, size) for _, key, size in sorted(entries) if key not in self._in_use)
        self._bytes = sum(size for *_, size in entries)
        # Checkpoints need the disk more than the cache does.
        self._cap = min(self.max_bytes, (self._bytes + free) // 2)
        self._written = 0

    def _path(self, key: str) -> Path:
        return self.directory / f"{key}{_SUFFIX}"


def _checksum(values: memoryview) -> bytes:
    return zlib.crc32(values).to_bytes(4, "little")
