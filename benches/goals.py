"""What 100 goals cost on a pose log, beyond reading it. All run to its end, except in "not running"."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from support import Bench, Cost, show

GOALS = 100
ROWS_PER_GROUP = 100_000
ROWS = 10_000_000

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


def some_goals(types: list[str]) -> str:
    """So many goals, of these types in turn."""
    chosen = [types[index % len(types)] for index in range(GOALS)]
    return "".join(f'[goals.g{i}]\ntype = "{kind}"\n{kinds(i)[kind]}\n' for i, kind in enumerate(chosen))


def measure(bench: Bench, spec: str, log: Path, running: int) -> Cost:
    """It checks that so many goals ran to the end."""
    log.with_suffix(".toml").write_text(READER + spec)
    cost = bench.tracegate("check", "-s", log.with_suffix(".toml"), log, "--format", "json", runs=3)
    run = json.loads(cost.output)["runs"][0]
    ends = [goal["end"] for goal in run["scenarios"]["default"]["goals"].values()]
    assert ends.count(run["duration"]) == running
    return cost


def goals(bench: Bench) -> None:
    mixed = some_goals(list(kinds(0)))
    order = json.dumps(["reader", "waiter", *(f"g{index}" for index in range(GOALS))])
    idle = f'{WAITER}{mixed}[scenarios.default]\nrun = "sequential"\ngoals = {order}'
    log, short = bench.folder / "poses.parquet", bench.folder / "fewer-poses.parquet"
    write_log(log, ROWS)
    write_log(short, ROWS // 10)
    reading, rows = measure(bench, "", log, 0).seconds, []
    for name, spec, running in [("100 mixed goals", mixed, GOALS), ("The same, not running", idle, 1)]:
        cost, small = (measure(bench, spec, it, running) for it in (log, short))
        nanos = (cost.seconds - reading) * 1e9 / ROWS / GOALS
        rows.append([name, cost.seconds, reading, nanos, small.megabytes, cost.megabytes])
    show(["10M rows", "s", "Only reading, s", "ns a goal a row", "MB, 1M rows", "MB, 10M rows"], rows)
