"""Keywords that say how traces are read."""

from pathlib import Path

import pyarrow
import pytest
import tracegate


def test_tables_join_in_order_of_time() -> None:
    parts = [pyarrow.table({"time": [2, 3], "x": [9, 9]}), pyarrow.table({"time": [0, 1], "x": [0, 1]})]
    assert tracegate.check("G(rate(x) < 2)", parts).verdict == "satisfied"
    assert tracegate.check("G(rate(x) < 2)", parts, join=True).verdict == "violated"
    assert tracegate.eval("x > 0", parts, join=True)["value"].to_pylist() == [0, 1, 9, 9]


@pytest.mark.filterwarnings("ignore")
def test_a_replaced_sample_is_a_doubt_until_ties_are_settled() -> None:
    log = pyarrow.table({"time": [0, 1, 1, 2], "x": [1, 9, 1, 1]})
    [doubt] = tracegate.check("G(x < 5)", log).doubts
    assert doubt.startswith("table: formula: ")
    assert tracegate.check("G(x < 5)", log, ties="last").verdict == "satisfied"
    assert tracegate.check("G(x < 5)", log, ties="each").verdict == "violated"


def test_each_missing_word_is_unknown(tmp_path: Path) -> None:
    (tmp_path / "run.csv").write_text("time,x\n0,1\n1,lost\n2,gone\n3,1\n")
    with pytest.warns(UserWarning, match="unknown"):
        assert tracegate.check("G(x < 5)", tmp_path, missing=["lost", "gone"]).verdict == "inconclusive"


def test_a_star_makes_a_trace_of_each_run(tmp_path: Path) -> None:
    for run in "ab":
        (tmp_path / f"{run}_pos.csv").write_text("time,z\n0,1\n")
    report = tracegate.check("G(pos.z < 5)", merge={"pos": tmp_path / "*_pos.csv"})
    assert [run["trace"] for run in report.runs] == ["a", "b"]
