"""`check`, `eval`, `sweep`, `mine` and `watch`."""

import json
import math
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tracegate

EXAMPLES = Path(__file__).parents[2] / "examples"
COLUMNS = {"time": [0.0, 1.0, 2.5, 4.0], "speed": [1.0, 1.75, 0.5, 0.25]}
LIMIT = "G(speed <= $limit)"
# A process that takes more seconds than this is killed, and its test fails.
PATIENCE = 120


def command(*arguments):
    program = Path(sys.executable).with_name("tracegate")
    return subprocess.run(
        [program, *arguments], capture_output=True, text=True, check=False, timeout=PATIENCE
    )


def python(program, *arguments, given=""):
    """What a program prints, in a process of its own."""
    started = [sys.executable, "-c", program, *arguments]
    return subprocess.check_output(started, input=given, text=True, timeout=PATIENCE).strip()


@pytest.fixture
def log(tmp_path):
    pd.DataFrame(COLUMNS).to_csv(tmp_path / "run.csv", index=False)
    return tmp_path / "run.csv"


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_gives_what_the_command_gives_for_its_file(table, log):
    report = tracegate.check(LIMIT, table(COLUMNS), params={"limit": 1.5})
    assert not report and report.verdict == "violated"
    assert report.runs[0]["properties"]["formula"]["robustness"] == {"lower": -0.25, "upper": -0.25}
    ran = command("check", "-f", LIMIT, "--param", "limit=1.5", log, "--format", "json")
    assert (ran.returncode, json.loads(ran.stdout)["digest"]) == (1, report.digest)


def test_a_pandas_index_can_be_the_time():
    frame = pd.DataFrame(COLUMNS)
    frame = frame.set_index(pd.to_datetime(frame.pop("time"), unit="s"))
    assert tracegate.check("G(speed < 2)", frame).runs[0]["duration"] == 4


def test_a_spec_is_a_file_text_or_a_dict(log):
    text = f"[params]\nlimit = 2\n[properties]\nslow = '{LIMIT}'\n"
    log.with_name("spec.toml").write_text(text)
    as_dict = {"params": {"limit": np.float64(2)}, "properties": {"slow": LIMIT}}
    specs = [text, log.with_name("spec.toml"), str(log.with_name("spec.toml")), as_dict]
    reports = [tracegate.check(spec, log) for spec in specs]
    assert all(reports) and len({report.digest for report in reports}) == 1


def test_a_report_shows_its_plots_in_a_notebook():
    report = tracegate.check("G(speed < 1.5)", {"<b>": pa.table(COLUMNS)})
    assert "truth of" in report.to_html() and "<b>:" not in report.to_html()
    assert report._repr_html_().startswith("<iframe sandbox")


def test_eval_gives_a_table(log):
    table = tracegate.eval("F[0,1](speed < 1)", log)
    assert table.select(["time", "value"]).to_pydict() == {
        "time": [0, 1, 1.5, 3],
        "value": [0, -0.75, 0.5, 0.75],
    }
    assert tracegate.eval("F[0,1](speed < 1)", log, "rosi")["upper"][-1].as_py() == math.inf


MEASURES = {
    "regions": {"yard": {"polygon": [[0, -1], [2, -1], [2, 1], [0, 1]]}},
    "signals": {"metres": "integral(past(speed))"},
    "properties": {"brief": "G(duration(speed > 1.5) < 1s)", "near": "G(inside(yard, speed, 0))"},
    "metrics": {
        "way": "metres",
        "top": "max(past(speed))",
        "huge": "speed / 0",
        "none": "latch(speed, speed > 9)",
    },
}


def test_measures_and_metrics(log):
    report = tracegate.check(MEASURES, log)
    assert report.runs[0]["properties"]["brief"]["violations"][0]["start"] == 2
    assert report.runs[0]["properties"]["near"]["robustness"]["lower"] == 0.25
    assert report.metrics == [report.runs[0]["metrics"]]
    assert report.metrics == [{"way": 4.375, "top": 1.75, "huge": math.inf, "none": None}]


def test_a_reports_table_is_what_the_command_writes(log):
    spec, out = log.with_name("spec.json"), log.with_name("out.parquet")
    spec.write_text(json.dumps(MEASURES))
    table = tracegate.check(spec, log).table
    assert table.select(["name", "verdict", "way"]).to_pydict() == {
        "name": ["brief", "near"],
        "verdict": ["violated", "satisfied"],
        "way": [4.375, 4.375],
    }
    assert command("check", "-s", spec, log, "--out", out).returncode == 1
    assert pl.read_parquet(out).equals(pl.DataFrame(table))


def test_only_picks_checks_and_keep_carries_a_column(log):
    for only, names in [("near", ["near"]), (["near", "brief"], ["brief", "near"])]:
        assert list(tracegate.check(MEASURES, log, only=only).runs[0]["properties"]) == names
    for only in ["far", []]:
        with pytest.raises(tracegate.Error):
            tracegate.check(MEASURES, log, only=only)
    report = tracegate.check("G(speed < 2)", pa.table({**COLUMNS, "build": ["b7"] * 4}), keep=["build"])
    assert report.table["build"].to_pylist() == ["b7"]


def test_eval_follows_a_signal_of_one_key(log):
    assert tracegate.eval(MEASURES, log, signal="metres")["value"].to_pylist() == [0, 1, 3.625, 4.375]
    fleet = pa.table({"time": [0, 0, 1, 1], "robot": [0, 7, 0, 7], "speed": [1, 2, 3, 4]})
    for key, speeds in [(0, [1, 3]), ("7", [2, 4])]:
        assert tracegate.eval(trace=fleet, signal="speed", by="robot", key=key)["value"].to_pylist() == speeds
    with pytest.raises(TypeError, match="only eval"):
        tracegate.check("G(speed < 4)", fleet, by="robot", key="0")


def test_sweep_and_mine(log):
    rows = tracegate.sweep(LIMIT, log, {"limit": "1.5:2:0.25"}).table
    assert rows["verdict"].to_pylist() == ["violated", "satisfied", "satisfied"]
    assert tracegate.sweep(LIMIT, log, {"limit": np.array([1.5, 1.75, 2])}).table == rows
    assert tracegate.sweep(LIMIT, log, params_from=pa.table({"limit": [1.5, 1.75, 2]})).table == rows
    found = tracegate.mine(LIMIT, log, "limit", 0, 10)
    assert (found["value"], found["time"]) == (1.75, 1)


@pytest.mark.parametrize("formula", ["G(sped < 2)", "G[2,1](speed < 2)", "G(speed <"])
def test_errors_have_the_words_of_the_command(formula, log):
    with pytest.raises(tracegate.Error) as raised:
        tracegate.check(formula, log)
    assert command("check", "-f", formula, log).stderr.strip() == f"error: {raised.value}".strip()


def test_options_are_checked(log):
    assert tracegate.check("G(speed < 2)", log, stale_after=timedelta(seconds=1)).verdict == "inconclusive"
    with pytest.raises(tracegate.Error, match="at-end"):
        tracegate.check("G(speed < 2)", log, at_ends="hold")


def test_watch_iterates_over_events():
    program = "import sys, tracegate; print([event['event'] for event in tracegate.watch(sys.argv[1])])"
    message = json.dumps({"topic": "robot_1.pose", "payload": {"speed": 2}})
    assert python(program, EXAMPLES / "live.toml", given=message) == "['ready', 'violation', 'result']"


# This sweep would far outlast PATIENCE, in flat memory: its windows are short, and its tables are all one.
INTERRUPTED_SWEEP = """
import signal, threading, time
import numpy as np, pyarrow as pa, tracegate

# A job that was started in the background inherits an ignored SIGINT, and Python then sets no handler.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])

def interrupt(when):
    # This thread can only run if the call has released the GIL.
    while time.process_time() < when:
        time.sleep(0.05)
    signal.raise_signal(signal.SIGINT)

rows = 1_000_000
table = pa.table({"time": np.arange(rows) / 10, "x": np.random.default_rng(1).normal(size=rows)})
threading.Thread(target=interrupt, args=[time.process_time() + 2], daemon=True).start()
try:
    tracegate.sweep("G((x < 3) U[0,$w] (x < 0))", [table] * 1000, {"w": "0.1:20:0.1"}, workers=2)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_ctrl_c_stops_a_long_call():
    assert python(INTERRUPTED_SWEEP) == "interrupted"
