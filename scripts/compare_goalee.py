"""Runs goalee's examples on goalee and on tracegate, and prints the scores side by side.

Give it the `examples` folder of goalee's repository. It needs goalee 0.2.1, paho-mqtt 1, Redis, Mosquitto
and `unshare`. The examples name the default ports, so each gets a network namespace with its own brokers.
Both programs hear the same run of the example's publisher.
"""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

# A program is stopped if it has not ended after so many seconds.
PATIENCE = 90

# With commlib 0.13, a scenario that has a broker and no monitor waits for ever for its node to be healthy.
ON_GOALEE = """
import runpy, sys
from commlib.node import Node
Node.health = property(lambda node: all(endpoint.connected for endpoint in node.endpoints))
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def compare(example: Path) -> str:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))

        def start(name: str, *command: object) -> "subprocess.Popen[bytes]":
            log = cleanup.enter_context((folder / name).open("w"))
            process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=folder)
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return process

        (folder / "mosquitto.conf").write_text("listener 1883 127.0.0.1\nallow_anonymous true\nuser root\n")
        start("mosquitto", "mosquitto", "-c", "mosquitto.conf")
        start("redis", "redis-server", "--bind", "127.0.0.1", "--save", "")
        time.sleep(1)
        checker, deadline = example / "goal_checker.py", time.monotonic() + PATIENCE

        def log_with(words: str, name: str) -> str:
            while words not in (log := (folder / name).read_text()) and time.monotonic() < deadline:
                time.sleep(0.05)
            return log

        # goalee takes longer to start, and time limits count from then.
        runners = {"goalee": ["-c", ON_GOALEE], "tracegate": ["-m", "tracegate.goalee"]}
        for name, runner in runners.items():
            start(name, sys.executable, *runner, checker)
            log_with("Started Entity", name)
        start("app", sys.executable, example / "app.py", "redis")
        cells = []
        for name in runners:
            log = log_with("Final Score", name)
            score = re.search(r"Final Score.*: (\S+)", log)
            cells.append(
                f"{score[1]} {''.join(re.findall('[✓✗]', log))}" if score else f"none: {log[-300:]!r}"
            )
        return f"| {example.name} | {' | '.join(cells)} |"


def main() -> None:
    if sys.argv[1] == "--one":
        return print(compare(Path(sys.argv[2])))
    print("| Example | goalee | tracegate |\n|---|---|---|", flush=True)
    for checker in sorted(Path(sys.argv[1]).resolve().glob("*/goal_checker.py")):
        alone = [
            "unshare",
            "--map-root-user",
            "--net",
            sys.executable,
            __file__,
            "--one",
            str(checker.parent),
        ]
        subprocess.run(alone, check=True)


if __name__ == "__main__":
    main()
