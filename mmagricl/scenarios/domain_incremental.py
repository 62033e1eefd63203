"""A new domain, such as a crop at a time of day, at each step."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mmagricl.data.names import name_key
from mmagricl.data.readers import read_data
from mmagricl.data.records import Collection, Record
from mmagricl.data.splits import with_splits
from mmagricl.errors import InputError
from mmagricl.evaluation.counting import CountMetric
from mmagricl.evaluation.metric import Metric
from mmagricl.registry import SCENARIOS
from mmagricl.scenarios.base import Scenario, existing_root
from mmagricl.scenarios.steps import Steps, cut

ONLY_DOMAIN = "plants"


def with_domains(data: Collection, by: Sequence[str]) -> Collection:
    """Name each record's domain, in the column "task", by joining its cells under `by` with "_"."""

    def named(record: Record) -> Record:
        cells = [record.columns.get(column.lower()) for column in by]
        if not all(cells):
            raise InputError(
                f"{data.source}: the row of {record.path.name} has nothing under "
                f"'{by[[bool(cell) for cell in cells].index(False)]}', a column that defines the tasks. "
                "Fill it in, or define the tasks by other columns."
            )
        return replace(record, columns={**record.columns, "task": "_".join(map(str, cells)) or ONLY_DOMAIN})

    return replace(data, records=tuple(map(named, data.records))) if data.job == "counting" else data


@SCENARIOS.register_module()
class DomainIncremental(Scenario):
    """Each combination of values in the manifest's columns `by` is a domain.

    `sensors` are the image columns to read besides `rgb`, of which those `required` may have no empty cell.
    `cumulative` lets a step read all earlier steps' data too, as an upper bound.
    `absent_at_test` hides sensors from the test records.
    """

    job = "counting"

    def __init__(
        self,
        *,
        data_root: str | Path | Collection,
        by: str | Sequence[str] = "crop",
        steps: Steps = "1-1",
        order: str | Sequence[str] | None = None,
        sensors: str | Sequence[str] = ("depth", "thermal"),
        required: str | Sequence[str] = (),
        cumulative: bool = False,
        absent_at_test: str | Sequence[str] = (),
        evaluate_on: str | None = "test",
        split_seed: int = 0,
    ) -> None:
        by, sensors, required, absent = (
            (value,) if isinstance(value, str) else tuple(value) for value in (by, sensors, required, absent_at_test)
        )
        if unknown := set(absent) - {"rgb", *sensors}:
            raise InputError(f"scenario.absent_at_test names '{unknown.pop()}', which is not a sensor.")
        if not isinstance(data_root, Collection):
            data_root = read_data(existing_root(data_root), sensors=sensors, required=required)
        super().__init__(with_splits(with_domains(data_root, by), split_seed, by=("task",)), evaluate_on)
        self.cumulative = cumulative
        domains = sorted({record.columns["task"] for record in self.train + self.test}, key=name_key)
        self.steps = cut(domains, steps, order)
        used = set().union(*self.steps)
        self.test = [replace(record, absent=absent) for record in self.test if record.columns["task"] in used]
        self.check_steps()

    def records_of(self, index: int) -> list[Record]:
        domains = set().union(*self.steps[0 if self.cumulative else index : index + 1])
        return [record for record in self.train if record.columns["task"] in domains]

    @staticmethod
    def metric_for(records: Sequence[Record]) -> Metric:
        return CountMetric()
