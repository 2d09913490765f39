"""This build beside an earlier one, which `--against` names: on one worker, and live on Redis."""

import os
import socket
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import goals
from cores import ROWS, jobs
from live import BURST, Lab, private_lab
from support import FORMULAS, Bench, in_turn, show
from sweeps import SAMPLES, SPEC

BURSTS = 7


def earlier(bench: Bench) -> Bench:
    if bench.against is None:
        raise SystemExit("name the folder of an earlier `tracegate` with --against")
    return replace(bench, programs=bench.against)


def release(bench: Bench) -> None:
    builds = [earlier(bench), bench]
    swept, of_goals, poses = (bench.folder / name for name in ("sweep.toml", "goals.toml", "poses.parquet"))
    swept.write_text(SPEC)
    of_goals.write_text(goals.READER + goals.some_goals(list(goals.kinds(0))))
    goals.write_log(poses, goals.ROWS)
    check: list[object] = ["check", "-f"]
    short = "G(x > 0.5 -> F[0,100](x < 0.0))"
    works = {name: [*check, f"G({it})", bench.parquet(ROWS)] for name, it in FORMULAS.items() if name != "φ2"}
    # The first release reads no SQLite bag, and takes minutes for the larger sweep.
    works |= {name: job for name, job in jobs(bench).items() if "SQLite" not in name and "500" not in name}
    works |= {
        "φ2 on jittered times": [*check, f"G({FORMULAS['φ2']})", bench.parquet(ROWS, 0.4)],
        "10,000 files of 1,000 rows": [*check, short, bench.many(10_000, 1_000)],
        "100 mixed goals": ["check", "-s", of_goals, poses],
        "A sweep of 100 × 100": [
            "sweep",
            "-s",
            swept,
            "--out",
            bench.folder / "rows.parquet",
            bench.parquet(SAMPLES),
        ],
    }

    def seconds(build: Bench, job: list[object]) -> float:
        return build.tracegate(*job, runs=1).seconds

    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    times = (
        (name, in_turn([partial(seconds, build, job) for build in builds], 3)) for name, job in works.items()
    )
    show(
        ["On one core", "Earlier, s", "Now, s", "Times as fast"],
        ([name, a, b, a / b] for name, (a, b) in times),
    )
    os.sched_setaffinity(0, cores)


def _judged(lab: Lab) -> float:
    with lab.tracegate() as monitor:
        seconds = lab.judge_burst(monitor, "robot")
        assert monitor.result()["messages"] == BURST + 1
        return seconds


def _only_received(lab: Lab) -> float:
    """The seconds that a burst takes to reach a subscriber which throws it away."""
    with socket.create_connection(("127.0.0.1", lab.port)) as subscriber, ThreadPoolExecutor() as pool:
        subscriber.sendall(b"SUBSCRIBE robot\r\n")
        subscriber.recv(64)
        # A message comes out in as many bytes as it went in.
        left, room = (lab.folder / "burst").stat().st_size, bytearray(1 << 20)
        began, sent = time.perf_counter(), pool.submit(lab.send_burst)
        while left > 0:
            count = subscriber.recv_into(room)
            assert count
            left -= count
        sent.result()
        return time.perf_counter() - began


def release_live(bench: Bench) -> None:
    with private_lab(bench) as lab:
        lab.prepare_burst(lambda _: "robot")
        old = Lab(str(earlier(bench).programs / "tracegate"), lab.folder, lab.port)
        turns = [(_judged(old), _judged(lab), _only_received(lab)) for _ in range(BURSTS)]
    before, now, most = (BURST / statistics.median(times) for times in zip(*turns, strict=True))
    header = ["", "Earlier", "Now", "Times as fast", "A subscriber that does nothing"]
    show(header, [["Messages a second in a burst, median", before, now, now / before, most]])
