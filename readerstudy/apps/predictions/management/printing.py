"""A model's results as lines of text."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from cnn_service.evaluation import Performance
from cnn_service.report import Report


def result_lines(rows: Sequence[Performance], notes: Iterable[str], report: Report | None) -> Iterator[str]:
    for one in rows:
        figures = f"AUC {one.auc}  accuracy {one.accuracy}" if one.auc else "too few patients"
        yield f"  {one.zone:<4}{one.lesions:>5} lesions  {figures}"
    yield from notes
    for table in report.tables if report else ():
        yield f"\n{table.title}\n{textwrap.fill(table.caption, 110)}"
        lines = [table.header, *table.texts()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        yield from ("  " + "  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    yield from (f"\n{textwrap.fill(note, 110)}" for note in (report.notes if report else ()))
