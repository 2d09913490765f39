"""Run the benchmarks, and print the tables of `docs/performance.md`. `run.sh` builds what this needs."""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from support import Bench

BESIDE_A_RELEASE = ["release", "release_live"]
# Each is a function of this name in that module.
SECTIONS = {
    **dict.fromkeys(["check", "windows", "workers", "files", "json", "csv", "wide"], "logs"),
    **dict.fromkeys(["polars", "duckdb"], "by_hand"),
    **dict.fromkeys(["properties", "memory"], "growth"),
    **dict.fromkeys(["monitor", "python"], "monitors"),
    **dict.fromkeys(["cores", "keys"], "cores"),
    "flight": "flight_logs",
    "ros": "ros_logs",
    "sweep": "sweeps",
    "goals": "goals",
    "measures": "measures",
    **dict.fromkeys(["live", "fleets", "lambdas"], "live"),
    **dict.fromkeys(["catch_up", "soak"], "standing"),
    **dict.fromkeys(BESIDE_A_RELEASE, "release"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with `tracegate`, `update` and `decode`")
    parser.add_argument("--only", choices=SECTIONS, action="append")
    parser.add_argument("--data", type=Path, help="keep the generated logs in this folder")
    parser.add_argument("--against", type=Path, help="the folder with an earlier `tracegate`")
    options = parser.parse_args()
    usual = [name for name in SECTIONS if options.against or name not in BESIDE_A_RELEASE]
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.programs, options.data or Path(scratch), options.against)
        for name in options.only or usual:
            print(f"## {name}\n", flush=True)
            getattr(import_module(SECTIONS[name]), name)(bench)


if __name__ == "__main__":
    main()
