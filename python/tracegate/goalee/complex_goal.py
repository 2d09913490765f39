"""A goal that is made of others."""

from enum import IntEnum
from typing import Any

from ._spec import Builder
from .goal import Goal


class ComplexGoalAlgorithm(IntEnum):
    ALL_ACCOMPLISHED = 0
    ALL_ACCOMPLISHED_ORDERED = 1
    NONE_ACCOMPLISHED = 2
    AT_LEAST_ONE_ACCOMPLISHED = 3
    EXACTLY_X_ACCOMPLISHED = 4
    EXACTLY_X_ACCOMPLISHED_ORDERED = 5


class ComplexGoal(Goal):
    """Completes if as many of its goals do as `algorithm` says. `accomplished` is the X of `EXACTLY_X`."""

    def __init__(
        self,
        comm_node: Any | None = None,
        name: str | None = None,
        algorithm: ComplexGoalAlgorithm | None = None,
        accomplished: int | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        durations: dict[str, Any] = {"max_duration": max_duration, "min_duration": min_duration}
        super().__init__(*args, **{**kwargs, **durations, "name": name})
        self._algorithm, self._accomplished = ComplexGoalAlgorithm(algorithm or 0), accomplished
        self._goals: list[Goal] = []

    @property
    def goals(self) -> list[Goal]:
        return self._goals

    def add_goal(self, goal: Goal) -> None:
        self._goals.append(goal)

    def serialize(self) -> dict[str, Any]:
        parts = [goal.serialize() for goal in self._goals]
        return super().serialize() | {"algorithm": self._algorithm.name, "goals": parts}

    def _children(self) -> list[Goal]:
        return self._goals

    def _table(self, spec: Builder) -> dict[str, Any]:
        algorithm = self._algorithm.name.lower().replace("_accomplished", "")
        counts = algorithm.startswith("exactly")
        if counts and self._accomplished is None:
            raise self._error("needs `accomplished`, the number of its goals that are to complete")
        goals = [spec.goal(goal, inverts=algorithm == "none" and spec.is_unwanted) for goal in self._goals]
        x = self._accomplished if counts else None
        return {"type": "complex", "goals": goals, "algorithm": algorithm, "x": x}
