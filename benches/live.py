"""`watch`, while it records, beside goalee on the same private Redis."""

import json
import os
import random
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support import Bench

BURST = 1_000_000
FLEET_KEYS = 1_000
FLEET_BURSTS = 10
DELAY_TRIALS = 41
IDLE_SECONDS = 10
# Keys, and for how many seconds each speaks. The first run outlasts its window, so that memory levels off.
STEADY_FLEETS = [(1_000, 720), (10_000, 10), (100_000, 3)]

LIMIT = "G(robot.speed < 2)"
RESPONSE = "G(robot.d > 5 -> F[0,5min](robot.v < 0.5))"

SPEC = """
[brokers.lab]
url = "redis://127.0.0.1:{port}"
[entities.robot]
topic = "{topic}"
[properties]
check = "{formula}"
"""


def publication(topic: str, payload: str) -> bytes:
    return f"*3\r\n$7\r\nPUBLISH\r\n${len(topic)}\r\n{topic}\r\n${len(payload)}\r\n{payload}\r\n".encode()


def publish_command(topic: str, speed: float) -> bytes:
    return publication(topic, json.dumps({"speed": speed, "battery": 87}))


class Monitor:
    """A process that prints a JSON event on each line."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.process = process

    def wait_for(self, *kinds: str) -> dict[str, Any]:
        assert self.process.stdout
        # goalee logs to standard output too.
        for line in (line for line in self.process.stdout if line.startswith(b"{")):
            event: dict[str, Any] = json.loads(line)
            if event["event"] in kinds:
                return event
        raise RuntimeError(f"the monitor ended before any of {kinds}")

    def result(self) -> dict[str, Any]:
        self.process.send_signal(signal.SIGINT)
        return self.wait_for("result")

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def resident_megabytes(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextmanager
def running(command: list[str], stderr: int | None = None) -> Iterator[Monitor]:
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=stderr, env={**os.environ, "GOALDSL_ZERO_LOGS": "1"}
    ) as process:
        try:
            yield Monitor(process)
        finally:
            process.kill()


class Lab:
    def __init__(self, binary: str, folder: Path, port: int) -> None:
        self.binary, self.folder, self.port = binary, folder, port
        self.connection = socket.create_connection(("127.0.0.1", port))
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.random = random.Random(1)

    @contextmanager
    def tracegate(self, topic: str = "robot", formula: str = LIMIT) -> Iterator[Monitor]:
        spec = self.folder / "spec.toml"
        spec.write_text(SPEC.format(port=self.port, topic=topic, formula=formula))
        with tempfile.TemporaryDirectory(dir=self.folder) as recording:
            command = [self.binary, "watch", "-s", str(spec), "--record", recording, "--format", "json"]
            with running(command, subprocess.DEVNULL) as monitor:
                monitor.wait_for("ready")
                yield monitor

    @contextmanager
    def goalee(self) -> Iterator[Monitor]:
        with running(
            [sys.executable, str(Path(__file__).with_name("live_goalee.py")), str(self.port)]
        ) as monitor:
            monitor.wait_for("ready")
            yield monitor

    def publish(self, topic: str, speed: float) -> None:
        self.connection.sendall(publish_command(topic, speed))
        self.connection.recv(64)

    def prepare_burst(self, topic: Callable[[int], str]) -> None:
        commands = (publish_command(topic(index), round(self.random.random(), 4)) for index in range(BURST))
        (self.folder / "burst").write_bytes(b"".join(commands))

    def send_burst(self) -> None:
        with (self.folder / "burst").open("rb") as commands:
            command = ["redis-cli", "-h", "127.0.0.1", "-p", str(self.port), "--pipe"]
            subprocess.run(command, stdin=commands, stdout=subprocess.DEVNULL, check=True)

    def judge_burst(self, monitor: Monitor, topic: str) -> float:
        """The seconds until a violation that follows the burst is announced."""
        began = time.perf_counter()
        self.send_burst()
        self.publish(topic, 3)
        if monitor.wait_for("violation", "outage")["event"] == "outage":
            raise RuntimeError("tracegate lost messages")
        return time.perf_counter() - began

    def burst(self) -> None:
        self.prepare_burst(lambda _: "robot")
        ours, theirs = [], []
        for _ in range(3):
            with self.tracegate() as monitor:
                ours.append((BURST / self.judge_burst(monitor, "robot"), monitor.result()["messages"] - 1))
            with self.goalee() as monitor:
                self.send_burst()
                result = monitor.result()
                theirs.append((result["messages"] / result["seconds"], result["messages"]))
        for name, runs in [("tracegate judges", ours), ("goalee receives", theirs)]:
            rate, fewest = statistics.median(rate for rate, _ in runs), min(count for _, count in runs)
            print(f"burst: {name} {rate:,.0f} messages/s, and at worst {fewest:,} of {BURST:,}")

    def lambda_goal(self) -> None:
        """One program for both, whose goal the message after a burst completes."""
        self.prepare_burst(lambda _: "robot")
        program = [str(Path(__file__).with_name("lambda_goal.py")), str(self.port)]
        for name, runner in [("tracegate", ["-m", "tracegate.goalee"]), ("goalee", [])]:
            runs = []
            for _ in range(3):
                with running([sys.executable, *runner, *program]) as monitor:
                    monitor.wait_for("ready")
                    # goalee may not have subscribed yet.
                    time.sleep(1)
                    began = time.perf_counter()
                    self.send_burst()
                    self.publish("robot", 3)
                    result = monitor.wait_for("result")
                    runs.append((result["calls"] / (time.perf_counter() - began), result))
            rate = statistics.median(rate for rate, _ in runs)
            fewest, completed = min(it["calls"] for _, it in runs), sum(it["completed"] for _, it in runs)
            print(
                f"lambda: {name} judges {rate:,.0f} messages/s, and at worst {fewest:,} of {BURST + 1:,}; "
                f"its goal completes in {completed} of {len(runs)} runs"
            )

    def delay_of(self, monitor: Monitor, kind: str, speed: float) -> float:
        self.publish("robot", 1)
        time.sleep(self.random.uniform(0.1, 0.2))
        began = time.perf_counter()
        self.publish("robot", speed)
        monitor.wait_for(kind)
        return (time.perf_counter() - began) * 1e3

    def delay(self) -> None:
        ours = []
        for _ in range(DELAY_TRIALS):
            with self.tracegate() as monitor:
                ours.append(self.delay_of(monitor, "violation", 3))
        with self.goalee() as monitor:
            theirs = [self.delay_of(monitor, "goal", 2 + trial) for trial in range(DELAY_TRIALS)]
        for name, delays in [("tracegate", ours), ("goalee", theirs)]:
            print(f"delay: {name} median {statistics.median(delays):.2f} ms, worst {max(delays):.2f} ms")

    def idle(self) -> None:
        with self.tracegate() as ours, self.goalee() as theirs:
            self.publish("robot", 1)
            before = [ours.cpu_seconds(), theirs.cpu_seconds()]
            time.sleep(IDLE_SECONDS)
            for name, monitor, used in zip(["tracegate", "goalee"], [ours, theirs], before, strict=True):
                print(f"idle: {name} {(monitor.cpu_seconds() - used) / IDLE_SECONDS:.1%} of a core")

    def fleet(self) -> None:
        self.prepare_burst(lambda index: f"robots.{index % FLEET_KEYS}.pose")
        seconds, sizes = 0.0, []
        with self.tracegate("robots.{id}.pose") as monitor:
            for key in range(FLEET_BURSTS):
                seconds += self.judge_burst(monitor, f"robots.{key}.pose")
                sizes.append(f"{monitor.resident_megabytes():.0f}")
            result = monitor.result()
        messages = result["messages"] - FLEET_BURSTS
        print(f"fleet: {messages:,} messages, {len(result['runs']):,} keys, {messages / seconds:,.0f}/s")
        print(f"fleet: resident MB after each million: {' '.join(sizes)}")

    def speak(self, keys: int) -> None:
        """A message from each key, spread over a second."""
        began, replies = time.perf_counter(), self.connection.makefile("rb")
        for turn in range(100):
            time.sleep(max(0, began + turn / 100 - time.perf_counter()))
            commands = []
            for key in range(turn, keys, 100):
                payload = json.dumps({"d": self.random.uniform(0, 10), "v": self.random.random()})
                commands.append(publication(f"robots.{key}", payload))
            self.connection.sendall(b"".join(commands))
            for _ in commands:
                replies.readline()
        time.sleep(max(0, began + 1 - time.perf_counter()))

    def steady_fleet(self, keys: int, seconds: int) -> None:
        with self.tracegate("robots.{id}", RESPONSE) as monitor:
            sizes = []
            for second in range(1, seconds + 1):
                self.speak(keys)
                if second % 60 == 0 and second < seconds:
                    sizes.append(monitor.resident_megabytes())
            # An unreadable message is warned of when it is decoded, and a second only after the workers
            # have been given all that came before the first.
            for _ in range(2):
                self.connection.sendall(publication("robots.0", "{"))
                self.connection.recv(64)
                if monitor.wait_for("warning", "outage")["event"] == "outage":
                    raise RuntimeError("tracegate lost messages")
            time.sleep(2)
            sizes.append(monitor.resident_megabytes())
            busy = monitor.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            silent = (monitor.cpu_seconds() - busy) / IDLE_SECONDS
            result = monitor.result()
        if (len(result["runs"]), result["messages"]) != (keys, keys * seconds + 2):
            raise RuntimeError("tracegate lost keys or messages")
        print(f"{keys:,} keys at 1 Hz for {seconds} s: {busy / keys / seconds * 1e6:.0f} µs of CPU a message")
        print(f"  resident MB after each minute and at the end: {' '.join(f'{size:.0f}' for size in sizes)}")
        print(f"  then silent: {silent:.1%} of a core", flush=True)


@contextmanager
def private_lab(bench: Bench) -> Iterator[Lab]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = [
        "redis-server",
        "--bind",
        "127.0.0.1",
        "--port",
        str(port),
        "--save",
        "",
        "--dir",
        str(bench.folder),
    ]
    with running(server) as redis:
        assert redis.process.stdout
        next(line for line in redis.process.stdout if b"Ready to accept" in line)
        yield Lab(str(bench.programs / "tracegate"), bench.folder, port)


def live(bench: Bench) -> None:
    with private_lab(bench) as lab:
        for measure in (lab.burst, lab.delay, lab.idle, lab.fleet):
            measure()


def lambdas(bench: Bench) -> None:
    with private_lab(bench) as lab:
        lab.lambda_goal()


def fleets(bench: Bench) -> None:
    with private_lab(bench) as lab:
        for keys, seconds in STEADY_FLEETS:
            lab.steady_fleet(keys, seconds)
