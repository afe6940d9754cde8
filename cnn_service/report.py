"""A radiomics system's comparisons, as tables and curves.

It lies beside a bundle and is no part of it: with the model and the images, an exact curve gives away truth.
"""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from cnn_service.evaluation import Figure
from readerstudy.stats.results import Curve
from readerstudy.stats.wording import format_p

REPORT = "report.json"

Cell = str | Figure | None
"""None is a figure that the data cannot give."""


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    header: list[str]
    rows: list[list[Cell]]

    def cells(self) -> list[list[tuple[str, str]]]:
        """Each as its text, and its interval and p-value."""
        return [[_parts(cell) for cell in row] for row in self.rows]

    def texts(self) -> list[list[str]]:
        return [[f"{text} ({detail})" if detail else text for text, detail in row] for row in self.cells()]


@dataclass(frozen=True)
class Plot:
    title: str
    curves: list[Curve]
    is_froc: bool = False


@dataclass(frozen=True)
class Report:
    tables: list[Table]
    plots: list[Plot]
    notes: list[str] = field(default_factory=list)


REPORTS = TypeAdapter(Report)


def write_report(folder: Path, report: Report) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / REPORT).write_bytes(REPORTS.dump_json(report, indent=1))


def _parts(cell: Cell) -> tuple[str, str]:
    if not isinstance(cell, Figure):
        return "\N{EN DASH}" if cell is None else cell, ""
    return f"{cell.value:.3f}", ", ".join(filter(None, [cell.interval, p_words(cell.p)]))


def p_words(p: float | None) -> str:
    text = format_p(p)
    return text and f"p {text if text[0] == '<' else f'= {text}'}"
