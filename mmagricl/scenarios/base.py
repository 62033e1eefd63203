"""What all scenarios share: the choice of training and test parts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mmagricl.data.records import Collection, Job, Record
from mmagricl.errors import InputError
from mmagricl.evaluation.metric import Metric


@dataclass(frozen=True)
class Task:
    """One step: the classes or domains that it teaches, and all the data that it may read."""

    names: Sequence[str]
    records: Sequence[Record]


class Scenario(ABC):
    """A data set as `steps` of names, and the `test` records on which every step is scored.

    `evaluate_on="test"` trains on train and val. `"val"` trains on train alone, for choosing settings.
    `None` trains on train and val and scores nothing.
    """

    job: Job
    steps: list[list[str]]

    def __init__(self, data: Collection, evaluate_on: str | None) -> None:
        if data.job != self.job:
            raise InputError(f"{data.source} is {data.job} data, but {type(self).__name__} is for {self.job}.")
        if evaluate_on not in ("test", "val", None):
            raise InputError(f"scenario.evaluate_on is {evaluate_on!r}, but must be 'test' or 'val'.")
        self.source = data.source
        self.notices = data.notices
        parts = ("train", None) if evaluate_on == "val" else ("train", "val", None)
        self.train = [record for record in data.records if record.split in parts]
        self.test = [record for record in data.records if evaluate_on and record.split == evaluate_on]
        if evaluate_on and not self.test:
            raise InputError(
                f"{data.source} has no '{evaluate_on}' part to score. Add one, or change scenario.evaluate_on."
            )

    def task(self, index: int) -> Task:
        return Task(self.steps[index], self.records_of(index))

    def check_steps(self) -> None:
        """Refuse a name that no training record of its step teaches."""
        for index, names in enumerate(self.steps):
            taught = {name for record in self.records_of(index) for name in taught_by(record)}
            if empty := [name for name in names if name not in taught]:
                raise InputError(
                    f"{self.source}: step {index + 1} has no training example of '{empty[0]}'. "
                    "Add some, or leave it out of the steps."
                )

    @abstractmethod
    def records_of(self, index: int) -> list[Record]:
        """Return what step `index`, counted from 0, may train on."""

    @staticmethod
    @abstractmethod
    def metric_for(records: Sequence[Record]) -> Metric:
        """Return the metric to use where the config names no `evaluator`."""


def taught_by(record: Record) -> set[str]:
    """Return the classes, or the domain, of which the record is an example."""
    if record.count is not None:
        return {record.columns["task"]}
    return {box.name for box in record.boxes if not box.ignored}


def existing_root(data_root: str | Path) -> Path:
    if not Path(data_root).exists():
        raise InputError(f"{data_root} does not exist. Set scenario.data_root to the data set's folder.")
    return Path(data_root)
