"""How time and memory grow when a job is made ten times as large."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from support import Bench, chirp, in_turn, show

COLUMNS = 200


def properties(bench: Bench) -> None:
    def cpu(count: int) -> float:
        spec = bench.folder / f"properties-{count}.toml"
        formulas = (
            f"G(x > {0.5 + n / 10_000} -> F[0,{100 + n % 50}](x < {-n / 10_000}))" for n in range(count)
        )
        spec.write_text("[properties]\n" + "".join(f'p{n} = "{it}"\n' for n, it in enumerate(formulas)))
        return bench.tracegate("check", "-s", spec, bench.parquet(1_000_000), runs=1).cpu_seconds

    rows = []
    for count in (50, 100):
        few, many = in_turn([partial(cpu, count), partial(cpu, 10 * count)], 2)
        rows.append([f"{count} and {10 * count:,}", few, many, many / few])
    show(["Properties, on 1M rows", "CPU s", "CPU s, ten times as many", "Ratio"], rows)


def _unique_text(bench: Bench, rows: int) -> Path:
    path = bench.folder / f"text-{rows}.parquet"
    if not path.exists():
        text = pa.array(np.arange(rows) * 7919).cast(pa.string())
        named = pc.binary_join_element_wise("order", text, "-")
        pq.write_table(pa.table({"time_ns": np.arange(rows) * 10**9, "a": named, "b": named}), path)
    return path


def _wide(bench: Bench, rows: int) -> Path:
    path = bench.folder / f"wide-{rows}.parquet"
    if not path.exists():
        x = pa.array(chirp(rows))
        columns = {"time_ns": np.arange(rows) * 10**9} | {f"c{n}": x for n in range(COLUMNS)}
        pq.write_table(pa.table(columns), path)
    return path


def memory(bench: Bench) -> None:
    wide = bench.folder / "wide.toml"
    wide.write_text("[properties]\n" + "".join(f'p{n} = "G(c{n} < 2)"\n' for n in range(COLUMNS)))
    jobs: list[tuple[str, list[object], Callable[[int], Path], int]] = [
        (f"`{formula}`", ["check", "-f", formula], bench.parquet, rows)
        for formula, rows in [
            ("G(x > 0 -> F(x < -0.5))", 5_000_000),
            ("G(x > 0 -> (x < 3) U (x < -0.5))", 5_000_000),
            ("F(G(x < 3))", 5_000_000),
            ("G((x < 3) U[0,1000h] (x < 0))", 1_000_000),
        ]
    ]
    jobs += [
        (
            "`G(a == b)`, on unique text",
            ["check", "-f", "G(a == b)"],
            partial(_unique_text, bench),
            1_000_000,
        ),
        (f"A property for each of {COLUMNS} columns", ["check", "-s", wide], partial(_wide, bench), 30_000),
    ]
    rows = []
    for name, job, log, count in jobs:
        small, large = (bench.tracegate(*job, log(size), runs=1) for size in (count, 10 * count))
        rows.append(
            [name, f"{count:,}", small.megabytes, large.megabytes, large.cpu_seconds / small.cpu_seconds]
        )
    show(["", "Rows", "MB", "MB, ten times the rows", "CPU, times"], rows)

    swept = ["-f", "G((x < 3) U[0,$w] (x < 0))", "--out", bench.folder / "rows.parquet"]
    cost = bench.tracegate("sweep", *swept, "--param", "w=100:100000:100", bench.parquet(1_000_000), runs=1)
    row = ["`G((x < 3) U[0,$w] (x < 0))`, `w=100:100000:100`", cost.cpu_seconds, cost.megabytes]
    show(["A sweep on 1M rows", "CPU s", "MB"], [row])
