"""One self-contained HTML page about one run or many."""

from mmagricl.evaluation.report.page import write_report

__all__ = ["write_report"]
