"""Goals on an entity's attributes."""

import math
import statistics
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any

from ._conditions import Function
from ._spec import Builder
from ._unknown import Undecided
from .entity import Entity
from .goal import Goal

# What a condition's text may call, besides Python's built-in functions.
CONDITION_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "fabs": math.fabs,
    "max": max,
    "mean": statistics.mean,
    "min": min,
    "std": statistics.stdev,
    "var": statistics.variance,
}


class EntityStateChange(Goal):
    """Completes when an attribute takes a new value, and then none does for `for_duration`."""

    def __init__(
        self,
        entity: Entity,
        name: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
    ) -> None:
        super().__init__([entity], event_emitter, name, None, max_duration, min_duration, for_duration)
        self.entity = entity

    def _table(self, spec: Builder) -> dict[str, Any]:
        return {"type": "change", "entity": spec.entity(self.entity), **self._durations("for")}


class EntityStateCondition(Goal):
    """Completes when `condition` has been true for `for_duration`.

    That is a function of the entities by name, or the text of an expression in `entities`. It is
    called for each of their messages.
    """

    def __init__(
        self,
        entities: Iterable[Entity],
        name: str | None = None,
        event_emitter: Any | None = None,
        condition: Function | str | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
    ) -> None:
        super().__init__(entities, event_emitter, name, None, max_duration, min_duration, for_duration)
        self._condition = condition

    def get_entities_map(self) -> dict[str, Entity]:
        return {entity.name: entity for entity in self._entities}

    def _table(self, spec: Builder) -> dict[str, Any]:
        when = spec.formula(self, "condition", self._condition, self._entities)
        return {"type": "condition", "when": when, **self._durations("for")}


class AttrStreamStrategy(IntEnum):
    ALL = 0
    NONE = 1
    AT_LEAST_ONE = 2
    JUST_ONE = 3
    EXACTLY_X = 4
    ALL_ORDERED = 5
    EXACTLY_X_ORDERED = 6


class EntityAttrStream(Goal):
    """Counts the listed values that an attribute takes. `EXACTLY_X` wants `x` of them, by default all."""

    def __init__(
        self,
        entity: Entity,
        attr: str,
        value: Iterable[Any],
        strategy: AttrStreamStrategy,
        name: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
        *,
        x: int | None = None,
    ) -> None:
        super().__init__([entity], event_emitter, name, None, max_duration, min_duration, for_duration)
        self._attr, self._values, self._strategy, self._x = attr, list(value), AttrStreamStrategy(strategy), x

    def _table(self, spec: Builder) -> dict[str, Any]:
        (entity,), strategy, values = self._entities, self._strategy.name.lower(), self._values
        if self._attr not in entity.attributes:
            raise self._error(f"reads `{self._attr}`; add that to the attributes of `{entity.name}`")
        if not strategy.endswith("ordered"):
            # One sample is enough for a value that is listed twice.
            values = [value for at, value in enumerate(values) if value not in values[:at]]
        signal, kind = f"{spec.entity(entity)}.{self._attr}", _kind(values)
        if kind is None or spec.kinds.setdefault(signal, kind) is not kind:
            signal = spec.computed(self, "value", self._position, [entity], int)
            values = [self._values.index(value) for value in values]
        x = len(values) if self._x is None and strategy.startswith("exactly") else self._x
        return {"type": "stream", "signal": signal, "values": values, "strategy": strategy, "x": x}

    def _position(self, entities: dict[str, Entity]) -> int:
        """That of the attribute's value in the list, or -1."""
        value = self._entities[0][self._attr]
        if value in self._values:
            return self._values.index(value)
        if value is None or value != value:
            raise Undecided
        return -1


def _kind(values: list[Any]) -> type | None:
    """Their one type, if a spec can list them. There a number is a float, and `$` begins a parameter."""
    if all(type(value) is bool for value in values):
        return bool
    if all(type(value) in (int, float) and abs(value) <= 2**53 for value in values):
        return float
    return str if all(type(value) is str and not value.lstrip().startswith("$") for value in values) else None
