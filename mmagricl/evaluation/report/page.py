"""Putting the report together."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from mmagricl.evaluation.figures import brief
from mmagricl.evaluation.metric import first_steps
from mmagricl.evaluation.report import tabulation
from mmagricl.evaluation.report.charts import Axes, number, shades
from mmagricl.evaluation.report.examples import worst_examples
from mmagricl.evaluation.report.methods import Method, comparisons
from mmagricl.evaluation.tables import Table, show
from mmagricl.files import write_text


def write_report(runs: Sequence[Path], out: Path) -> Path:
    """Write report.html into the folder `out`, with its tables as CSV and LaTeX, and return its path.

    Each of `runs` is a folder with a results.json, or with such folders below it.
    """
    sections = []
    tables: dict[str, Table] = {}
    seen: Counter[str] = Counter()
    for methods in comparisons(runs):
        job = methods[0].first["job"]
        seen[job] += 1
        # Files are named by number, so that no name from the data ever becomes part of a path.
        section = _section(methods, stem=job if seen[job] == 1 else f"{job}{seen[job]}")
        sections.append(section)
        for part in (section, *section["methods"]):
            tables |= {f"{part['stem']}_{kind}": table for kind, table in part["tables"].items() if table}
    page = _template().render(sections=sections)
    for stem, table in tables.items():
        write_text(out / f"{stem}.csv", table.csv())
        write_text(out / f"{stem}.tex", table.latex())
    write_text(out / "report.html", page)
    return out / "report.html"


def _section(methods: Sequence[Method], stem: str) -> dict[str, Any]:
    """Gather what the page shows about methods that learned the same names."""
    figures = methods[0].figures
    parts = [_method_part(method, methods, f"{stem}_method{n}") for n, method in enumerate(methods, 1)]
    cells = [cell for part in parts for row in part["tables"]["matrix"].rows for cell in row[1:]]
    return {
        "stem": stem,
        "job": methods[0].first["job"],
        "figures": figures,
        "names": tabulation.scored_names(methods),
        "tables": {
            "methods": tabulation.methods_table(methods),
            figures.per_name: tabulation.names_table(methods),
            "costs": tabulation.costs_table(methods),
        },
        "axes": Axes.around([part["course"] for part in parts]),
        "highest": max((number(cell) or 0 for cell in cells), default=0),
        "methods": parts,
    }


def _method_part(method: Method, rivals: Sequence[Method], stem: str) -> dict[str, Any]:
    run = method.first
    courses = {name: method.course(name) for name in tabulation.scored_names([method])}
    return {
        "stem": stem,
        "label": method.label,
        "run": run,
        "seeds": [seeded["seed"] for seeded in method.runs if seeded.get("seed") is not None],
        "joint": method.joint_among(rivals),
        "tables": {
            "matrix": tabulation.matrix_table(method),
            "confusions": tabulation.confusions_table(method),
        },
        # Counted in names learned, so that scenarios with different steps share one axis.
        "course": [(len(first_steps(run["tasks"][:step])), value) for step, value in method.course()],
        "courses": courses,
        "axes": Axes.around([method.course(), *courses.values()]),
        "first_steps": first_steps(run["tasks"]),
        "examples": worst_examples(run),
    }


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("mmagricl.evaluation.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(brief=brief, shades=shades, show=show, zip=zip, str=str)
    return environment.get_template("report.html.j2")
