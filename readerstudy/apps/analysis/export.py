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
from readerstudy.stats import Ratings
from readerstudy.tables.imrmc import imrmc_bytes
from readerstudy.tables.jafroc import jafroc_bytes
from readerstudy.tables.ratings import ratings_csv
from readerstudy.tables.writer import csv_bytes, xlsx_bytes


class Export:
    """Each file is made only when it is asked for."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    def downloads(self) -> Mapping[str, Callable[[], bytes]]:
        """What the page offers singly, by file name."""
        offered = {"export.zip": self.archive, "results.xlsx": self._workbook}
        offered |= {f"{name}.csv": partial(self._result_csv, name) for name in ("estimates", "comparisons")}
        if not self._analysis.is_free_response:
            writers = {
                "ratings.csv": ratings_csv,
                "ratings.imrmc": imrmc_bytes,
                "ratings-jafroc.xlsx": jafroc_bytes,
            }
            offered |= {name: partial(self._ratings_as, write) for name, write in writers.items()}
        return offered

    def files(self) -> dict[str, bytes]:
        """Everything, by path."""
        analysis = self._analysis
        files = {} if analysis.is_free_response else {"ratings.csv": self._ratings_as(ratings_csv)}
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
        return study_sheets(self._analysis.study) if self._analysis.study else {}

    def _result_csv(self, name: str) -> bytes:
        return csv_bytes(self._results.get(name, []))

    def _workbook(self) -> bytes:
        return xlsx_bytes(self._results | self._study)

    def _ratings_as(self, write: Callable[[Ratings], bytes]) -> bytes:
        return write(snapshots.by_case(snapshots.unpack(self._analysis.snapshot)))
