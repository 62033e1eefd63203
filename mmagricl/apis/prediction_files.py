"""predictions.csv and predictions.json, written as the predictions come."""

import csv
import io
import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from mmagricl.data.records import Job, Prediction, Record
from mmagricl.evaluation.cells import text_cell
from mmagricl.files import replacing

_COLUMNS = {
    "detection": ["image", "class", "score", "x1", "y1", "x2", "y2", "novelty", "unfamiliar"],
    "counting": ["image", "count", "low", "high", "task", "novelty", "unfamiliar"],
}


class _JsonItems:
    """Writes the items of a JSON list."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.count = stream, 0

    def add(self, **item: Any) -> None:
        self.count += 1
        self.stream.write(f"{',' if self.count > 1 else ''}\n{json.dumps({'id': self.count, **item})}".encode())


@contextmanager
def prediction_files(folder: Path, job: Job, names: Sequence[str]) -> Iterator[Callable[[Record, Prediction], None]]:
    """Yield a function that adds one image's results. The JSON file is a COCO data set, with scores."""
    with (
        replacing(folder / "predictions.csv") as table,
        replacing(folder / "predictions.json") as coco,
        TemporaryFile() as later,
    ):
        ids = {name: number for number, name in enumerate(names, 1)}
        images, annotations = _JsonItems(coco), _JsonItems(later)

        def write_rows(rows: Sequence[Sequence[Any]]) -> None:
            text = io.StringIO()
            csv.writer(text).writerows([text_cell(c) if isinstance(c, str) else c for c in row] for row in rows)
            table.write(text.getvalue().encode(errors="backslashreplace"))

        def write(record: Record, prediction: Prediction) -> None:
            flags = {"novelty": _rounded(prediction.novelty), "unfamiliar": prediction.unfamiliar}
            figures: dict[str, Any] = {}
            if job == "counting":
                low, high = map(_rounded, prediction.interval or (None, None))
                figures = {
                    "count": _rounded(prediction.count),
                    "low": low,
                    "high": high,
                    "task": prediction.domain,
                }
            path = str(record.path.absolute())
            images.add(file_name=path, width=record.width, height=record.height, **figures, **flags)
            rows: list[list[Any]] = []
            for name, score, box in zip(
                prediction.names, prediction.scores.tolist(), prediction.boxes.tolist(), strict=True
            ):
                (x1, y1, x2, y2), score = (round(value, 2) for value in box), round(score, 4)
                bbox = [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)]
                area = round(bbox[2] * bbox[3], 2)
                annotations.add(
                    image_id=images.count, category_id=ids[name], bbox=bbox, area=area, iscrowd=0, score=score
                )
                rows.append([name, score, x1, y1, x2, y2])
            # An image with no box still gets a row.
            rows = rows or [list(figures.values()) or [None] * 6]
            write_rows([[str(record.path), *row, *flags.values()] for row in rows])

        write_rows([_COLUMNS[job]])
        categories = [{"id": number, "name": name} for name, number in ids.items()]
        coco.write(f'{{"categories": {json.dumps(categories)},\n"images": ['.encode())
        yield write
        coco.write(b'],\n"annotations": [')
        later.seek(0)
        shutil.copyfileobj(later, coco)
        coco.write(b"]}\n")


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
