"""Runs goals, and scores them."""

import itertools
import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, Unpack

from .. import _native
from .._arguments import Path, plain
from .._results import Report
from . import _request, _toml
from ._request import RunOptions
from ._run import Run, write
from ._spec import Builder, Purpose
from .brokers import Broker
from .entity import Entity
from .goal import Goal
from .logging import Named, check_level
from .rtmonitor import RTMonitor

Order: TypeAlias = Literal["sequential", "concurrent"]
# A formula, or a table with `formula` and its settings.
Property: TypeAlias = str | _native.Formula | Mapping[str, Any]

_RULE = "=" * 80
_numbers = itertools.count(1)


def _given(value: Any) -> Any:
    """Without the keys whose value is `None`."""
    if isinstance(value, dict):
        return {key: _given(part) for key, part in value.items() if part is not None}
    return value


class Scenario(Named):
    """Goals with weights, anti-goals that cost, fatal goals that end it, and properties that must hold.

    Nothing is polled, so `goal_tick_freq_hz` has no effect.
    """

    def __init__(
        self,
        name: str = "",
        broker: Broker | None = None,
        goal_weights: list[float] | None = None,
        antigoal_weights: list[float] | None = None,
        goals: list[Goal] | None = None,
        anti_goals: list[Goal] | None = None,
        fatal_goals: list[Goal] | None = None,
        goal_tick_freq_hz: int | None = None,
        *,
        properties: Mapping[str, Property] | None = None,
        pass_score: float | None = None,
    ) -> None:
        self._name, self._broker = name or f"Scenario_{next(_numbers)}", broker
        # The caller's own lists, which it may still add to.
        self._goals, self._anti_goals, self._fatal_goals = (
            [] if given is None else given for given in (goals, anti_goals, fatal_goals)
        )
        self._goal_weights, self._antigoal_weights = goal_weights, antigoal_weights
        self._properties, self._pass_score = dict(properties or {}), pass_score
        self._property_entities: list[Entity] = []
        self._rtmonitor: RTMonitor | None = None
        self._order: Order = "concurrent"
        self._run: Run | None = None
        self._report: Report | None = None

    @property
    def report(self) -> Report | None:
        """That of the latest run, as `tracegate.check` gives it."""
        return self._report

    @property
    def verdict(self) -> Literal["satisfied", "inconclusive", "violated"]:
        """That of the latest run, over the goals and the properties. Before any, it is inconclusive."""
        return "inconclusive" if self._report is None else self._report.verdict

    def add_goal(self, goal: Goal, weight: float | None = None) -> None:
        if weight is not None:
            self._goal_weights = [*_weights(self._goal_weights, self._goals), weight]
        self._goals.append(goal)

    def add_property(self, name: str, formula: Property, entities: Iterable[Entity] = ()) -> None:
        """Require an STL formula on `entity.attribute`. List the `entities` in it that no goal has."""
        self._properties[name] = formula
        self._property_entities.extend(entities)

    def init_rtmonitor(self, etopic: str, ltopic: str) -> None:
        """Have a live run publish its events and its log on the scenario's broker."""
        if self._broker is None:
            self.log_warning("The scenario has no broker, so no events or logs will be published")
        else:
            self._rtmonitor = RTMonitor(self._broker, etopic, ltopic)

    def run_seq(self, **options: Unpack[RunOptions]) -> None:
        """Run the goals one after another, live or on a `trace`, and return when they have ended."""
        self._judge("sequential", dict(options))

    def run_concurrent(self, **options: Unpack[RunOptions]) -> None:
        """The same, with all the goals starting together."""
        self._judge("concurrent", dict(options))

    def terminate_all_goals(self) -> None:
        """End a live run, from another thread or from a goal's `on_exit`, as Ctrl-C would."""
        if self._run:
            self._run.stop()

    def make_result_list(self) -> list[tuple[str, bool]]:
        """Each goal's name, and whether it has completed."""
        return list(
            zip((goal.name for goal in self._goals), self._statuses("goal", self._goals), strict=True)
        )

    def calc_score(self) -> float:
        """The weight of the completed goals, less that of the completed anti-goals."""

        def total(role: str, goals: list[Goal], weights: list[float] | None) -> float:
            pairs = zip(_weights(weights, goals), self._statuses(role, goals), strict=True)
            return float(sum(weight for weight, is_completed in pairs if is_completed))

        gain = total("goal", self._goals, self._goal_weights)
        return gain - total("anti", self._anti_goals, self._antigoal_weights)

    def to_spec(self, path: Path | None = None, *, run: Order | None = None) -> str:
        """The scenario as a spec in TOML, which is also written to `path` if that is given.

        Every condition must be a string that a spec can read. `run` is by default that of the latest
        run, or else concurrent. A password is left to an environment variable, such as `MQTT_PASSWORD`.
        """
        text = _toml.dumps(self._build("file", run or self._order)[1])
        _native.Spec.from_toml(text).check()
        if path is not None:
            write(path, text)
        return text

    def print_stats(self) -> None:
        lines = {
            "Broker": self._broker,
            "Goals": [goal.name for goal in self._goals],
            "Anti-Goals": [goal.name for goal in self._anti_goals],
            "Fatal-Goals": [goal.name for goal in self._fatal_goals],
            "Goal Weights": _weights(self._goal_weights, self._goals),
            "Anti-Goal Weights": _weights(self._antigoal_weights, self._anti_goals),
        }
        body = "".join(f"    {title}: {value}\n" for title, value in lines.items())
        self.log_info(f"Scenario '{self._name}' Configuration:\n{_RULE}\n{body}{_RULE}")

    def print_results(self) -> None:
        lines = [f"Scenario '{self._name}' Completed ({self._order.capitalize()} Mode)", _RULE, "Results:"]
        for title, role, goals in [
            ("Goals", "goal", self._goals),
            ("Anti-Goals", "anti", self._anti_goals),
            ("Fatal Goals", "fatal", self._fatal_goals),
        ]:
            marks = zip(goals, self._statuses(role, goals), strict=True)
            lines += [
                f"   {title}:",
                *(f"       - {goal.name}: {'✓' if done else '✗'}" for goal, done in marks),
            ]
        remarks = []
        for run in self._report.runs if self._report is not None else ():
            lines += ["   Properties:"] if run["properties"] else []
            lines += [f"       - {name}: {result['verdict']}" for name, result in run["properties"].items()]
            for result in [*run["scenarios"].values(), *run["properties"].values()]:
                explanation = result.get("explanation") if result["verdict"] != "satisfied" else None
                remarks += [result.get("reason"), explanation and explanation["text"], *result["doubts"]]
        lines += [
            _RULE,
            f"Final Score (goals - antigoals): {self.calc_score():.2f}",
            f"Verdict: {self.verdict}",
        ]
        self.log_info("\n".join([*lines, *dict.fromkeys(filter(None, remarks)), _RULE]))

    def _statuses(self, role: str, goals: list[Goal]) -> list[bool]:
        """The report tells apart the uses of a goal that is listed twice, or has been run again elsewhere."""
        scenarios = self._report.runs[0]["scenarios"].values() if self._report is not None else ()
        results = [it for scenario in scenarios for it in scenario["goals"].values() if it["role"] == role]
        if len(results) == len(goals):
            return [result["state"] == "completed" for result in results]
        return [goal.status for goal in goals]

    def _build(self, purpose: Purpose, order: Order) -> tuple[Builder, dict[str, Any]]:
        parts, scenario = Builder(purpose, self._broker), {"run": order, "pass_score": self._pass_score}
        lists: dict[str, Any] = {"goals": [parts.goal(goal) for goal in self._goals]}
        for key, goals in [("anti_goals", self._anti_goals), ("fatal_goals", self._fatal_goals)]:
            lists[key] = [parts.goal(goal, inverts=True) for goal in goals] or None
        for key, title, weights, goals in [
            ("weights", "goal_weights", self._goal_weights, self._goals),
            ("anti_weights", "antigoal_weights", self._antigoal_weights, self._anti_goals),
        ]:
            if weights is not None and len(weights) == len(goals):
                lists[key] = list(weights) or None
            elif weights is not None and goals:
                self.log_warning(
                    f"{title} has {len(weights)} weights for {len(goals)} goals, so equal weights are used. "
                    "Give one for each"
                )
        for entity in self._property_entities:
            parts.entity(entity)

        monitor = None if purpose == "trace" else self._rtmonitor
        spec = parts.tables(monitor.broker if monitor else None)
        if monitor:
            spec["live"] |= {"events_topic": monitor.etopic, "logs_topic": monitor.ltopic}
        spec["scenarios"] = {self._name: lists | scenario} if parts.goals else {}
        spec["properties"] = self._properties | (_request.launch.properties if _request.launch else {})
        tables = _given({kind: table for kind, table in spec.items() if table})
        return parts, json.loads(json.dumps(tables, default=plain))

    def _judge(self, order: Order, options: dict[str, Any]) -> None:
        if unknown := options.keys() - RunOptions.__optional_keys__:
            raise TypeError(f"a run does not take {', '.join(sorted(unknown))}")
        launch = _request.launch
        number, flags = launch.begin() if launch else (0, {})
        self._order, self._report = order, None
        self._run_with(**(options | flags))
        self.print_results()
        if launch:
            launch.verdicts[number] = self.verdict
            launch.is_interrupted = bool(self._run and self._run.is_interrupted)

    def _run_with(
        self, trace: Any = None, record: Any = None, html: Any = None, duration: Any = None, **reading: Any
    ) -> None:
        check_level()
        if trace is not None and (record is not None or duration is not None):
            raise _native.Error("`record` and `duration` are for a live run, and cannot go with `trace`")
        if trace is None and (unused := reading.keys() - {"ties"}):
            raise _native.Error(f"`{min(unused)}` says how to read a `trace`, and this run is live")
        parts, spec = self._build("live" if trace is None else "trace", self._order)
        self.print_stats()
        for goal in parts.goals.values():
            goal.reset()
        if not self._goals and (parts.goals or "properties" not in spec):
            self.log_warning("The scenario has no goals, so nothing is judged")
            return
        self._run = Run(self, parts, spec, reading)
        self._report = self._run.judge(trace, record, html, duration)


def _weights(given: list[float] | None, goals: list[Goal]) -> list[float]:
    """Equal ones, unless there is one for each goal."""
    return list(given) if given is not None and len(given) == len(goals) else [1 / len(goals) for _ in goals]
