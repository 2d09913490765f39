"""What the benchmarks share: the signal, the timing of processes, and tables."""

import resource
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.parquet as pq

RUNS = 5
FORMULAS = {
    "φ1": "(x < 0.5) and (x > -0.5)",
    "φ2": "G[0,1000](x > 0.5 -> F[0,100](x < 0.0))",
    "φ3": "(x < 0.5) U[0,1000] (x < 0.0)",
    "φ4": "G[0,100](x < 0.5) or G[100,150](x > 0.0)",
}


def chirp(rows: int, seed: int = 1) -> npt.NDArray[np.float64]:
    """The chirp of mstlo's benchmark, repeated, plus Gaussian noise of 0.1."""
    t = np.arange(20_000)
    clean = np.cos(2 * np.pi * (0.01 * t - 0.0099 * t**2 / 40_000))
    return np.resize(clean, rows) + np.random.default_rng(seed).normal(0, 0.1, rows)


def table(rows: int, seed: int = 1, jitter: float = 0.0) -> pa.Table:
    """A sample a second, each moved by up to `jitter` seconds."""
    moved = np.random.default_rng(seed).uniform(0, jitter * 1e9, rows).astype(np.int64)
    return pa.table({"time_ns": np.arange(rows) * 10**9 + moved, "x": chirp(rows, seed)})


def cpu_of_children() -> float:
    """The seconds that all threads of the ended processes ran, in their own code and in the kernel."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


@dataclass(frozen=True)
class Bench:
    """The programs under test, and a folder for the data."""

    programs: Path
    folder: Path
    # The folder of an earlier build.
    against: Path | None = None

    def parquet(self, rows: int, jitter: float = 0.0, delta: bool = False) -> Path:
        path = self.folder / f"chirp-{rows}-{jitter}{'-delta' * delta}.parquet"
        if not path.exists():
            encoding = {"use_dictionary": False, "column_encoding": {"time_ns": "DELTA_BINARY_PACKED"}}
            pq.write_table(
                table(rows, jitter=jitter), path, compression="snappy", **(encoding if delta else {})
            )
        return path

    def many(self, files: int, rows: int) -> Path:
        folder = self.folder / f"runs-{files}-{rows}"
        if not folder.exists():
            folder.mkdir()
            for seed in range(files):
                pq.write_table(table(rows, seed), folder / f"{seed}.parquet", compression="snappy")
        return folder

    def tracegate(self, *arguments: object, workers: int = 1, runs: int = RUNS) -> Cost:
        """The fastest of some runs of the whole process, by the wall clock."""
        peak = self.folder / "peak"
        # A child of this process would inherit its peak memory.
        command = [
            "/usr/bin/time",
            "-qf",
            "%M",
            "-o",
            peak,
            self.programs / "tracegate",
            *arguments,
            "--workers",
            workers,
        ]
        costs = []
        for _ in range(runs):
            began, spent = time.perf_counter(), cpu_of_children()
            ran = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
            seconds, spent = time.perf_counter() - began, cpu_of_children() - spent
            if ran.returncode not in (0, 1, 3):
                raise SystemExit(ran.stderr)
            costs.append(Cost(seconds, spent, int(peak.read_text()) * 1024 / 1e6, ran.stdout))
        return min(costs, key=lambda cost: cost.seconds)

    def by_workers(self, *arguments: object) -> list[float]:
        """The seconds on one worker, and on two."""

        def seconds(workers: int) -> float:
            return self.tracegate(*arguments, workers=workers, runs=1).seconds

        return in_turn([partial(seconds, 1), partial(seconds, 2)], 2 * RUNS)

    def loop(self, program: str, *arguments: object, runs: int = RUNS) -> float:
        """Nanoseconds a sample in the fastest of some runs of a program of `src/bin`."""
        command = list(map(str, [self.programs / program, *arguments]))
        outputs = (subprocess.check_output(command, text=True).split() for _ in range(runs))
        return min(float(seconds) * 1e9 / int(samples) for samples, seconds in outputs)

    def updates(self, monitor: str, semantics: str, formula: str, count: int, runs: int = RUNS) -> float:
        """The same, for `mstlo` or `monitor` on samples in memory."""
        samples = self.folder / "samples.f64"
        chirp(count).astype("<f8").tofile(samples)
        return self.loop("update", monitor, semantics, formula, samples, runs=runs)


def in_turn(works: Sequence[Callable[[], float]], runs: int = RUNS) -> list[float]:
    """The least that each gives. They take turns, so that a slow spell of the machine hits all alike."""
    return [min(times) for times in zip(*([work() for work in works] for _ in range(runs)), strict=True)]


def figure(value: object) -> str:
    """Three significant digits."""
    if not isinstance(value, float):
        return str(value)
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:.3g}"


def show(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a Markdown table."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(figure, row))} |", flush=True)
    print()
