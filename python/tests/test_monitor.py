"""mstlo's interface."""

import pytest
import tracegate as mstlo
from tracegate import Formula, Monitor, Variables, parse_formula


def test_built_and_parsed_formulas_are_equal():
    built = Formula.implies(
        Formula.gt("x", 1), Formula.eventually(0, 2, Formula.not_(Formula.lt_var("y", "c")))
    )
    assert str(built) == str(parse_formula(str(built))) == str(parse_formula("x > 1 -> F[0,2](!(y < $c))"))


def test_there_is_a_verdict_at_each_sample():
    monitor = Monitor(parse_formula("G[0,1](x > 0)"))
    outputs = [monitor.update("x", 2.0, time) for time in (0, 1, 2, 3)]
    assert [output.verdicts() for output in outputs] == [[], [(0, 2)], [(1, 2)], [(2, 2)]]
    assert outputs[1].to_dict()["evaluations"][0]["outputs"] == [{"timestamp": 0, "value": 2}]
    monitor.reset()
    batch = monitor.update_batch({"x": [(2.0, time) for time in (0, 1, 2, 3)]})
    assert batch.verdicts() == [(0, 2), (1, 2), (2, 2)]


@pytest.mark.parametrize("every", [1, 2, 3, 7])
def test_an_output_that_is_kept_never_changes(every):
    monitor, kept = Monitor(parse_formula("x > 0")), {}
    for time in range(30):
        output = monitor.update("x", time + 1, time)
        assert output.verdicts() == [(time, time + 1)]
        if time % every == 0:
            kept[time] = output
    for time, output in kept.items():
        assert (output.input_timestamp, output.verdicts()) == (time, [(time, time + 1)])


def test_rosi_narrows():
    monitor = Monitor(parse_formula("G[0,1](x > 0)"), semantics="Rosi")
    assert monitor.update("x", 2.0, 0).verdicts() == [(0, (-float("inf"), 2))]
    assert monitor.update("x", 1.0, 1).verdicts()[0] == (0, (1, 1))


def test_several_signals_are_read_from_zero():
    monitor = Monitor(parse_formula("x > -5 && y > -5"), init_signals={"x": -1.0})
    assert monitor.update_batch({"x": [(3.0, 1)], "y": [(4.0, 1)]}).verdicts() == [(0, 4), (1, 8)]
    monitor.reset()
    assert monitor.update_batch({"x": [(3.0, 0)], "y": [(4.0, 0)]}).verdicts() == [(0, 8)]
    alone = Monitor(parse_formula("x > -5"), init_signals={"x": -1.0})
    assert alone.update("x", 3.0, 1).verdicts() == [(1, 8)]


def test_variables_apply_to_later_samples():
    variables = Variables()
    variables.set("c", 1)
    monitor = Monitor(parse_formula("x > $c"), variables=variables)
    assert monitor.update("x", 3, 0).verdicts() == [(0, 2)]
    monitor.get_variables().set("c", 5)
    assert monitor.update("x", 3, 1).verdicts() == [(1, -2)]


def test_defaults_and_getters():
    monitor = Monitor(parse_formula("G[0,2] F[0,1](x > y)"))
    words = [monitor.get_semantics(), monitor.get_algorithm(), monitor.get_signal_interpolation()]
    assert words == ["DelayedQuantitative", "Incremental", "ZeroOrderHold"]
    assert (monitor.get_signal_identifiers(), monitor.get_temporal_depth()) == ({"x", "y"}, 3)


@pytest.mark.parametrize(
    ("old", "new", "used"),
    [
        ("None", None, "ZeroOrderHold"),
        ("Linear", None, "Linear"),
        ("Linear", "ZeroOrderHold", "ZeroOrderHold"),
    ],
)
def test_synchronization_is_deprecated(old, new, used):
    with pytest.deprecated_call():
        monitor = Monitor(
            parse_formula("x > 0"), "DelayedQualitative", synchronization=old, signal_interpolation=new
        )
    with pytest.deprecated_call():
        assert monitor.get_synchronization_strategy() == used


def test_refusals_are_value_errors():
    with pytest.raises(ValueError, match="linear"):
        Monitor(parse_formula("x > 0"), signal_interpolation="Linear")
    with pytest.raises(ValueError, match="Rosi"):
        Monitor(parse_formula("x > 0"), semantics="rosi")
    monitor = Monitor(parse_formula("x > 0"))
    monitor.update("x", 1, 5)
    with pytest.raises(mstlo.Error, match="back in time"):
        monitor.update("x", 1, 4)
