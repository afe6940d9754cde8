"""The whole `import_cases` command beside dicom-anonymizer, on the same files and one core each."""

import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import Measurement, public_data

ROUNDS = 3
# The peer takes one flat folder, and is given the same folder that we are.
PEER = "import sys; from dicomanonymizer import anonymize; anonymize(sys.argv[1], sys.argv[2], {}, True)"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    output: bytes


def run() -> Iterator[Measurement]:
    exams = sorted((public_data() / "prostatex-dicom" / "exams").glob("*.zip"))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        yield _speed(f"{len(exams)} real exams", exams, scratch / "all")
        yield _speed("one real exam, mostly start-up", exams[:1], scratch / "one")
        yield _memory(exams[0], scratch)


def _speed(name: str, archives: Sequence[Path], scratch: Path) -> Measurement:
    folder = scratch / "files"
    folder.mkdir(parents=True)
    count = 0
    for count, content in enumerate((content for archive in archives for content in _contents(archive)), 1):
        (folder / f"{count}.dcm").write_bytes(content)
    ours, peer = [], []
    for round_number in range(ROUNDS):
        ours.append(_import(folder, scratch / f"home-{round_number}", len(archives)).seconds)
        with tempfile.TemporaryDirectory(dir=scratch) as out:
            peer.append(_timed(["-c", PEER, str(folder), out], {}).seconds)
            if len(list(Path(out).iterdir())) != count:
                raise RuntimeError("dicom-anonymizer did not write every file.")
    detail = f"{count:,} files: {count / min(ours):.0f} a second against {count / min(peer):.0f}"
    return Measurement(f"Import of {name}, against dicom-anonymizer", min(peer) / min(ours), 2, detail)


def _memory(archive: Path, scratch: Path) -> Measurement:
    """Copies of one exam, each under another patient's number."""
    folder, number, runs = scratch / "copies", archive.stem.encode(), {}
    folder.mkdir()
    for copy in range(1, 101):
        with zipfile.ZipFile(folder / f"{copy}.zip", "w") as out:
            for index, content in enumerate(_contents(archive)):
                out.writestr(f"{index}.dcm", content.replace(number, b"%0*d" % (len(number), copy)))
        if copy in (10, 100):
            runs[copy] = _import(folder, scratch / f"home-of-{copy}", copy)
    detail = "; ".join(
        f"{count} exams: {one.peak_mb:.0f} MB, {one.seconds:.1f} s" for count, one in runs.items()
    )
    return Measurement(
        "Peak memory at 10 exams over that at 100", runs[10].peak_mb / runs[100].peak_mb, 0.95, detail
    )


def _contents(archive: Path) -> Iterator[bytes]:
    with zipfile.ZipFile(archive) as opened:
        yield from (opened.read(entry) for entry in opened.infolist() if not entry.is_dir())


def _import(folder: Path, home: Path, exams: int) -> Run:
    environment = {"READERSTUDY_HOME": str(home)}
    # A home is made once in an installation's life, so that is not timed.
    _timed(["-m", "readerstudy", "verify_audit"], environment)
    done = _timed(["-m", "readerstudy", "import_cases", "benchmark", str(folder), "--json"], environment)
    if len(json.loads(done.output)["cases"]) != exams:
        raise RuntimeError("The import did not take every exam.")
    return done


def _timed(arguments: Sequence[str], environment: dict[str, str]) -> Run:
    core = {max(os.sched_getaffinity(0))}
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, core),
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"Failed: {' '.join(arguments)}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, output)
