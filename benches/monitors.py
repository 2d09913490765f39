"""The monitors, a sample a call, in Rust and in Python, beside mstlo's."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import mstlo_python
import tracegate
from support import FORMULAS, Bench, chirp, show, table

SAMPLES = 200_000
# mstlo's RoSI takes milliseconds a sample. This fills the longest window three times.
ROSI_SAMPLES = 3_300


def monitor(bench: Bench) -> None:
    rows = []
    for name, formula in FORMULAS.items():
        row: list[object] = [name]
        for semantics, count, runs in [("robustness", SAMPLES, 5), ("rosi", ROSI_SAMPLES, 1)]:
            theirs = bench.updates("mstlo", semantics, formula, count, runs)
            ours = bench.updates("monitor", semantics, formula, count)
            row += [theirs, ours, theirs / ours]
        rows.append(row)
    show(
        [
            "",
            "mstlo, ns",
            "`Monitor`, ns",
            "Times as fast",
            "mstlo's RoSI, ns",
            "`Monitor`'s, ns",
            "Times as fast",
        ],
        rows,
    )


def _nanos(work: Callable[[], object], samples: int, runs: int) -> float:
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return min(seconds) * 1e9 / samples


def _feed(package: Any, formula: str, samples: list[tuple[float, float]]) -> None:
    update = package.Monitor(package.parse_formula(formula)).update
    for value, second in samples:
        update("x", value, second)


def python(_: Bench) -> None:
    count, rows = 1_000_000, []
    samples = [(value, float(second)) for second, value in enumerate(chirp(count).tolist())]
    log = table(count)
    for name, formula in FORMULAS.items():
        theirs, ours = (
            _nanos(partial(_feed, it, formula, samples), count, 3) for it in (mstlo_python, tracegate)
        )
        whole = _nanos(partial(tracegate.eval, formula, log, workers=1), count, 10)
        rows.append([name, theirs, ours, theirs / ours, whole, theirs / whole])
    show(["", "mstlo's `update`, ns", "`update`, ns", "Times as fast", "`eval`, ns", "Times as fast"], rows)
