"""A goal on following a route."""

from collections.abc import Iterable
from typing import Any

from ._spec import Builder
from .entity import Entity
from .goal import Goal
from .types import Point


class WaypointTrajectoryGoal(Goal):
    """Completes when each point has been reached in turn."""

    def __init__(
        self,
        entity: Entity,
        waypoints: Iterable[Point],
        deviation: float = 0.0,
        name: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
    ) -> None:
        super().__init__([entity], event_emitter, name, None, max_duration, min_duration)
        self._waypoints, self._deviation = list(waypoints), deviation

    def _table(self, spec: Builder) -> dict[str, Any]:
        return {
            "type": "waypoints",
            "entity": spec.entity_with(self, self._entities[0], "position"),
            "waypoints": [point._axes() for point in self._waypoints],
            "deviation": self._deviation,
        }
