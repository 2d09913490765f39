"""Measure what 100 goals cost on a pose log, beyond reading it.

    pip install numpy pyarrow
    python benches/goals.py target/release/tracegate

Every goal runs to the end of the log, except in the row "not running". Times are the least CPU
time of three runs on one worker. It needs Linux and 600 MB of disk, and takes about two minutes.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

GOALS = 100
ROWS_PER_GROUP = 100_000
RUNS = 3

# It reads every column, and completes at the first row.
READER = """
[goals.reader]
type = "condition"
when = '''robot.position.x + robot.position.y + robot.position.z + robot.orientation.yaw
          + robot.gear + cart.position.x + cart.position.y > -1000'''
"""

# It outlasts the log, so the goals after it never start.
WAITER = """
[goals.waiter]
type = "deadline"
when = "true"
after = "2060-01-01T00:00:00Z"
by = "2060-01-02T00:00:00Z"
"""


def write_log(path: Path, rows: int) -> None:
    """A robot and a cart that swing about, at 100 Hz."""

    def group(first: int) -> pa.Table:
        row = np.arange(first, min(first + ROWS_PER_GROUP, rows))
        t = row / 100
        columns = {
            "time_ns": row * 10_000_000,
            "robot.position.x": 10 * np.cos(t / 20),
            "robot.position.y": 10 * np.sin(t / 13),
            "robot.position.z": 2 + np.sin(t / 7),
            "robot.orientation.yaw": 3 * np.sin(t / 11),
            "robot.gear": np.floor(t / 50) % 4,
            "cart.position.x": 30 + 5 * np.cos(t / 9),
            "cart.position.y": 5 * np.sin(t / 9),
        }
        return pa.table(columns)

    with pq.ParquetWriter(path, group(0).schema, use_dictionary=False) as writer:
        for first in range(0, rows, ROWS_PER_GROUP):
            writer.write_table(group(first))


def kinds(index: int) -> dict[str, str]:
    """A goal of each type. No two indices share a condition."""
    d = (index + 1) / GOALS
    one, listed = 'entity = "robot"', 'entities = ["robot"]'
    return {
        "circle": f'{listed}\ncenter = {{ x = {20 + d}, y = {d} }}\nradius = 2\ntag = "avoid"',
        "rectangle": f"{listed}\ncorner = {{ x = {-20 - d}, y = {-20 - d} }}\n"
        'length_x = 50\nlength_y = 50\ntag = "stay"',
        "moving_circle": f'{listed}\nfollow = "cart"\nradius = {1 + d}\ntag = "avoid"',
        "pose": f"{one}\nposition = {{ x = {d}, y = {d}, z = 9 }}\norientation = {{ yaw = {d} }}\n"
        "deviation_pos = 0.5\ndeviation_ori = 0.1",
        "waypoints": f"{one}\nwaypoints = [{{ x = {d}, y = 0 }}, {{ x = 50, y = {d} }}]\ndeviation = 1",
        "condition": f'when = "robot.position.z > {2 + d / 2} && robot.position.x < {d}"\n'
        "for_duration = 1000",
        "repeat": f'goal = "visit{index}"\ntimes = 1000000\nfresh = true\n[goals.visit{index}]\n'
        f'type = "position"\n{one}\nposition = {{ x = {d} }}\ndeviation = 1',
        "stream": f'signal = "robot.gear"\nvalues = [{10 + index}, {200 + index}, {400 + index}]',
        "change": f"{one}\nfor_duration = {1 + d}",
        "rate": f"{one}\ninterval = {1 + d}\ntolerance = 0.01",
    }


def goals(types: list[str]) -> str:
    """So many goals, of these types in turn."""
    chosen = [types[index % len(types)] for index in range(GOALS)]
    return "".join(f'[goals.g{i}]\ntype = "{kind}"\n{kinds(i)[kind]}\n' for i, kind in enumerate(chosen))


def measure(binary: Path, spec: str, log: Path, running: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes, after checking that so many goals ran to the end."""
    spec_path, report, peak = (log.with_suffix(suffix) for suffix in (".toml", ".json", ".peak"))
    spec_path.write_text(READER + spec)
    # A child of this process would inherit its peak memory.
    command = ["/usr/bin/time", "-qf", "%M", "-o", str(peak), str(binary), "check", "-s", str(spec_path)]
    seconds = []
    for _ in range(RUNS):
        with report.open("w") as out:
            process = subprocess.Popen([*command, str(log), "--workers", "1", "--format", "json"], stdout=out)
            usage = os.wait4(process.pid, 0)[2]
        seconds.append(usage.ru_utime + usage.ru_stime)
    run = json.loads(report.read_text())["runs"][0]
    ends = [goal["end"] for goal in run["scenarios"]["default"]["goals"].values()]
    if ends.count(run["duration"]) != running:
        raise SystemExit(f"{ends.count(run['duration'])} goals ran to the end, and {running} should have")
    return min(seconds), int(peak.read_text()) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--each", action="store_true", help="also measure 100 goals of each type")
    arguments = parser.parse_args()

    types = list(kinds(0))
    order = json.dumps(["reader", "waiter", *(f"g{index}" for index in range(GOALS))])
    idle = f'{WAITER}{goals(types)}[scenarios.default]\nrun = "sequential"\ngoals = {order}'
    cases = [("mixed", goals(types), GOALS), ("mixed, not running", idle, 1)]
    cases += [(f"`{kind}`", goals([kind]), GOALS) for kind in types if arguments.each]

    with tempfile.TemporaryDirectory() as directory:
        log = Path(directory) / "poses.parquet"
        write_log(log, arguments.rows)
        reading, megabytes = measure(arguments.binary, "", log, 0)
        print(f"| {GOALS} goals, {arguments.rows:,} rows | CPU, s | ns per goal per row | Peak, MB |")
        print("|---|---|---|---|")
        print(f"| only reading | {reading:.2f} | | {megabytes:.0f} |", flush=True)
        for name, spec, running in cases:
            seconds, megabytes = measure(arguments.binary, spec, log, running)
            cost = (seconds - reading) * 1e9 / arguments.rows / GOALS
            print(f"| {name} | {seconds:.2f} | {cost:.2f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
