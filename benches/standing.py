"""A run that can be resumed, on a private Redis: catching up, and a week of messages at full speed."""

import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from live import BURST, Lab, Monitor, private_lab, publication, running
from support import Bench, show

ROBOTS = 20
DAYS = 7
# Each robot sends a message a second, and a burst has so many seconds.
BURST_SECONDS = 7_200
BURSTS_A_DAY = 12
CATCH_UP_KEYS = [20, 1_000]
CATCH_UP_BURSTS = 2

SPEC = """
[brokers.lab]
url = "redis://127.0.0.1:{port}"
[entities.robot]
topic = "robots.{{id}}"
[properties]
limit = "G(robot.speed < 2)"
"""
WEEK = """
charges = "G(robot.battery < 20 -> F[0,5min] robot.battery > 20)"
[goals.flat]
type = "condition"
when = "robot.battery < 1"
tag = "avoid"
[scenarios.shift]
goals = ["flat"]
[live]
time = "t"
"""


@contextmanager
def monitor(lab: Lab, recording: str, *flags: str) -> Iterator[Monitor]:
    command = [lab.binary, "watch", "-s", str(lab.folder / "spec.toml"), "--format", "json"]
    with running([*command, "--record", recording, "--resume", *flags], subprocess.DEVNULL) as started:
        started.wait_for("ready")
        yield started


def catch_up(bench: Bench) -> None:
    """The recording is too short for a checkpoint, so all of it is read."""
    rows = []
    with private_lab(bench) as lab:
        spec = lab.folder / "spec.toml"
        spec.write_text(SPEC.format(port=lab.port))
        for keys in CATCH_UP_KEYS:
            lab.prepare_burst(lambda index, keys=keys: f"robots.{index % keys}")  # type: ignore[misc]
            with tempfile.TemporaryDirectory(dir=lab.folder) as recording:
                with monitor(lab, recording) as run:
                    live = sum(lab.judge_burst(run, f"robots.{key}") for key in range(CATCH_UP_BURSTS))
                    run.result()
                if any(Path(recording).glob("_checkpoint*")):
                    raise RuntimeError("there is a checkpoint, so not every message would be read")
                began = time.perf_counter()
                with monitor(lab, recording) as run:
                    run.wait_for("resumed")
                    resumed = time.perf_counter() - began
                    run.result()
                checked = bench.tracegate("check", "-s", spec, recording, workers=2, runs=1).seconds
            rows.append([keys, *(CATCH_UP_BURSTS * BURST / seconds for seconds in (live, resumed, checked))])
    show(["Ids", "Live, messages/s", "Catching up", "`check`"], rows)


def prepare_hours(lab: Lab, first: int, speeds: random.Random) -> None:
    """The first robot is too fast near the end, which shows when all has been judged."""
    commands = []
    for second in range(first, first + BURST_SECONDS):
        for robot in range(ROBOTS):
            is_last = robot == 0 and second == first + BURST_SECONDS - 2
            speed, battery = (
                3 if is_last else round(speeds.random(), 3),
                100 - (second + robot) % 8_200 // 100,
            )
            payload = json.dumps({"t": 1_700_000_000 + second, "speed": speed, "battery": battery})
            commands.append(publication(f"robots.{robot}", payload))
    (lab.folder / "burst").write_bytes(b"".join(commands))


def soak(bench: Bench) -> None:
    """The stamps span a week. Retention goes by arrival, so it is as short as the run is fast."""
    rows, speeds, bursts = [], random.Random(1), DAYS * BURSTS_A_DAY
    with private_lab(bench) as lab, tempfile.TemporaryDirectory(dir=lab.folder) as recording:
        (lab.folder / "spec.toml").write_text(SPEC.format(port=lab.port) + WEEK)
        with monitor(lab, recording, "--retain", "10s") as run:
            for burst in range(1, bursts + 1):
                prepare_hours(lab, (burst - 1) * BURST_SECONDS, speeds)
                lab.send_burst()
                if run.wait_for("violation", "outage")["event"] == "outage":
                    raise RuntimeError("tracegate lost messages")
                if burst % BURSTS_A_DAY == 0:
                    disk = int(
                        subprocess.run(["du", "-sk", recording], capture_output=True).stdout.split()[0]
                    )
                    rows.append([burst // BURSTS_A_DAY, run.resident_megabytes(), disk * 1024 / 1e6])
            unbroken = run.result()
        checked = bench.tracegate("check", "-s", lab.folder / "spec.toml", recording, "--format=json", runs=1)
        began = time.perf_counter()
        with monitor(lab, recording) as run:
            violations = run.wait_for("resumed")["standings"][0]["violations"]
            resumed = time.perf_counter() - began
    found = (unbroken["messages"], violations, json.loads(checked.output)["digest"])
    if found != (bursts * BURST_SECONDS * ROBOTS, bursts, unbroken["digest"]):
        raise RuntimeError(f"the checkpoints do not stand for the run: {found}")
    show(["Day", "Resident MB", "Recording, MB"], rows)
    print(f"soak: {unbroken['messages']:,} messages, and resuming takes {resumed:.2f} s\n")
