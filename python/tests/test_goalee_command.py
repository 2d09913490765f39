"""`python -m tracegate.goalee`, on logs and on a private Redis."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

# A process that takes more seconds than this fails its test.
PATIENCE = 120
COMMAND = [sys.executable, "-m", "tracegate.goalee"]
PROGRAM = """
import sys, time
import goalee
from goalee.entity_goals import EntityStateCondition

broker = goalee.RedisBroker(host="127.0.0.1", port={port})
sonar = goalee.Entity("sonar", "sensor", "lab.sonar", ["range"], source=broker)
seen = []

def is_far(entities):
    seen.append(entities["sonar"]["range"])
    {step}
    return seen[-1] >= 50

far = EntityStateCondition([sonar], "far", condition=is_far, max_duration=600)
near = EntityStateCondition([sonar], "near", condition='entities["sonar"]["range"] < 0')
scenario = goalee.Scenario("trial", broker, goals=[far], anti_goals=[near])
scenario.init_rtmonitor("lab.events", "lab.log")
scenario.run_seq()
print(scenario.calc_score(), far.state.name, seen[:51] == list(range(51)), *sys.argv[1:])
{end}
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(server, stdout=subprocess.PIPE, cwd=tmp_path_factory.mktemp("redis")) as redis:
        next(line for line in redis.stdout if b"Ready to accept" in line)
        yield port
        redis.kill()


def write_program(port=1, step="", end=""):
    Path("program.py").write_text(PROGRAM.format(port=port, step=step, end=end))


def write_log(ranges):
    lines = [{"time": at, "topic": "lab.sonar", "payload": {"range": it}} for at, it in enumerate(ranges)]
    Path("log.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def run(*arguments, **variables):
    environment = {**os.environ, **variables}
    return subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, timeout=PATIENCE, env=environment
    )


def redis(port, *arguments):
    return ["redis-cli", "-h", "127.0.0.1", "-p", str(port), *arguments]


def publish(port, ranges):
    commands = "".join(f"PUBLISH lab.sonar '{json.dumps({'range': it})}'\n" for it in ranges)
    subprocess.run(redis(port), input=commands, text=True, capture_output=True, check=True)


@contextmanager
def started(command, ready, stream):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in getattr(process, stream) if ready in line)
            yield process
        finally:
            process.kill()


def listening(*arguments):
    return started([*COMMAND, *arguments], "listening on", "stderr")


@pytest.mark.parametrize(
    ("ranges", "end", "status", "line"),
    [
        (range(51), "", 0, "1.0 COMPLETED True"),
        ([-1, 50], "sys.exit(0)", 1, "0.0 COMPLETED False"),
        ([1, 2], "", 3, "0.0 TERMINATED False"),
        ([50], "sys.exit(9)", 9, "1.0 COMPLETED False"),
        ([50], "1 / 0", 2, "1.0 COMPLETED False"),
    ],
)
def test_the_status_is_the_verdict_and_the_output_is_the_programs(ranges, end, status, line):
    write_program(end=end)
    write_log(ranges)
    ran = run("program.py", "--own", "--trace", "log.jsonl", "--", "--html")
    assert (ran.returncode, ran.stdout) == (status, f"{line} --own --html\n")
    assert "Final Score" in ran.stderr


def test_a_property_can_be_added_to_a_program():
    write_program()
    write_log([0, 70])
    ran = run("--trace", "log.jsonl", "--property", "sane=G(sonar.range <= 60)", "program.py")
    assert ran.returncode == 1 and "sane: violated" in ran.stderr


def test_the_environment_sets_the_log():
    write_program()
    write_log([50])
    arguments = ["--trace", "log.jsonl", "program.py"]
    assert (
        run(*arguments, GOALDSL_ZERO_LOGS="1").stderr
        == run(*arguments, GOALDSL_LOG_LEVEL="ERROR").stderr
        == ""
    )
    assert "RUNNING" in run(*arguments, GOALDSL_LOG_LEVEL="DEBUG").stderr
    assert run(*arguments, GOALDSL_LOG_LEVEL="LOUD").returncode == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--trace", "absent.jsonl", "program.py"], "absent.jsonl"),
        (["--trace", "log.jsonl", "--record", "today", "program.py"], "for a live run"),
        (["--trace", "log.jsonl", "--html", "log.jsonl", "program.py"], "would replace the trace"),
        (["--trace", "log.jsonl", "--html", "absent/page.html", "program.py"], "cannot write"),
        (["--trase", "log.jsonl", "program.py"], "unknown flag --trase"),
        (["--trace", "log.jsonl", "empty.py"], "ran no scenario"),
        (["absent.py"], "no file absent.py"),
    ],
)
def test_what_cannot_run_gives_its_cause(arguments, cause):
    write_program()
    write_log([50])
    Path("empty.py").touch()
    ran = run(*arguments)
    assert ran.returncode == 2 and cause in ran.stderr and "Traceback" not in ran.stderr


def test_a_slow_condition_misses_nothing_live_and_the_recording_gives_the_same(port):
    write_program(port, step="time.sleep(0.01)", end="print(scenario.report.digest, far.duration)")
    with (
        started(redis(port, "SUBSCRIBE", "lab.events"), "1", "stdout") as dashboard,
        listening("--record", "today", "--html", "page.html", "program.py") as program,
    ):
        publish(port, range(60))
        output = program.communicate(timeout=PATIENCE)[0]
        assert program.returncode == 0 and output.startswith("1.0 COMPLETED True\n")
        states = []
        for event in (json.loads(line) for line in dashboard.stdout if line.startswith("{")):
            if event["type"] == "scenario_finished":
                break
            states += (
                [(event["data"]["goal_name"], event["data"]["state"])]
                if event["type"] == "goal_state"
                else []
            )
    assert states == [("far", "RUNNING"), ("far", "COMPLETED")]
    assert "far" in Path("page.html").read_text()
    assert run("--trace", "today", "program.py").stdout == output


def test_each_scenario_of_a_program_has_a_recording_of_its_own(port):
    write_program(port, end="scenario.run_seq(); print(scenario.calc_score())")
    with listening("--record", "today", "program.py") as program:
        publish(port, [50])
        next(line for line in program.stderr if "listening on" in line)
        publish(port, [-1, 50])
        output = program.communicate(timeout=PATIENCE)[0]
    ran = run("--trace", "today", "program.py")
    assert (program.returncode, output) == (ran.returncode, ran.stdout) == (1, "1.0 COMPLETED False\n0.0\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_a_run_with_its_results(port, number):
    write_program(port)
    with listening("program.py") as program:
        publish(port, [1])
        program.send_signal(number)
        output, log = program.communicate(timeout=PATIENCE)
    assert (program.returncode, output) == (3, "0.0 TERMINATED False\n")
    assert "Final Score" in log and "Traceback" not in log


def test_ctrl_c_does_not_wait_for_a_slow_condition_to_finish_a_log():
    write_program(step="print('called', file=sys.stderr); time.sleep(0.1)")
    write_log([1] * 20_000)
    with started([*COMMAND, "--trace", "log.jsonl", "program.py"], "called", "stderr") as program:
        program.send_signal(signal.SIGINT)
        output, log = program.communicate(timeout=PATIENCE)
    assert (program.returncode, output) == (130, "") and "Traceback" not in log


def test_a_condition_may_end_the_program(port):
    write_program(port, step="sys.exit(9)")
    with listening("program.py") as program:
        publish(port, [1])
        assert program.wait(PATIENCE) == 9


def test_the_example_in_the_docs_prints_what_they_say():
    page = (Path(__file__).parents[2] / "docs/from-goalee.md").read_text()
    program, log, output = (
        re.search(f"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("python", "jsonl", "text")
    )
    Path("delivery.py").write_text(program)
    Path("log.jsonl").write_text(log)
    ran = run("--trace", "log.jsonl", "delivery.py")
    assert (ran.returncode, ran.stdout) == (0, output)
