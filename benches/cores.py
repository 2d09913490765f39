"""How evenly each shape of job spreads over eight workers, and what keys cost."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from large_inputs import BAG_ENTITY, FLEET_ENTITY, fleet_recording, large_bag, large_sqlite_bag
from support import FORMULAS, Bench, Cost, chirp, cpu_of_children, show, table

ROWS = 20_000_000
MANY = 8
# A short job gets more turns, since one slow spell of the machine could cover them all.
LEAST_TURNS = 7
LEAST_SECONDS = 60
UNTILS = "[properties]\n" + "".join(
    f'p{n} = "G((x < {0.5 + n / 10:.1f}) U[0,{100 * (n + 1)}] (x < {-n / 20:.2f}))"\n' for n in range(10)
)
GOAL = '[goals.high]\ntype = "condition"\nwhen = "x > 9"\n[scenarios.climb]\ngoals = ["high"]\n'


def busiest_share(bench: Bench, *arguments: object) -> float:
    """The busiest thread's part of the CPU time. Threads are looked at every few milliseconds."""
    command = list(map(str, [bench.programs / "tracegate", *arguments, "--workers", MANY]))
    spent, nanos = cpu_of_children(), {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):
                for thread in Path(f"/proc/{process.pid}/task").iterdir():
                    nanos[thread.name] = int((thread / "schedstat").read_text().split()[0])
            time.sleep(0.003)
    return max(nanos.values()) / 1e9 / (cpu_of_children() - spent)


def run_alone(bench: Bench, job: list[object], name: str) -> None:
    """On one worker, with an output of its own."""
    own = [bench.folder / f"{name}.parquet" if it == bench.folder / "rows.parquet" else it for it in job]
    command = map(str, [bench.programs / "tracegate", *own, "--workers", 1])
    ran = subprocess.run(list(command), capture_output=True, check=False)
    assert ran.returncode in (0, 1, 3), ran.stderr


def keyed(bench: Bench, keys: int, rows: int, interleaved: bool) -> Path:
    """So many keys of so many rows each."""
    path = bench.folder / f"keys-{keys}-{rows}-{interleaved}.parquet"
    if not path.exists():
        row = np.arange(keys * rows)
        key, step = (row % keys, row // keys) if interleaved else (row // rows, row % rows)
        columns = {"time_ns": step * 10**9, "run": key, "x": chirp(keys * rows)[key * rows + step]}
        pq.write_table(pa.table(columns), path, compression="snappy")
    return path


def jobs(bench: Bench) -> dict[str, list[object]]:
    spec, csv = bench.folder / "untils.toml", bench.folder / "chirp.csv"
    spec.write_text(UNTILS + GOAL)
    if not csv.exists():
        pyarrow.csv.write_csv(table(6_000_000), csv)
    check = ["check", "-s", spec]
    of_bag, of_fleet = bench.folder / "bag.toml", bench.folder / "fleet.toml"
    for path, entity in [(of_bag, BAG_ENTITY), (of_fleet, FLEET_ENTITY)]:
        path.write_text(UNTILS.replace("(x ", "(robot.x ") + GOAL.replace('"x ', '"robot.x ') + entity)
    bag, fleet = (
        large_bag(bench.folder / "large.mcap", 3_000_000),
        fleet_recording(bench.folder / "fleet", 200, 15_000),
    )

    def sweep(thresholds: str, windows: str) -> list[object]:
        values = ["--param", f"c={thresholds}", "--param", f"w={windows}"]
        out = ["--out", bench.folder / "rows.parquet"]
        return ["sweep", "-f", "G(x > $c -> F[0,$w](x < 0))", *values, *out, bench.parquet(ROWS)]

    return {
        "φ2 on a Parquet file of 20M rows": ["check", "-f", f"G({FORMULAS['φ2']})", bench.parquet(ROWS)],
        "Ten untils and a goal, on that file": [*check, bench.parquet(ROWS)],
        "The same with `--by`, 200 interleaved robots": [
            *check,
            "--by",
            "run",
            keyed(bench, 200, ROWS // 200, True),
        ],
        "The same on a CSV file of 6M rows": [*check, csv],
        "The same on an MCAP bag of 3M messages": ["check", "-s", of_bag, bag],
        "The same on a SQLite bag": [
            "check",
            "-s",
            of_bag,
            large_sqlite_bag(bench.folder / "large.db3", 3_000_000),
        ],
        "The same on a recording of 200 robots, 3M messages": ["check", "-s", of_fleet, fleet],
        "A sweep of 20 × 20 on the Parquet file": sweep("0.05:1:0.05", "10:200:10"),
        "A sweep of 500 × 25 on it": sweep("0.002:1:0.002", "10:250:10"),
    }


def cores(bench: Bench) -> None:
    def row(name: str, job: list[object]) -> list[object]:
        def apart() -> float:
            """The seconds for each of two separate runs that go on at once: the most that the cores give."""
            began = time.perf_counter()
            with ThreadPoolExecutor() as pool:
                list(pool.map(partial(run_alone, bench, job), ["one", "other"]))
            return (time.perf_counter() - began) / 2

        turns: list[tuple[Cost, Cost, Cost, float]] = []
        enough = time.perf_counter() + LEAST_SECONDS
        while len(turns) < LEAST_TURNS or time.perf_counter() < enough:
            one, many, two = (bench.tracegate(*job, workers=count, runs=1) for count in (1, MANY, 2))
            turns.append((one, many, two, apart()))
        ones, manys, twos, boths = zip(*turns, strict=True)
        cpu, cpu_of_many = (min(cost.cpu_seconds for cost in costs) for costs in (ones, manys))
        alone, shared = (min(cost.seconds for cost in costs) for costs in (ones, twos))
        share = median(busiest_share(bench, *job) for _ in range(3))
        busy = median(cost.cpu_seconds / cost.seconds for cost in twos)
        return [name, cpu, f"{share:.0%}", cpu_of_many / cpu, alone / shared, busy, alone / min(boths)]

    header = ["Job", "1 worker, CPU s", "Busiest of 8", "CPU of 8, times", "2 workers, times as fast"]
    show([*header, "Cores busy", "2 separate runs"], (row(name, job) for name, job in jobs(bench).items()))


def keys(bench: Bench) -> None:
    spec, rows = bench.folder / "untils.toml", []
    spec.write_text(UNTILS)
    one, ten = ["-f", f"G({FORMULAS['φ2']})"], ["-s", str(spec)]
    logs = [keyed(bench, 1_000, 10_000, False), keyed(bench, 50_000, 100, True), bench.many(1_000, 10_000)]
    for name, log, checks in [
        ("1,000 consecutive runs of 10,000 rows, φ2", logs[0], one),
        ("The same, ten untils", logs[0], ten),
        ("50,000 interleaved keys of 100 rows, φ2", logs[1], one),
        ("The same, ten untils", logs[1], ten),
    ]:
        alone, many = (
            bench.tracegate("check", *checks, "--by", "run", log, workers=n, runs=1) for n in (1, 2)
        )
        apart = bench.tracegate("check", *checks, logs[2], runs=1).cpu_seconds if log == logs[0] else None
        rows.append([name, alone.megabytes, many.megabytes, alone.cpu_seconds, apart or "not run"])
    show(["`--by`", "MB, 1 worker", "MB, 2 workers", "CPU s", "CPU s, as files"], rows)
