"""goalee's classes, on logs."""

import json
import logging
import math
import time
import tomllib
from statistics import mean, stdev

import pyarrow as pa
import pytest
import tracegate
from tracegate.goalee import (
    DeadlineGoal,
    Entity,
    LatencyGoal,
    MQTTBroker,
    OrderingGoal,
    RateGoal,
    RedisBroker,
    Scenario,
)
from tracegate.goalee.area_goals import AreaGoalTag, CircularAreaGoal, MovingAreaGoal, RectangleAreaGoal
from tracegate.goalee.complex_goal import ComplexGoal, ComplexGoalAlgorithm
from tracegate.goalee.entity_goals import (
    AttrStreamStrategy,
    EntityAttrStream,
    EntityStateChange,
    EntityStateCondition,
)
from tracegate.goalee.goal import GoalState
from tracegate.goalee.pose_goals import OrientationGoal, PoseGoal, PositionGoal
from tracegate.goalee.repeater import GoalRepeater
from tracegate.goalee.trajectory_goals import WaypointTrajectoryGoal
from tracegate.goalee.types import Orientation, Point

COMPLETED, FAILED, TERMINATED = GoalState.COMPLETED, GoalState.FAILED, GoalState.TERMINATED


def entity(name="a", attributes=("v",), **keys):
    return Entity(name, "sensor", f"lab.{name}", list(attributes), **keys)


def values(*samples, name="a"):
    """A message a second."""
    return [(second, name, {"v": value}) for second, value in enumerate(samples)]


def route(*points, name="robot"):
    def pose(x, y, yaw=0):
        return {"position": {"x": x, "y": y, "z": 0}, "orientation": {"roll": 0, "pitch": 0, "yaw": yaw}}

    return [(second, name, pose(*point)) for second, point in enumerate(points)]


def robot(name="robot"):
    return entity(name, ["position", "orientation"])


def when(condition, *entities, **keys):
    return EntityStateCondition(entities or [entity()], condition=condition, **keys)


def all_of(*goals, algorithm=None, **keys):
    parent = ComplexGoal(algorithm=algorithm, **keys)
    for goal in goals:
        parent.add_goal(goal)
    return parent


def outcome(goal):
    return goal.state, goal.duration


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]


@pytest.fixture
def log(tmp_path):
    def write(messages):
        lines = [{"time": at, "topic": f"lab.{name}", "payload": body} for at, name, body in messages]
        lines.sort(key=lambda line: line["time"])
        (tmp_path / "log.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        return tmp_path / "log.jsonl"

    return write


@pytest.fixture
def judge(log):
    def run(messages, *goals, **keys):
        scenario = Scenario("trial", goals=list(goals), **keys)
        scenario.run_concurrent(trace=log(messages))
        return scenario

    return run


def test_a_condition_is_any_python_as_a_function_or_as_text(judge):
    goals = [
        when(lambda entities: "r1" in entities["a"].attributes["v"]),
        when(' "r1" in entities["a"]["v"] # a comment'),
        when('any(name.endswith("1") and fabs(-1) for name in entities["a"].get_attr("v"))'),
    ]
    scenario = judge(values([], ["r2"], ["r2", "r1"], []), *goals)
    assert [outcome(goal) for goal in goals] == [(COMPLETED, 2)] * 3
    assert (scenario.verdict, scenario.calc_score()) == ("satisfied", 1)


def test_a_condition_is_called_once_for_each_message_in_order_even_if_the_log_is_read_again(log, tmp_path):
    seen, a = [], entity()
    goal = when(lambda entities: seen.append((entities["a"]["v"], entities["a"].get_buffer("v", 2))), a)
    other = EntityStateChange(entity("b"))
    scenario = Scenario(goals=[goal, GoalRepeater(goal, 2), other])
    scenario.run_concurrent(trace=log(values(1, 2, 3) + values(7, name="b")), html=tmp_path / "page.html")
    assert seen == [(1, [1]), (2, [1, 2]), (3, [2, 3])]
    assert goal.name in (tmp_path / "page.html").read_text()
    assert (a["v"], other.entity["v"]) == (3, 7)


def test_no_spike_is_missed_and_a_hold_is_exact(judge):
    messages = [(at, "a", {"v": v}) for at, v in [(0, 0), (1, 9), (1.001, 0), (2, 9), (2.75, 0), (5, 0)]]
    goals = [when(lambda e: e["a"]["v"] > 5, for_duration=hold) for hold in (None, 0.7, 0.75)]
    judge(messages, *goals)
    assert [outcome(goal) for goal in goals] == [(COMPLETED, 1), (COMPLETED, 2.7), (FAILED, 5)]


def test_a_buffer_has_what_has_come_with_or_without_a_size_of_its_own(judge, caplog):
    sized = entity()
    sized.init_attr_buffer("v", 2)
    goals = [
        when(lambda e: mean(e["a"].get_buffer("v", 3)) > 2),
        when(lambda e: mean(e["a"].get_buffer("v")) > 2, sized),
        when(lambda e: stdev(e["a"].get_buffer("v", 3)) > 0),
    ]
    judge(values(1, 2, 3, 4), *goals)
    assert [goal.duration for goal in goals] == [3, 2, 1]
    assert warnings(caplog) == []


def test_an_attribute_with_no_value_is_unknown_in_silence(judge, caplog):
    both = [entity(), entity("b")]
    goals = [
        when(lambda e: e["b"]["v"] != 5, *both),
        when(lambda e: e["b"]["v"] > 5, *both),
        when(lambda e: e["b"]["v"] == 1 or e["a"]["v"] == 1, *both),
    ]
    judge([*values(0, 1, 1), (3, "b", {"v": 6})], *goals)
    assert [goal.duration for goal in goals] == [3, 3, 1]
    assert warnings(caplog) == []


def test_an_exception_is_unknown_and_is_told_once_with_its_traceback(judge, caplog):
    a = entity()
    scenario = judge(
        values(1, 0, 0, 2),
        when(lambda e: e["a"]["v"] == 2, a),
        anti_goals=[when(lambda e: 1 / e["a"]["v"] > 9, a)],
    )
    (warning,) = warnings(caplog)
    assert "Traceback" in warning and "ZeroDivisionError" in warning
    assert (scenario.calc_score(), scenario.verdict) == (1, "inconclusive")


def test_an_entity_that_a_condition_has_in_a_variable_calls_it_too(judge):
    b = entity("b")
    scenario = judge(
        [(0, "a", {"v": 0}), (5, "a", {"v": 1}), *values(0, 9, 0, name="b")],
        when(lambda e: e["a"]["v"]),
        fatal_goals=[when(lambda _: b["v"] > 5)],
    )
    assert scenario.verdict == "violated"


def test_what_is_no_exception_ends_the_run(judge):
    def leave(entities):
        raise SystemExit(7)

    with pytest.raises(SystemExit):
        judge(values(1), when(leave))


def test_a_fatal_goal_that_hears_nothing_leaves_no_pass(judge):
    fatal = when(lambda e: e["b"]["v"] == 1, entity(), entity("b"))
    assert judge(values(0, 1), when(lambda e: e["a"]["v"]), fatal_goals=[fatal]).verdict == "inconclusive"


def test_a_message_that_strict_mode_drops_makes_a_buffer_unknown_until_it_has_refilled(judge):
    goal = when(lambda e: sum(e["a"].get_buffer("v", 2)) == 2, entity(strict_mode=True))
    judge([(0, "a", {"v": 1}), (1, "a", {"v": 9, "w": 0}), (2, "a", {"v": 1}), (3, "a", {"v": 1})], goal)
    assert outcome(goal) == (COMPLETED, 3)


def test_a_table_serves_as_a_log():
    goal = when(lambda e: e["a"]["v"]["x"] > 1)
    Scenario(goals=[goal]).run_seq(trace=pa.table({"t": [0, 500], "a.v.x": [0, 2]}), time="t", time_unit="ms")
    assert outcome(goal) == (COMPLETED, 0.5)


def test_goals_on_places(judge):
    one, other = robot(), robot("other")
    expected = {
        RectangleAreaGoal([one], Point(1, -1), 2, 2): (COMPLETED, 1),
        RectangleAreaGoal([one], Point(1, -1), 2, 2, AreaGoalTag.EXIT): (COMPLETED, 2),
        CircularAreaGoal([one], Point(4, 4), 0.5, for_duration=1): (COMPLETED, 4),
        CircularAreaGoal([one], Point(9, 9), 1, AreaGoalTag.AVOID): (COMPLETED, 4),
        CircularAreaGoal([one], Point(), 3, AreaGoalTag.STAY): (FAILED, 2),
        MovingAreaGoal(other, [one, other], 1, AreaGoalTag.AVOID): (FAILED, 2),
        PositionGoal(one, Point(4, 0), 0.1): (COMPLETED, 2),
        PositionGoal(one, Point(None, 4, None), max_duration=2): (FAILED, 2),
        OrientationGoal(one, Orientation(z=1 + 2 * math.pi), 0.1): (COMPLETED, 4),
        PoseGoal(one, Point(4, 4), Orientation(), 0.1, 0.1): (COMPLETED, 3),
        WaypointTrajectoryGoal(one, [Point(2, 0), Point(4, 4)]): (COMPLETED, 3),
        WaypointTrajectoryGoal(one, [Point(4, 4), Point(2, 0)]): (FAILED, 4),
    }
    judge(route((0, 0), (2, 0), (4, 0), (4, 4), (4, 4, 1)) + route((5, 0), name="other"), *expected)
    assert {goal: outcome(goal) for goal in expected} == expected


@pytest.mark.parametrize(
    "kind", [int, str, lambda n: f"${n}", lambda n: [n], lambda n: n if n % 2 else str(n)]
)
def test_a_stream_counts_values_of_any_type(judge, kind):
    a, strategy = entity(), AttrStreamStrategy

    def stream(listed, *rest, **keys):
        return EntityAttrStream(a, "v", list(map(kind, listed)), *rest, **keys)

    expected = {
        stream([3, 1], strategy.ALL): (COMPLETED, 2),
        stream([3, 1], strategy.ALL_ORDERED): (COMPLETED, 3),
        stream([1, 3, 1], strategy.ALL_ORDERED): (COMPLETED, 3),
        stream([3, 3], strategy.ALL): (COMPLETED, 2),
        stream([2], strategy.NONE): (FAILED, 1),
        stream([2, 3], strategy.JUST_ONE): (FAILED, 2),
        stream([2, 3], strategy.EXACTLY_X): (COMPLETED, 2),
        stream([2, 7], strategy.EXACTLY_X, x=1): (COMPLETED, 3),
    }
    judge(values(*map(kind, [1, 2, 3, 1])), *expected)
    assert list(map(outcome, expected)) == list(expected.values())


def test_goals_of_goals(judge):
    def reaches(level):
        return when(lambda e: e["a"]["v"] >= level)

    algorithm, early, never = ComplexGoalAlgorithm, reaches(1), reaches(9)
    expected = {
        all_of(reaches(1), reaches(2)): (COMPLETED, 2),
        all_of(never, early, algorithm=algorithm.AT_LEAST_ONE_ACCOMPLISHED): (COMPLETED, 1),
        all_of(reaches(3), algorithm=algorithm.NONE_ACCOMPLISHED, max_duration=2): (COMPLETED, 2),
        all_of(reaches(1), reaches(9), algorithm=algorithm.EXACTLY_X_ACCOMPLISHED, accomplished=1): (
            COMPLETED,
            3,
        ),
        GoalRepeater(EntityStateChange(entity()), 3): (COMPLETED, 3),
    }
    judge(values(0, 1, 2, 3), *expected)
    assert list(map(outcome, expected)) == list(expected.values())
    assert (outcome(early), outcome(never)) == ((COMPLETED, 1), (TERMINATED, 1))


def test_goals_on_timing(judge):
    a, noon = entity(), int(time.time()) // 86400 * 86400 + 12 * 3600 - time.localtime().tm_gmtoff
    sides = {"trigger_condition": lambda e: e["a"]["v"] == 1, "response_condition": "entities['a']['v'] == 3"}
    expected = {
        RateGoal(a, interval=1, tolerance=0.1, window=3): (COMPLETED, 2),
        LatencyGoal([a], [a], max_latency=2, **sides): (COMPLETED, 3),
        LatencyGoal([a], [a], max_latency=1, **sides): (FAILED, 2),
        DeadlineGoal([a], condition=lambda e: e["a"]["v"] == 3, deadline_time="12:0:2"): (FAILED, 2),
        DeadlineGoal([a], condition=lambda e: True, deadline_time="13", after_time="12:00:01"): (
            COMPLETED,
            1,
        ),
        DeadlineGoal([a], condition=lambda e: e["a"]["v"] == 2): (COMPLETED, 2),
    }
    judge([(noon + at, *rest) for at, *rest in values(0, 1, 2, 3)], *expected)
    assert list(map(outcome, expected)) == list(expected.values())


def test_a_sequence_with_weights_and_an_anti_goal(log):
    a = entity()
    scenario = Scenario("trial", anti_goals=[when("entities['a']['v'] == 2", a)], antigoal_weights=[0.125])
    first, second = (when(f"entities['a']['v'] == {n}", a, name="same", max_duration=2) for n in (9, 3))
    scenario.add_goal(first, 0.25)
    scenario.add_goal(second, 0.75)
    assert (scenario.calc_score(), first.state, scenario.verdict) == (0, GoalState.IDLE, "inconclusive")
    scenario.run_seq(trace=log(values(0, 1, 2, 3)))
    assert scenario.make_result_list() == [("same", False), ("same", True)]
    assert (outcome(first), outcome(second), second.status) == ((FAILED, 2), (COMPLETED, 1), True)
    assert scenario.calc_score() == scenario.report.runs[0]["scenarios"]["trial"]["score"] == 0.625
    assert scenario.verdict == "violated"


def test_a_property_is_judged_beside_the_goals(log):
    scenario = Scenario(goals=[when(lambda e: e["a"]["v"])], properties={"low": "G(a.v < 5)"})
    scenario.run_seq(trace=log(values(0, 1)))
    assert scenario.verdict == "satisfied"
    scenario.add_property("quiet", "G(b.v < 5)", [entity("b")])
    scenario.run_seq(trace=log(values(0, 1) + values(0, 7, name="b")))
    assert (scenario.calc_score(), scenario.verdict) == (1, "violated")


def test_weights_that_do_not_fit_become_equal(judge, caplog):
    scenario = judge(values(1), when(lambda e: True), when(lambda e: False), goal_weights=[1])
    assert scenario.calc_score() == 0.5 and "equal weights" in warnings(caplog)[0]


@pytest.mark.parametrize(("x", "score"), [(2, 0), (8, 1)])
def test_an_anti_goal_to_avoid_costs_when_it_is_entered(judge, caplog, x, score):
    one = robot()
    zone = CircularAreaGoal([one], Point(x, 0), 1, AreaGoalTag.AVOID)
    scenario = judge(route((0, 0), (2, 0), (4, 0)), PositionGoal(one, Point(4, 0)), anti_goals=[zone])
    assert scenario.calc_score() == score and "read as ENTER" in warnings(caplog)[0]


def test_an_area_leaves_out_an_entity_with_no_position(judge, caplog):
    zone = CircularAreaGoal([robot(), entity()], Point(8, 8), 1, AreaGoalTag.AVOID)
    assert judge(route((0, 0), (1, 1)), zone).verdict == "satisfied"
    assert "`a` has no attribute `position`" in warnings(caplog)[0]
    assert (
        judge(values(0, 1), CircularAreaGoal([entity()], Point(), 1, AreaGoalTag.AVOID)).verdict
        == "inconclusive"
    )


def test_a_broker_ignores_a_key_that_goalee_ignores(caplog):
    assert RedisBroker(port="7000", ssl=False) == RedisBroker(port=7000) != MQTTBroker(port=7000)
    assert "no `ssl`" in warnings(caplog)[0]


def test_a_scenario_with_no_goals_does_not_pass(judge):
    scenario = judge(values(1), goal_weights=[1.0])
    assert (scenario.calc_score(), scenario.verdict) == (0, "inconclusive")


class Polled(EntityStateChange):
    def tick(self):
        pass


def zone(tag):
    return CircularAreaGoal([robot()], Point(), 1, tag)


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"goals": [OrderingGoal(["a"])]}, "ALL_ACCOMPLISHED_ORDERED"),
        ({"goals": [Polled(entity())]}, "nothing is polled"),
        ({"goals": [zone(AreaGoalTag.CROSS)]}, "use ENTER, or EXIT"),
        ({"fatal_goals": [zone(AreaGoalTag.STAY)]}, "use EXIT"),
        ({"anti_goals": [all_of(zone(AreaGoalTag.AVOID))]}, "use ENTER"),
        ({"goals": [when(None)]}, "needs a condition"),
        ({"goals": [when("v >")]}, "no Python expression"),
        ({"goals": [EntityStateCondition([], condition=bool)]}, "has no entity"),
        ({"goals": [when(bool, entity("{id}"))]}, "placeholder"),
        (
            {"goals": [EntityAttrStream(entity(), "w", [1], AttrStreamStrategy.ALL)]},
            "add that to the attributes",
        ),
        ({"goals": [when(bool, max_duration=-1)]}, "max_duration"),
    ],
)
def test_what_has_no_meaning_is_refused_with_advice(log, keys, advice):
    with pytest.raises(tracegate.Error, match=advice):
        Scenario(**keys).run_seq(trace=log(values(1)))


def test_a_scenario_as_a_spec_gives_the_same_digest(log, tmp_path):
    broker = MQTTBroker(username="me", password="hunter2")
    a, one = entity(source=RedisBroker()), robot()
    goals = [
        when('mean(entities["a"].get_buffer("v", 2)) > 1', a, name='it\'s "high"', for_duration=1),
        GoalRepeater(all_of(PositionGoal(one, Point(2, 0), 0.1), EntityStateChange(a)), 1),
    ]
    scenario = Scenario("a trial", broker, goals=goals, properties={"low": "G(a.v < 9)"})
    scenario.init_rtmonitor("monitor.event", "monitor.log")
    trace = log(values(0, 1, 2, 3) + route((0, 0), (1, 0), (1, 0), (2, 0), (2, 0)) + [(4, "a", {"v": 4})])
    scenario.run_seq(trace=trace)
    text = scenario.to_spec(tmp_path / "spec.toml")
    assert scenario.report and tracegate.check(tmp_path / "spec.toml", trace).digest == scenario.report.digest
    assert tomllib.loads(text)["brokers"]["mqtt"]["url"] == "mqtt://me:${MQTT_PASSWORD}@localhost:1883"
    assert "hunter2" not in text + repr(broker)


@pytest.mark.parametrize(
    "condition",
    [
        lambda entities: True,
        '"r1" in entities["a"]["v"]',
        'entities["a"]["v"] ^ 2 > 1',
        'entities["a"]["v"] != None',
        'entities["b"]["v"] > 1',
        'max(entities["a"].get_buffer("v", 11)) > 1',
        "a.v > 1",
    ],
)
def test_a_condition_that_a_spec_would_not_read_as_python_does_is_not_written(condition):
    with pytest.raises(tracegate.Error, match="`mine` has a condition that needs Python"):
        Scenario(goals=[when(condition, entity(init_buffers=True), name="mine")]).to_spec()
