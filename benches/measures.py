"""Measures: beside Polars' rolling windows by time, by the width of the window, and by a region's corners."""

import os
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from by_hand import ROWS, SECOND, beside
from support import Bench, chirp, in_turn, show


def _nanos(bench: Bench, *arguments: object) -> float:
    return bench.tracegate("check", *arguments, runs=1).seconds * 1e9 / ROWS


def _beside_polars(bench: Bench) -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars as pl

    log, rows = bench.parquet(ROWS, 0.4), []
    for name, rolling in [("mean", pl.Expr.rolling_mean_by), ("std", pl.Expr.rolling_std_by)]:
        query = pl.scan_parquet(log).select(rolling(pl.col("x"), "time_ns", f"{100 * SECOND}i").max())
        formula = f"G({name}(past(x, 100s)) < 9)"
        rows.append([f"`{name}(past(x, 100s))`", *beside(bench, formula, log, query.collect, 3)])
    show(["", f"Polars {pl.__version__}, ns", "`check`, ns", "Times as fast"], rows)


def _widths(bench: Bench) -> None:
    log, rows = bench.parquet(ROWS, 0.4), []
    for measure in [
        "rms(past(x, d))",
        "integral(past(x, d))",
        "ago(x, d)",
        "count(x > 0, d)",
        "duration(x > 0, d)",
    ]:
        formulas = [f"G({measure.replace('d)', f'{width})')} < 1e9)" for width in (10, 100_000)]
        rows.append([f"`{measure}`", *in_turn([partial(_nanos, bench, "-f", it, log) for it in formulas], 2)])
    show(["", "d = 10 s, ns", "d = 100,000 s, ns"], rows)


def _corners(bench: Bench) -> None:
    log, rows = bench.folder / "wander.parquet", []
    if not log.exists():
        columns = {"x": chirp(ROWS, 1), "y": np.roll(chirp(ROWS, 2), 5000)}
        pq.write_table(pa.table({"time_ns": np.arange(ROWS) * SECOND, **columns}), log)
    for name, roughness in [("Round", 0.0), ("Jagged", 0.3)]:
        works = []
        for corners in (4, 1000):
            turns = np.linspace(0, 2 * np.pi, corners, endpoint=False)
            radii = 1.2 - roughness * np.random.default_rng(1).random(corners)
            points = np.column_stack([radii * np.cos(turns), radii * np.sin(turns)]).tolist()
            spec = bench.folder / f"{name}-{corners}.toml"
            spec.write_text(f"regions.fence.polygon = {points}\nproperties.fenced = 'G(inside(fence, x, y))'")
            works.append(partial(_nanos, bench, "-s", spec, log))
        few, many = in_turn(works, 2)
        rows.append([name, few, many, many / few])
    show(["`inside` a polygon", "4 corners, ns", "1,000 corners, ns", "Times"], rows)


def measures(bench: Bench) -> None:
    _beside_polars(bench)
    _widths(bench)
    _corners(bench)
