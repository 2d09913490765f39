"""`check` on recorded logs, beside mstlo, arrow-csv and decoding alone."""

from functools import partial
from pathlib import Path

import chart
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from support import FORMULAS, Bench, chirp, in_turn, show

ROWS = 20_000_000
MSTLO_SAMPLES = 200_000


def _nanos(bench: Bench, formula: str, log: Path) -> float:
    return bench.tracegate("check", "-f", f"G({formula})", log, runs=1).seconds * 1e9 / ROWS


def check(bench: Bench) -> None:
    header = ["mstlo, ns", "`check`, ns", "Times as fast", "Decoding, ns", "Times decoding", "MB, 2M rows"]
    for writer, delta in [("PyArrow's defaults", False), ("Delta-encoded times", True)]:
        log, short = (bench.parquet(rows, delta=delta) for rows in (ROWS, ROWS // 10))
        rows, bars = [], {}
        for name, formula in FORMULAS.items():
            theirs, ours, floor = in_turn(
                [
                    partial(bench.updates, "mstlo", "robustness", formula, MSTLO_SAMPLES, 1),
                    partial(_nanos, bench, formula, log),
                    partial(bench.loop, "decode", log, runs=1),
                ]
            )
            peaks = (bench.tracegate("check", "-f", f"G({formula})", it, runs=1) for it in (short, log))
            rows.append(
                [name, theirs, ours, theirs / ours, floor, ours / floor, *(it.megabytes for it in peaks)]
            )
            bars[name] = {
                "mstlo, from memory": theirs,
                "tracegate, from Parquet": ours,
                "decoding alone": floor,
            }
        show([writer, *header, "MB, 20M rows"], rows)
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


def json(bench: Bench) -> None:
    job = ["check", "-f", "G(x > 0.5 -> F[0,100](x < 0.0))", bench.many(5_000, 1_000), "--format"]

    def cpu(form: str) -> float:
        return bench.tracegate(*job, form, runs=1).cpu_seconds

    text, whole = in_turn([partial(cpu, "text"), partial(cpu, "json")])
    row = ["5,000 files of 1,000 rows", text, whole, whole / text]
    show(["", "Text, CPU s", "`--format json`, CPU s", "Ratio"], [row])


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
