"""What all goals have."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Self

from .entity import Entity
from .logging import Named

if TYPE_CHECKING:
    from ._spec import Builder

# Not random, so that a run and its replay have the same names.
_numbers = itertools.count(1)


class GoalState(IntEnum):
    IDLE = 0
    RUNNING = 1
    COMPLETED = 2
    FAILED = 3
    TERMINATED = 4


class Goal(Named):
    """A description for the engine, and how it stands. Nothing is polled, so `tick_freq` has no effect."""

    def __init__(
        self,
        entities: Iterable[Entity] | None = None,
        event_emitter: Any | None = None,
        name: str | None = None,
        tick_freq: int | None = 10,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
    ) -> None:
        self._entities = list(entities or ())
        self._name = name or f"{type(self).__name__}_{next(_numbers)}"
        self._max_duration, self._min_duration, self._for_duration = max_duration, min_duration, for_duration
        self._state = GoalState.IDLE
        # The trace's first instant, and the seconds from there.
        self._origin = 0.0
        self._start: float | None = None
        self._end: float | None = None

    @property
    def entities(self) -> list[Entity]:
        return self._entities

    @property
    def state(self) -> GoalState:
        return self._state

    @property
    def status(self) -> bool:
        """Whether it has completed."""
        return self._state is GoalState.COMPLETED

    @property
    def duration(self) -> float:
        """The seconds from its start to its end, and 0 until it has ended."""
        return 0.0 if self._start is None or self._end is None else round(self._end - self._start, 9)

    def serialize(self) -> dict[str, Any]:
        """Its record, as a dashboard gets it."""
        start, end = (-1.0 if time is None else self._origin + time for time in (self._start, self._end))
        return {
            "name": self._name,
            "type": type(self).__name__,
            "state": self._state.name,
            **self._durations("max", "min", "for"),
            "elapsed": self.duration,
            "ts_start": start,
            "ts_exit": end,
            "entities": [entity.name for entity in self._entities],
        }

    def enter(self) -> Self:
        """Run it live, as a scenario of its own."""
        from .scenario import Scenario

        Scenario(self._name, goals=[self]).run_seq()
        return self

    def reset(self) -> None:
        self._state, self._start, self._end = GoalState.IDLE, None, None
        for child in self._children():
            child.reset()

    def set_tick_freq(self, freq: int) -> None:
        """Has no effect, since every message is judged."""

    def on_enter(self) -> None:
        """For a subclass: called when the goal is known to have started."""

    def on_exit(self) -> None:
        """For a subclass: called when the goal is known to have ended."""

    def _children(self) -> Sequence[Goal]:
        return ()

    def _durations(self, *kinds: str) -> dict[str, Any]:
        return {f"{kind}_duration": getattr(self, f"_{kind}_duration") for kind in kinds}

    def _table(self, spec: Builder) -> dict[str, Any]:
        """Its keys in a spec, but for the durations. Those that are `None` are left out."""
        raise self._error(
            "has no meaning of its own; use EntityStateCondition, whose condition is any Python"
        )

    def _move(self, state: GoalState, time: float, reason: str) -> None:
        if state is GoalState.RUNNING:
            self.reset()
            self._state, self._start = state, time
            self.log_debug(f"Goal <{self._name}> entered RUNNING state at {time:.3f} s")
            self.on_enter()
        else:
            self._state, self._end = state, time
            because = f": {reason}" if reason else ""
            self.log_info(f"Goal <{self._name}> exited with state: {state.name} at {time:.3f} s{because}")
            self.on_exit()
