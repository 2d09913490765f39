"""`check` on φ2, beside the same formula written by hand for tools that work on tables, on one thread."""

import json
import math
import os
import time
from collections.abc import Callable
from pathlib import Path

from support import FORMULAS, Bench, in_turn, show

ROWS = 20_000_000
# DuckDB would take many minutes on those.
DUCKDB_ROWS = 1_000_000
SECOND = 10**9
FORMULA = f"G({FORMULAS['φ2']})"
HEADER = ["φ2", "Peer, ns", "`check`, ns", "Times as fast"]


def beside(
    bench: Bench, formula: str, log: Path, peer: Callable[[], object], runs: int, rows: int = ROWS
) -> list[object]:
    def theirs() -> float:
        began = time.perf_counter()
        peer()
        return time.perf_counter() - began

    def ours() -> float:
        return bench.tracegate("check", "-f", formula, log, runs=1).seconds

    slow, fast = in_turn([theirs, ours], runs)
    return [slow * 1e9 / rows, fast * 1e9 / rows, slow / fast]


def polars(bench: Bench) -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars as pl

    # Its windows look back, so this is φ2's mirror image, which is the same work.
    x, inner = pl.col("x"), pl.col("inner")
    by_time = (
        (-x).rolling_max_by("time_ns", f"{100 * SECOND}i", closed="both"),
        inner.rolling_min_by("time_ns", f"{1000 * SECOND}i", closed="both"),
    )
    by_rows = (-x).rolling_max(101), inner.rolling_min(1001)
    rows = []
    for name, jitter, (soon, always) in [("time", 0.4, by_time), ("row count", 0.0, by_rows)]:
        log = bench.parquet(ROWS, jitter)
        query = pl.scan_parquet(log).with_columns(inner=pl.max_horizontal(0.5 - x, soon)).select(always.min())
        rows.append([f"Polars {pl.__version__}, by {name}", *beside(bench, FORMULA, log, query.collect, 5)])
    show(HEADER, rows)


def duckdb(bench: Bench) -> None:
    import duckdb

    log, database = bench.parquet(DUCKDB_ROWS), duckdb.connect(config={"threads": 1})
    ahead = "OVER (ORDER BY time_ns RANGE BETWEEN CURRENT ROW AND {} FOLLOWING)".format
    query = f"""
        WITH response AS (
            SELECT time_ns, greatest(0.5 - x, max(-x) {ahead(100 * SECOND)}) AS margin FROM read_parquet(?)),
        always AS (SELECT time_ns, min(margin) {ahead(1000 * SECOND)} AS margin FROM response)
        SELECT min(margin) FROM always WHERE time_ns < {(DUCKDB_ROWS - 1100) * SECOND}"""
    answers: list[float] = []

    def run() -> None:
        answers.append(database.execute(query, [str(log)]).fetchall()[0][0])

    row = beside(bench, FORMULA, log, run, 2, DUCKDB_ROWS)
    report = bench.tracegate("check", "-f", FORMULA, log, "--format", "json", runs=1).output
    assert math.isclose(
        json.loads(report)["runs"][0]["properties"]["formula"]["robustness"]["upper"], answers[0]
    )
    show(HEADER, [[f"DuckDB {duckdb.__version__}, by time", *row]])
