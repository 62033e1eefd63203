"""A run's folder: who may write to it, and what an earlier attempt left there."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mmagricl.data.records import Record
from mmagricl.errors import InputError
from mmagricl.files import write_json

CHECKPOINT_FILE = "checkpoint.pth"
_PLAN_FILE = "run.json"
_OUTCOMES = ("final.pth", "results.json")


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    def task(self, index: int) -> Path:
        return self.path / f"task_{index + 1}"

    def holds(self, path: Path) -> bool:
        """Say whether `path` is one of the things that a run leaves here."""
        own = [*self._tasks(), *(self.path / name for name in _OUTCOMES)]
        return any(path.resolve().is_relative_to(each.resolve()) for each in own)

    def finished_tasks(self) -> int:
        """Return the number of the last step that has its checkpoint."""
        return max((_number(task) for task in self._tasks() if (task / CHECKPOINT_FILE).exists()), default=0)

    @contextmanager
    def claimed(self, plan: Mapping[str, Any], *, resume: bool, overwrite: bool) -> Iterator[None]:
        """Hold the folder for the run that `plan` describes. The lock ends with the process, however it ends."""
        lock = FileLock(self.path / ".lock")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another run is using {self.path}. Wait for it, or choose another --work-dir.") from None
        try:
            self._admit(json.loads(json.dumps(plan, default=repr)), resume, overwrite)
            yield
        finally:
            lock.release()

    def _admit(self, plan: dict[str, Any], resume: bool, overwrite: bool) -> None:
        work = [path for name in _OUTCOMES if (path := self.path / name).exists()]
        work += [path for task in self._tasks() for path in task.glob("*.pth")]
        if work and resume:
            try:
                earlier = json.loads((self.path / _PLAN_FILE).read_bytes())
            except (OSError, ValueError):
                raise InputError(f"{self.path} cannot be resumed: its {_PLAN_FILE} is missing or damaged.") from None
            if changed := list(_differences(earlier, plan)):
                raise InputError(
                    f"{self.path} holds a run that differs in: {', '.join(changed)}. "
                    "Resume it as it was, or choose another --work-dir."
                )
        elif work and not overwrite:
            raise InputError(
                f"{self.path} already holds a run. Go on with --resume, choose another --work-dir, "
                "or replace it with --overwrite."
            )
        elif work:
            for path in work:
                path.unlink()
            for task in self._tasks():
                shutil.rmtree(task)
        for folder in (self.path, *self._tasks()):
            for leftover in folder.glob(".*.partial"):
                leftover.unlink()
        write_json(self.path / _PLAN_FILE, plan)

    def _tasks(self) -> list[Path]:
        return [path for path in self.path.glob("task_*") if re.fullmatch(r"task_\d+", path.name) and path.is_dir()]


def digest(records: Sequence[Record]) -> str:
    """Sum up the files' names and sizes and the labels, whatever folder the data has been moved to."""
    summary = hashlib.sha256()
    for record in records:
        files = [(path.name, path.stat().st_size) for path in (record.path, *record.sensors.values())]
        summary.update(repr((files, record.width, record.height, record.boxes, record.count)).encode())
    return summary.hexdigest()[:16]


def _number(task: Path) -> int:
    return int(task.name.removeprefix("task_"))


def _differences(old: Any, new: Any, key: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            yield from _differences(old.get(name), new.get(name), f"{key}.{name}".lstrip("."))
    elif old != new:
        yield key
