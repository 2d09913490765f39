"""Goals on where entities are, in x and y."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any

from ._spec import Builder
from .entity import Entity
from .goal import Goal
from .types import Point


class AreaGoalTag(IntEnum):
    ENTER = 0
    EXIT = 1
    AVOID = 2
    STEP = 3
    STAY = 4
    CROSS = 5


class _AreaGoal(Goal):
    _tag: AreaGoalTag

    @property
    def tag(self) -> AreaGoalTag:
        return self._tag

    def _area(self, spec: Builder, kind: str, entities: list[Entity]) -> dict[str, Any]:
        names = [spec.entity_with(self, entity, "position") for entity in dict.fromkeys(entities)]
        return {"type": kind, "entities": names, "tag": self._word(spec), **self._durations("for")}

    def _located(self, spec: Builder) -> list[Entity]:
        """Without those that have no position, such as a sonar, which could keep any pass in doubt."""
        located = [entity for entity in self._entities if "position" in entity.attributes]
        for entity in self._entities if located else ():
            if entity not in located:
                spec.warn(self, f"`{entity.name}` has no attribute `position`, so it is left out")
        return located or self._entities

    def _word(self, spec: Builder) -> str:
        tag = AreaGoalTag(self._tag)
        if tag in (AreaGoalTag.STEP, AreaGoalTag.CROSS):
            raise self._error(f"has the tag {tag.name}, which has no meaning; use ENTER, or EXIT")
        if not spec.is_unwanted or tag in (AreaGoalTag.ENTER, AreaGoalTag.EXIT):
            return tag.name.lower()
        if tag is AreaGoalTag.AVOID and spec.depth == 1:
            spec.warn(
                self, "As an anti-goal or a fatal goal, AVOID is read as ENTER: entering is what counts"
            )
            return "enter"
        instead = "ENTER" if tag is AreaGoalTag.AVOID else "EXIT"
        raise self._error(
            f"has the tag {tag.name} and so completes when all is well, which an anti-goal or a fatal goal "
            f"must not; use {instead}, or make it one of the goals"
        )


class RectangleAreaGoal(_AreaGoal):
    """On being strictly inside a rectangle."""

    def __init__(
        self,
        entities: Iterable[Entity],
        bottom_left_edge: Point,
        length_x: float,
        length_y: float,
        tag: AreaGoalTag = AreaGoalTag.ENTER,
        name: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
        tick_interval: float | None = 0.1,
    ) -> None:
        super().__init__(entities, event_emitter, name, None, max_duration, min_duration, for_duration)
        self._tag, self._corner = tag, bottom_left_edge
        self._lengths = {"length_x": length_x, "length_y": length_y}

    def _table(self, spec: Builder) -> dict[str, Any]:
        area = self._area(spec, "rectangle", self._located(spec))
        return {**area, "corner": self._corner._in_plane(), **self._lengths}


class CircularAreaGoal(_AreaGoal):
    """On being within `radius` of a point."""

    def __init__(
        self,
        entities: Iterable[Entity],
        center: Point,
        radius: float,
        tag: AreaGoalTag = AreaGoalTag.ENTER,
        name: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
        tick_interval: float | None = 0.1,
    ) -> None:
        super().__init__(entities, event_emitter, name, None, max_duration, min_duration, for_duration)
        self._tag, self._center, self._radius = tag, center, radius

    def _table(self, spec: Builder) -> dict[str, Any]:
        area = self._area(spec, "circle", self._located(spec))
        return {**area, "center": self._center._in_plane(), "radius": self._radius}


class MovingAreaGoal(_AreaGoal):
    """On being within `radius` of another entity."""

    def __init__(
        self,
        motion_entity: Entity,
        entities: Iterable[Entity],
        radius: float,
        tag: AreaGoalTag = AreaGoalTag.ENTER,
        name: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
        tick_interval: float | None = 0.1,
    ) -> None:
        others = [entity for entity in entities if entity is not motion_entity]
        super().__init__(others, event_emitter, name, None, max_duration, min_duration, for_duration)
        self._tag, self._followed, self._radius = tag, motion_entity, radius

    @property
    def motion_entity(self) -> Entity:
        return self._followed

    def _table(self, spec: Builder) -> dict[str, Any]:
        # None is left out, since here goalee reads a position that is not among the attributes.
        area = self._area(spec, "moving_circle", self._entities)
        return {**area, "follow": spec.entity_with(self, self._followed, "position"), "radius": self._radius}
