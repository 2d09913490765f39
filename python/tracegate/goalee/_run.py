"""One run of a scenario, live or on a trace."""

import json
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from .. import _native
from .._arguments import Duration, Path, Trace, job, text
from .._results import Report, Watch
from ._conditions import Judge
from ._spec import Builder
from .goal import GoalState
from .logging import Named


@contextmanager
def _stopping(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C calls `stop`, and the next raises as usual. A program's own handler is left alone."""
    numbers = [signal.SIGINT, signal.SIGTERM] if threading.current_thread() is threading.main_thread() else []
    numbers = [number for number in numbers if signal.getsignal(number) is signal.default_int_handler]
    first: float | None = None

    def handle(*_: object) -> None:
        nonlocal first
        if first is None:
            first = time.monotonic()
            stop()
        # One key can give two signals, from the terminal and from a wrapper that passes it on.
        elif time.monotonic() - first >= 1:
            raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)


def _moves(result: dict[str, Any]) -> Iterator[tuple[str, str, float, str]]:
    """Each start and end in a goal's result, as a name, a state, a time and a reason. Causes come first."""
    if result["start"] is not None:
        yield result["name"], "running", result["start"], ""
        for child in result["children"]:
            yield from _moves(child)
        yield result["name"], result["state"], result["end"], result["reason"]


class Run:
    def __init__(
        self, owner: Named, parts: Builder, spec: Mapping[str, Any], reading: Mapping[str, Any]
    ) -> None:
        self._owner, self._parts, self._reading = owner, parts, reading
        self._spec = _native.Spec.from_json(json.dumps(spec))
        self._judge = Judge(parts.entities, list(parts.conditions.values()))
        self._said: set[str] = set()
        self._watch: Watch | None = None
        self._is_stopped = self.is_interrupted = False

    def stop(self) -> None:
        """Ends a live run, from any thread."""
        self._is_stopped = True
        if self._watch:
            self._watch.stop()

    def _interrupt(self) -> None:
        self.is_interrupted = True
        self.stop()

    def judge(
        self, trace: Trace | None, record: Path | None, html: Path | None, duration: Duration | None
    ) -> Report:
        entities = self._parts.entities
        if shared := [entity.name for entity in entities if entity._is_in_use]:
            raise _native.Error(
                f"`{shared[0]}` is in a scenario that is running; give each an Entity of its own"
            )
        name = None
        with ExitStack() as cleanup:
            for entity in entities:
                cleanup.enter_context(entity._in_use())
            if html is not None:
                _check_page(html, trace)
                if trace is None and record is None:
                    record = cleanup.enter_context(tempfile.TemporaryDirectory())
                    name = "live"
            native = self._live(record, duration, name) if trace is None else self._stored(trace)
            report = Report(native)
            self._conclude(report)
            if html is not None:
                write(html, report.to_html())
        return report

    def _job(self, traces: Any, is_read_again: bool) -> tuple[_native.Job, _native.Conditions]:
        signals = [(name, condition.heard) for name, condition in self._parts.conditions.items()]
        conditions = _native.Conditions(
            self._judge, list(self._parts.entities.values()), signals, is_read_again
        )
        return job(self._spec.with_conditions(conditions), traces, self._reading), conditions

    def _stored(self, trace: Trace) -> _native.Report:
        work, conditions = self._job(trace, is_read_again=True)
        if len(work) != 1:
            raise _native.Error(
                f"a scenario judges one trace, and this is {len(work)}; name one file or recording"
            )
        # The engine looks for Ctrl-C between batches, and a slow condition makes one batch take long.
        with ThreadPoolExecutor(1) as pool:
            try:
                report = pool.submit(work.check, conditions).result()
            except BaseException as exception:
                self._judge.is_over = True
                conditions.abandon(exception)
                raise
        conditions.check()
        return report

    def _live(self, record: Path | None, duration: Duration | None, name: str | None) -> _native.Report:
        work, conditions = self._job((), is_read_again=record is not None)
        self._judge.on_failure = self.stop
        with _stopping(self._interrupt):
            native = work.watch(record, None if duration is None else text(duration), False)
            with Watch(native) as self._watch:
                try:
                    if self._is_stopped:
                        self._watch.stop()
                    for event in self._watch:
                        self._hear(event)
                finally:
                    # After an exception, the messages that still wait are not worth a slow condition's time.
                    self._judge.is_over = True
        conditions.check()
        report = native.take_report(name)
        assert report, "a run ends with its result, or raises"
        return report

    def _hear(self, event: dict[str, Any]) -> None:
        owner = self._owner
        match event["event"]:
            case "ready":
                for goal in self._parts.goals.values():
                    goal._origin = time.time()
                for entity in self._parts.entities:
                    owner.log_info(f"Started Entity <{entity.name}> listening on topic <{entity.topic}>")
            case "goal":
                self._move(event["name"], event["state"], event["time"], event["reason"])
            case "scenario":
                self._judge.is_over = True
                self.stop()
            case "violation":
                owner.log_error(f"Property <{event['name']}> is violated at {event['time']:.3f} s")
            case "withdrawn":
                owner.log_warning(f"What was announced of <{event['name']}> is withdrawn: {event['reason']}")
            case "outage":
                owner.log_warning(f"Messages from <{event['broker']}> are being missed: {event['cause']}")
            case "restored":
                owner.log_info(f"Broker <{event['broker']}> is back")
            case "warning":
                self._said.add(event["message"])
                owner.log_warning(event["message"])
            case "result":
                owner.log_info(f"Messages: {event['messages']}, of which dropped: {event['dropped']}")

    def _move(self, name: str, state: str, at: float, reason: str) -> None:
        self._parts.goals[name]._move(GoalState[state.upper()], at, reason)

    def _conclude(self, report: Report) -> None:
        if report.errors:
            raise _native.Error("\n".join(report.errors))
        if len(report.runs) != 1:
            raise _native.Error(f"a scenario judges one trace, and this holds {len(report.runs)}")
        (run,) = report.runs
        for goal in self._parts.goals.values():
            goal._origin = run["start_ns"] / 1e9
        for scenario in () if self._watch else run["scenarios"].values():
            moves = [move for result in scenario["goals"].values() for move in _moves(result)]
            for move in sorted(moves, key=lambda move: move[2]):
                self._move(*move)
        for warning in [*report.to_dict()["warnings"], *run["warnings"]]:
            if warning not in self._said:
                self._owner.log_warning(warning)


def _check_page(path: Path, trace: Trace | None) -> None:
    """Finds out before the run, and not after it, that the page has nowhere to go."""
    if os.path.isdir(path) or not os.access(os.path.dirname(path) or ".", os.W_OK):
        raise _native.Error(f"cannot write {path}; name a file in a directory that exists")
    if isinstance(trace, str | os.PathLike) and os.path.realpath(path) == os.path.realpath(trace):
        raise _native.Error(f"the page would replace the trace {path}; give it another name")


def write(path: Path, content: str) -> None:
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(content)
    except OSError as error:
        raise _native.Error(f"cannot write {path}: {error.strerror}") from None
