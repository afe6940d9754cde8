"""Every page, action, export and command, on the demo and on a simulated study of 2,000 cases x 50 readers.

Each must end, or show its progress, within a second. No action may hold up a reader's save for half of one.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import Measurement, public_data
from benchmarks._product import Product

_TOUR = f"{__name__}.tour"


def run() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        demo, large = (Product(Path(name, slug, "home")) for slug in ("demo", "large"))
        yield _command(demo, "demo", "demo", "--no-serve")
        bundle = next(demo.home.rglob("manifest.json")).parent
        yield from of_scene(demo, "demo", bundle)
        large.run("verify_audit")
        large.call(_TOUR, "set_up_large")
        yield from of_scene(large, "large", bundle)


def of_scene(product: Product, slug: str, bundle: Path) -> Iterator[Measurement]:
    yield from _commands(product, slug, bundle)
    with product.serving() as port:
        visits, unvisited = product.call(_TOUR, "tour", port, slug, str(bundle))
    for title, first_s, whole_s, save_s in visits:
        yield _measured(f"{slug}: {title}", first_s, whole_s)
        if save_s:
            name = f"Half a second over a reader's slowest save during {slug}: {title}"
            yield Measurement(name, 0.5 / save_s, 1, f"{save_s:.2f} s")
    share = 1 - len(unvisited) / product.call(_TOUR, "url_count")
    yield Measurement(f"Share of the URLs timed on {slug}", share, 0, f"Not timed: {' '.join(unvisited)}")


def _commands(product: Product, slug: str, bundle: Path) -> Iterator[Measurement]:
    out, unblind = product.home.parent, ("--unblind", "To time it")
    for arguments in (
        ("export_study", slug, "--out", out / "first", *unblind),
        ("export_study", slug, "--out", out / "again", *unblind),
        ("report", slug, "--out", out / "report.html", *unblind),
        ("analyze", out / "again" / "ratings.csv"),
        ("verify_audit",),
        ("reset_password", "demo-reader" if slug == "demo" else "draft-0"),
        ("backup", out / "backup.zip"),
    ):
        yield _command(product, slug, *arguments)
    yield _command(Product(out / "restored"), slug, "restore", out / "backup.zip")
    # These take minutes on a whole cohort, and other areas time their work.
    for long in (
        ("export_cases", "phantoms", "--out", out / "cases"),
        ("train", "zonal-cnn", "phantoms", "--out", out / "bundle"),
        ("predict", bundle, "phantoms", "--out", out / "scores.csv"),
        ("validate", bundle, "phantoms"),
        ("simulate_sites",),
        ("import_cases", "real", public_data() / "prostatex-dicom" / "exams"),
    ):
        yield _command(Product(out / "restored"), slug, *long, is_stopped=True)


def _command(product: Product, slug: str, *arguments: str | Path, is_stopped: bool = False) -> Measurement:
    """is_stopped: at its first progress."""
    command, title = [sys.executable, "-m", "readerstudy", *arguments], f"{slug}: readerstudy {arguments[0]}"
    start = time.perf_counter()
    with subprocess.Popen(
        command, env=product.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr
        said = process.stderr.readline()
        first_s = time.perf_counter() - start
        if is_stopped and "% " in said:
            process.terminate()
            return _measured(f"{title}, then stopped", first_s, first_s)
        said += process.stderr.read()
    if process.returncode:
        raise RuntimeError(said)
    return _measured(title, first_s, time.perf_counter() - start)


def _measured(title: str, first_s: float, whole_s: float) -> Measurement:
    detail = f"{whole_s:.2f} s" + f", with progress from {first_s:.2f} s" * (whole_s - first_s > 0.1)
    return Measurement(f"One second over the first answer to {title}", 1 / first_s, 1, detail)
