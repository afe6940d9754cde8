"""The files that an analysis is exported as, for the page and the command alike."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Mapping
from functools import cached_property, partial

from django.template.loader import render_to_string

from readerstudy.apps.analysis import snapshots
from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.analysis.result_sheets import Sheet, result_sheets
from readerstudy.apps.analysis.study_sheets import study_sheets
from readerstudy.apps.audit import trail
from readerstudy.apps.jobs.progress import part, stage, tracked, unwatched
from readerstudy.apps.jobs.registry import Progress
from readerstudy.apps.reading.results import reading_count
from readerstudy.stats import Ratings
from readerstudy.tables.imrmc import imrmc_bytes
from readerstudy.tables.jafroc import jafroc_bytes
from readerstudy.tables.ratings import ratings_rows
from readerstudy.tables.writer import csv_bytes, xlsx_bytes

_RESULT_TABLES = ("estimates", "comparisons")
_WRITING_WORKBOOK = "Writing the workbook"


class Export:
    """Each file is made only when it is asked for."""

    def __init__(self, analysis: Analysis, progress: Progress = unwatched) -> None:
        self._analysis, self._progress = analysis, progress

    def downloads(self) -> Mapping[str, Callable[[], bytes]]:
        """What the page offers singly, by file name."""
        offered = {"export.zip": self.archive, "results.xlsx": self._workbook}
        offered |= {f"{name}.csv": partial(self._result_csv, name) for name in _RESULT_TABLES}
        if not self._analysis.is_free_response:
            offered |= {
                "ratings.csv": partial(self._ratings_csv, self._progress),
                "ratings.imrmc": lambda: imrmc_bytes(self._ratings),
                "ratings-jafroc.xlsx": lambda: jafroc_bytes(
                    self._ratings, stage(self._progress, 0, 1, _WRITING_WORKBOOK)
                ),
            }
        return offered

    def rows_behind(self, name: str) -> int:
        """What the time to make one of the downloads goes by."""
        if name.removesuffix(".csv") in _RESULT_TABLES:
            return 0
        study = self._analysis.study
        # A rating has a fifth of a reading's cells.
        return max(int(self._ratings.read.sum()) // 5, reading_count(study) if study else 0)

    def files(self) -> dict[str, bytes]:
        """Everything, by path."""
        analysis = self._analysis
        files = {}
        if not analysis.is_free_response:
            files["ratings.csv"] = self._ratings_csv(part(self._progress, 0, 0.05))
        files |= {f"{name}.csv": csv_bytes(rows) for name, rows in self._study.items()}
        files |= {f"results/{name}.csv": csv_bytes(rows) for name, rows in self._results.items()}
        files["results.xlsx"] = self._workbook()
        files["results.json"] = json.dumps(analysis.stored_result, sort_keys=True).encode()
        files |= {f"figures/{figure.name}.svg": bytes(figure.svg) for figure in analysis.figures.all()}
        context = {"analysis": analysis, "head": trail.current_head()}
        files["README.txt"] = render_to_string("analysis/export_readme.txt", context).encode()
        sums = (f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items())
        return files | {"SHA256SUMS": "".join(sums).encode()}

    def archive(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for name, data in self.files().items():
                archive.writestr(name, data)
        return content.getvalue()

    @cached_property
    def _results(self) -> dict[str, Sheet]:
        return result_sheets(self._analysis)

    @cached_property
    def _study(self) -> dict[str, Sheet]:
        study = self._analysis.study
        return study_sheets(study, part(self._progress, 0.05, 0.3)) if study else {}

    @cached_property
    def _ratings(self) -> Ratings:
        return snapshots.by_case(snapshots.unpack(self._analysis.snapshot))

    def _result_csv(self, name: str) -> bytes:
        return csv_bytes(self._results.get(name, []))

    def _ratings_csv(self, progress: Progress) -> bytes:
        count = int(self._ratings.read.sum())
        return csv_bytes(tracked(ratings_rows(self._ratings), count, progress, "Writing the ratings"))

    def _workbook(self) -> bytes:
        return xlsx_bytes(self._results | self._study, stage(self._progress, 0.3, 0.95, _WRITING_WORKBOOK))
