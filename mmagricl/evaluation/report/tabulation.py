"""The tables of a report."""

from collections.abc import Sequence

from mmagricl.evaluation.figures import brief
from mmagricl.evaluation.report.methods import Method
from mmagricl.evaluation.results import spread
from mmagricl.evaluation.tables import Cell, Spread, Table, show

_COSTS = {
    "seconds": ("seconds", 1),
    "parameters (M)": ("parameters", 1e6),
    "model (MB)": ("model_bytes", 1e6),
}


def scored_names(methods: Sequence[Method]) -> list[str]:
    return list({name: None for method in methods for name in method.first["final"][method.figures.per_name]})


def methods_table(methods: Sequence[Method]) -> Table:
    rows = []
    for method in methods:
        finals = [method.figures.of(run["final"]) for run in method.runs]
        joint = method.joint_among(methods)
        ratio = method.ratio_to(joint) if joint else Spread(None)
        row: dict[str, Cell] = {"method": method.label, "seeds": len(method.runs)}
        row |= {label: spread([final[label] for final in finals]) for label in finals[0]}
        row["% of joint"] = Spread(*(part and 100 * part for part in (ratio.mean, ratio.deviation)))
        rows.append(row)
    return _without_empty_columns(rows, methods[0].figures.decimals)


def costs_table(methods: Sequence[Method]) -> Table:
    rows = []
    for method in methods:
        row: dict[str, Cell] = {"method": method.label}
        for label, (key, unit) in _COSTS.items():
            row[label] = spread([run[key] / unit for run in method.runs if run.get(key) is not None]).mean
        rows.append(row)
    return _without_empty_columns(rows, decimals=1)


def names_table(methods: Sequence[Method]) -> Table:
    figures = methods[0].figures
    rows: list[list[Cell]] = [[name, *(method.final(name) for method in methods)] for name in scored_names(methods)]
    return Table([figures.noun, *(method.label for method in methods)], rows, figures.decimals)


def matrix_table(method: Method) -> Table:
    run = method.first
    columns = map(brief, run["tasks"]) if run["job"] == "detection" else run["final"]["per_task"]
    rows: list[list[Cell]] = [[step["learned"], *row] for step, row in zip(run["steps"], method.matrix(), strict=True)]
    return Table(["after step", *columns], rows, method.figures.decimals)


def confusions_table(method: Method) -> Table | None:
    confusions = method.first.get("confusions")
    if not confusions or not confusions["names"]:
        return None
    names, counts = confusions["names"], confusions["counts"]
    rows = [[name, *row] for name, row in zip([*names, "(background)"], counts, strict=True)]
    return Table(["truth", *names, "(missed)"], rows)


def _without_empty_columns(rows: Sequence[dict[str, Cell]], decimals: int) -> Table:
    header = [label for label in rows[0] if any(show(row[label], 0) != show(None, 0) for row in rows)]
    return Table(header, [[row[label] for label in header] for row in rows], decimals)
