"""The monitors, a sample a call, in Rust and in Python, beside mstlo's."""

import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import mstlo_python
import tracegate
from support import FORMULAS, RUNS, Bench, chirp, in_turn, show, table

SAMPLES = 200_000
# mstlo's RoSI takes milliseconds a sample. This fills the longest window three times.
ROSI_SAMPLES = 3_300
# On these it takes seconds even so, and runs once.
SLOW_IN_ROSI = ("φ2", "φ3")


def monitor(bench: Bench) -> None:
    rows = []
    for name, formula in FORMULAS.items():
        row: list[object] = [name]
        rosi_runs = 1 if name in SLOW_IN_ROSI else 10
        for semantics, count, runs in [("robustness", SAMPLES, 10), ("rosi", ROSI_SAMPLES, rosi_runs)]:
            works = (partial(bench.updates, it, semantics, formula, count, 1) for it in ("mstlo", "monitor"))
            theirs, ours = in_turn(list(works), runs)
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


def _nanos(work: Callable[[], object], samples: int, runs: int = 1) -> float:
    return min(timeit.repeat(work, number=1, repeat=runs)) * 1e9 / samples


def _feed(package: Any, formula: str, samples: list[tuple[float, float]]) -> None:
    update = package.Monitor(package.parse_formula(formula)).update
    for value, second in samples:
        update("x", value, second)


def python(_: Bench) -> None:
    count, rows = SAMPLES, []
    samples = [(value, float(second)) for second, value in enumerate(chirp(count).tolist())]
    log = table(count)
    for name, formula in FORMULAS.items():
        feeds = [partial(_feed, package, formula, samples) for package in (mstlo_python, tracegate)]
        works = [partial(_nanos, feed, count) for feed in feeds]
        works.append(partial(_nanos, partial(tracegate.eval, formula, log, workers=1), count, RUNS))
        theirs, ours, whole = in_turn(works)
        rows.append([name, theirs, ours, theirs / ours, whole, theirs / whole])
    show(["", "mstlo's `update`, ns", "`update`, ns", "Times as fast", "`eval`, ns", "Times as fast"], rows)
