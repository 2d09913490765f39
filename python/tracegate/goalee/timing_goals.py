"""Goals on when things happen."""

import time
from collections.abc import Iterable
from typing import Any

from ._conditions import Function
from ._spec import Builder
from .entity import Entity
from .goal import Goal


class RateGoal(Goal):
    """Completes when the latest `window` messages are `interval` apart on average, within `tolerance`."""

    def __init__(
        self,
        entity: Entity,
        name: str | None = None,
        interval: float | None = None,
        tolerance: float | None = None,
        jitter: float | None = None,
        window: int = 20,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
    ) -> None:
        super().__init__([entity], event_emitter, name, None, max_duration, min_duration, for_duration)
        self.entity = entity
        self._keys = {"interval": interval, "tolerance": tolerance, "jitter": jitter, "window": window}

    def _table(self, spec: Builder) -> dict[str, Any]:
        return {"type": "rate", "entity": spec.entity(self.entity), **self._keys}


class LatencyGoal(Goal):
    """Completes if the response comes within `max_latency` of the trigger. An absent condition is true."""

    def __init__(
        self,
        trigger_entities: Iterable[Entity] | None = None,
        response_entities: Iterable[Entity] | None = None,
        name: str | None = None,
        trigger_condition: Function | str | None = None,
        response_condition: Function | str | None = None,
        max_latency: float | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
    ) -> None:
        triggers, responses = list(trigger_entities or ()), list(response_entities or ())
        entities = dict.fromkeys(triggers + responses)
        super().__init__(entities, event_emitter, name, None, max_duration, min_duration, for_duration)
        self._sides = {"trigger": (trigger_condition, triggers), "response": (response_condition, responses)}
        self._max_latency = max_latency

    def _table(self, spec: Builder) -> dict[str, Any]:
        sides = {
            key: "true" if condition is None else spec.formula(self, key, condition, entities)
            for key, (condition, entities) in self._sides.items()
        }
        return {"type": "latency", **sides, "max_latency": self._max_latency}


class OrderingGoal(Goal):
    """It does nothing in goalee, and is refused."""

    def __init__(
        self,
        goals: list[str] | None = None,
        name: str | None = None,
        within: float | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
    ) -> None:
        super().__init__([], event_emitter, name, None, max_duration, min_duration, for_duration)

    def _table(self, spec: Builder) -> dict[str, Any]:
        raise self._error(
            "can never complete; use a ComplexGoal with ALL_ACCOMPLISHED_ORDERED and a max_duration"
        )


class DeadlineGoal(Goal):
    """Completes if `condition` is true between two times of day, `HH[:MM[:SS]]` by the local clock."""

    def __init__(
        self,
        entities: Iterable[Entity] | None = None,
        name: str | None = None,
        condition: Function | str | None = None,
        deadline_time: str | None = None,
        after_time: str | None = None,
        event_emitter: Any | None = None,
        max_duration: float | None = None,
        min_duration: float | None = None,
        for_duration: float | None = None,
    ) -> None:
        super().__init__(entities, event_emitter, name, None, max_duration, min_duration, for_duration)
        self._condition, self._by, self._after = condition, deadline_time, after_time

    def _table(self, spec: Builder) -> dict[str, Any]:
        return {
            "type": "deadline",
            "when": spec.formula(self, "condition", self._condition, self._entities),
            "after": self._after and _clock_time(self._after),
            "by": _clock_time(self._by) if self._by else _LAST_DAY,
            "zone": time.strftime("%z"),
        }


# Later than any trace.
_LAST_DAY = "2261-01-01T00:00:00Z"


def _clock_time(text: str) -> str:
    """With two digits for each part, and minutes. A date stays as it is."""
    parts = text.strip().split(":")
    if not all(part.isdigit() for part in parts):
        return text
    return ":".join(part.zfill(2) for part in (parts if parts[1:] else [*parts, "0"]))
