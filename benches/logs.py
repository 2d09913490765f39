"""`check` on recorded logs, beside mstlo, Polars, arrow-csv and decoding alone."""

import os
import time
from pathlib import Path

import chart
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from support import FORMULAS, RUNS, Bench, chirp, show

ROWS = 20_000_000
MSTLO_SAMPLES = 200_000


def check(bench: Bench) -> None:
    peer = {name: bench.updates("mstlo", "robustness", it, MSTLO_SAMPLES) for name, it in FORMULAS.items()}
    for writer, delta in [("PyArrow's defaults", False), ("Delta-encoded times", True)]:
        log, short = (bench.parquet(rows, delta=delta) for rows in (ROWS, ROWS // 10))
        floor, rows, bars = bench.loop("decode", log), [], {}
        for name, formula in FORMULAS.items():
            cost, small = (bench.tracegate("check", "-f", f"G({formula})", it) for it in (log, short))
            theirs, ours = peer[name], cost.seconds * 1e9 / ROWS
            rows.append([name, theirs, ours, theirs / ours, floor, small.megabytes, cost.megabytes])
            bars[name] = {
                "mstlo, from memory": theirs,
                "tracegate, from Parquet": ours,
                "decoding alone": floor,
            }
        show(
            [
                writer,
                "mstlo, ns",
                "`check`, ns",
                "Times as fast",
                "Decoding, ns",
                "MB, 2M rows",
                "MB, 20M rows",
            ],
            rows,
        )
        if not delta:
            chart.draw(bars, Path(__file__).parents[1] / "docs/performance.svg")


def windows(bench: Bench) -> None:
    def nanos(formula: str, jitter: float) -> float:
        return (
            bench.tracegate("check", "-f", f"G({formula})", bench.parquet(ROWS, jitter)).seconds * 1e9 / ROWS
        )

    shapes = ["F[0,w](x < 0.0)", "(x < 0.5) U[0,w] (x < 0.0)"]
    show(
        ["", "Times", "w = 10, ns", "w = 100,000, ns"],
        (
            [f"`{shape}`", kind, *(nanos(shape.replace("w", width), jitter) for width in ("10", "100000"))]
            for shape in shapes
            for kind, jitter in [("regular", 0.0), ("jittered", 0.4)]
        ),
    )


def polars(bench: Bench) -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars as pl

    log, x = bench.parquet(ROWS, jitter=0.4), pl.col("x")
    # Its windows look back, so this is φ2's mirror image, which is the same work.
    soon = (-x).rolling_max_by("time_ns", f"{100 * 10**9}i", closed="both")
    always = pl.col("inner").rolling_min_by("time_ns", f"{1000 * 10**9}i", closed="both")
    query = pl.scan_parquet(log).with_columns(inner=pl.max_horizontal(0.5 - x, soon)).select(always.min())
    seconds = []
    for _ in range(RUNS):
        began = time.perf_counter()
        query.collect()
        seconds.append(time.perf_counter() - began)
    theirs, ours = min(seconds), bench.tracegate("check", "-f", f"G({FORMULAS['φ2']})", log).seconds
    row = ["φ2, jittered", theirs * 1e9 / ROWS, ours * 1e9 / ROWS, theirs / ours, bench.loop("decode", log)]
    show(["", f"Polars {pl.__version__}, ns", "`check`, ns", "Times as fast", "Decoding, ns"], [row])


def workers(bench: Bench) -> None:
    one, two = bench.by_workers("check", "-f", f"G({FORMULAS['φ2']})", bench.many(100, 400_000))
    show(
        ["φ2", "1 worker, s", "2 workers, s", "Times as fast"],
        [["100 traces of 400,000", one, two, one / two]],
    )


def files(bench: Bench) -> None:
    count, rows = 10_000, 1_000
    logs = bench.many(count, rows)
    cost = bench.tracegate("check", "-f", "G(x > 0.5 -> F[0,100](x < 0.0))", logs)
    assert f"of {count:,} traces" in cost.output
    floor = bench.loop("decode", logs) * count * rows / 1e9
    row = ["10,000 files of 1,000 rows", cost.seconds, floor, cost.seconds / floor]
    show(["", "`check`, s", "Opening and decoding, s", "Ratio"], [row])


def csv(bench: Bench) -> None:
    results = []
    for rows in (ROWS // 10, ROWS):
        log = bench.folder / "log.csv"
        pyarrow.csv.write_csv(pa.table({"time": np.arange(rows) / 100, "x": chirp(rows).round(6)}), log)
        cost = bench.tracegate("check", "-f", "G(x < 2)", log)
        results.append(
            [f"{rows:,}", rows / cost.seconds / 1e6, 1e3 / bench.loop("decode", log), cost.megabytes]
        )
    show(["CSV rows", "`check`, M rows/s", "arrow-csv only reading, M rows/s", "MB"], results)


def wide(bench: Bench) -> None:
    rows = 100_000
    used = {"time": np.arange(rows) / 100, "x": chirp(rows)}
    results = []
    for columns in (2, 2_000):
        log = bench.folder / "wide.parquet"
        pyarrow.parquet.write_table(
            pa.table(used | {f"c{n}": used["x"].round(2) for n in range(columns - 2)}), log
        )
        cost = bench.tracegate("check", "-f", "G(x < 2)", log)
        results.append([f"{columns:,}", cost.seconds * 1e3, cost.megabytes])
    show(["Parquet columns, 100,000 rows", "`check` of one, ms", "MB"], results)
