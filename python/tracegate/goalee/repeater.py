"""A goal that is another, several times over."""

from typing import Any

from ._spec import Builder
from .goal import Goal


class GoalRepeater(Goal):
    """Runs `goal` so many `times`, each anew. It keeps the state of the last round that a report lists."""

    def __init__(
        self,
        goal: Goal,
        times: int,
        name: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        durations: dict[str, Any] = {"max_duration": max_duration, "min_duration": min_duration}
        super().__init__(*args, **{**kwargs, **durations, "name": name})
        self._goal, self._times = goal, times

    def serialize(self) -> dict[str, Any]:
        return super().serialize() | {"times": self._times, "goals": [self._goal.serialize()]}

    def _children(self) -> list[Goal]:
        return [self._goal]

    def _table(self, spec: Builder) -> dict[str, Any]:
        return {"type": "repeat", "goal": spec.goal(self._goal), "times": self._times}
