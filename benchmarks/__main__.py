"""Runs one area: a module or package here whose `run()` returns its measurements."""

import argparse
import importlib
import json
import pkgutil
from dataclasses import asdict

import benchmarks


def main() -> None:
    areas = [area.name for area in pkgutil.iter_modules(benchmarks.__path__) if not area.name.startswith("_")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("area", choices=areas)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()

    measurements = list(importlib.import_module(f"benchmarks.{options.area}").run())
    if options.json:
        print(json.dumps([asdict(measurement) for measurement in measurements], indent=2))
        return
    for measurement in measurements:
        verdict = "met" if measurement.ratio >= measurement.target else "MISSED"
        print(f"{measurement.name}: {measurement.ratio:.3g} (target {measurement.target:g}, {verdict})")
        if measurement.detail:
            print(f"    {measurement.detail}")


if __name__ == "__main__":
    main()
