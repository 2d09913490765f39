"""Goals on reaching a position or an orientation. Each axis must be within the deviation."""

from typing import Any

from ._spec import Builder
from .entity import Entity
from .goal import Goal
from .types import Orientation, Point


class PoseGoal(Goal):
    def __init__(
        self,
        entity: Entity,
        position: Point,
        orientation: Orientation,
        deviation_pos: float = 0.0,
        deviation_ori: float = 0.0,
        name: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
    ) -> None:
        super().__init__([entity], event_emitter, name, None, max_duration, min_duration)
        self._position, self._orientation = position, orientation
        self._deviations = {"deviation_pos": deviation_pos, "deviation_ori": deviation_ori}

    def _table(self, spec: Builder) -> dict[str, Any]:
        return {
            "type": "pose",
            "entity": spec.entity_with(self, self._entities[0], "position", "orientation"),
            "position": self._position._axes(),
            "orientation": self._orientation._axes(),
            **self._deviations,
        }


class PositionGoal(Goal):
    def __init__(
        self,
        entity: Entity,
        position: Point,
        deviation: float = 0.0,
        name: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
    ) -> None:
        super().__init__([entity], event_emitter, name, None, max_duration, min_duration)
        self._position, self._deviation = position, deviation

    def _table(self, spec: Builder) -> dict[str, Any]:
        return {
            "type": "position",
            "entity": spec.entity_with(self, self._entities[0], "position"),
            "position": self._position._axes(),
            "deviation": self._deviation,
        }


class OrientationGoal(Goal):
    def __init__(
        self,
        entity: Entity,
        orientation: Orientation,
        deviation: float = 0.0,
        name: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
    ) -> None:
        super().__init__([entity], event_emitter, name, None, max_duration, min_duration)
        self._orientation, self._deviation = orientation, deviation

    def _table(self, spec: Builder) -> dict[str, Any]:
        return {
            "type": "orientation",
            "entity": spec.entity_with(self, self._entities[0], "orientation"),
            "orientation": self._orientation._axes(),
            "deviation": self._deviation,
        }
