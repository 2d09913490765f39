"""From a scenario's objects to a spec."""

import math
from collections.abc import Callable, Container, Iterable
from typing import Any, Literal

from .._native import Error
from . import _text
from ._conditions import Condition, Function, named_by
from .brokers import Broker
from .entity import Entity
from .goal import Goal
from .logging import Named

Purpose = Literal["live", "trace", "file"]

# The engine's limit. It also stops a goal that contains itself.
_DEEPEST = 64

# By these methods a subclass changes how goalee decides a goal. Here they would never be called.
_POLLING = (
    *("tick", "run_until_exit", "evaluate_condition", "is_done", "calc_result"),
    *("check_area", "check_pose", "check_pos", "check_ori", "check_reached_waypoint"),
)


def _unique(name: str, taken: Container[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


class Builder:
    """Gathers the goals and entities, each under a name of its own, and the Python that they call."""

    def __init__(self, purpose: Purpose, broker: Broker | None) -> None:
        self._purpose, self._default_broker = purpose, broker
        self._brokers: dict[str, Broker] = {}
        self._tables: dict[str, dict[str, Any]] = {}
        self._attributes: dict[Entity, list[str]] = {}
        self._signals: dict[tuple[int, str], str] = {}
        self._warned: set[tuple[int, str]] = set()
        self.goals: dict[str, Goal] = {}
        self.entities: dict[Entity, str] = {}
        self.conditions: dict[str, Condition] = {}
        # The type that a stream reads each signal as. A signal has one in the whole spec.
        self.kinds: dict[str, type] = {}
        # Of the goal being added: how deep it is, and whether its completion is bad news.
        self.depth, self.is_unwanted = 0, False

    def warn(self, subject: Named, message: str) -> None:
        if (id(subject), message) not in self._warned:
            self._warned.add((id(subject), message))
            subject.log_warning(message)

    def goal(self, goal: Goal, inverts: bool = False) -> str:
        """Adds one use of a goal, and gives its name. It `inverts` whether completion is bad news."""
        if not isinstance(goal, Goal):
            raise Error(f"{goal!r} is not a goal")
        for method in (name for name in _POLLING if hasattr(goal, name)):
            raise goal._error(f"has its own `{method}`, and nothing is polled; use EntityStateCondition")
        if self.depth == _DEEPEST:
            raise goal._error(f"is nested more than {_DEEPEST} deep, or contains itself")
        name = _unique(goal.name, self.goals)
        self.goals[name] = goal
        self.depth, self.is_unwanted = self.depth + 1, self.is_unwanted != inverts
        table = goal._table(self)
        self.depth, self.is_unwanted = self.depth - 1, self.is_unwanted != inverts
        if goal._for_duration and "for_duration" not in table:
            self.warn(goal, "for_duration has no effect on this kind of goal")
        table |= goal._durations("max", "min")
        if table["max_duration"] == math.inf:
            del table["max_duration"]
        self._tables[name] = table
        return name

    def _source(self, entity: Entity) -> Broker | None:
        return entity.source or self._default_broker

    def _lack(self, entity: Entity) -> str | None:
        """What it would need to be heard live."""
        return "topic" if not entity.topic else None if self._source(entity) else "source"

    def entity(self, entity: Entity) -> str:
        """Adds an entity, and gives its name."""
        if not isinstance(entity, Entity):
            raise Error(f"{entity!r} is not an Entity")
        if self._purpose == "live" and (lack := self._lack(entity)):
            raise Error(f"the entity `{entity.name}` needs a `{lack}` in a live run")
        if "{" in (entity.topic or ""):
            raise Error(
                f"the topic of `{entity.name}` has a placeholder; fill it in, or use a spec for a fleet"
            )
        if entity not in self.entities:
            self.entities[entity] = _unique(entity.name, self.entities.values())
            self._attributes[entity] = list(entity.attributes)
        return self.entities[entity]

    def entity_with(self, goal: Goal, entity: Entity, *attributes: str) -> str:
        """The same, for a goal that reads these attributes."""
        name = self.entity(entity)
        for attribute in attributes:
            if attribute not in entity.attributes:
                self.warn(
                    goal,
                    f"`{entity.name}` has no attribute `{attribute}`, and this goal reads it all the same. "
                    "If its messages have no such field, give the goal another entity",
                )
            if attribute not in self._attributes[entity]:
                self._attributes[entity].append(attribute)
        return name

    def _audible(self, goal: Goal, entities: Iterable[Entity]) -> list[Entity]:
        """GoalDSL lists every entity for every condition, even those that no broker carries."""
        listed = list(dict.fromkeys(entities))
        if not listed:
            raise goal._error("has no entity; list those at whose messages its condition is to be called")
        audible = [it for it in listed if not isinstance(it, Entity) or not self._lack(it)]
        if self._purpose == "trace" or not audible:
            return listed
        for entity in listed:
            if entity not in audible and entity.attributes:
                self.warn(
                    goal, f"`{entity.name}` has no {self._lack(entity)}, so its attributes stay unknown"
                )
        return audible

    def formula(self, goal: Goal, key: str, condition: Function | str | None, entities: list[Entity]) -> str:
        """The formula that stands for a condition."""
        from .entity_goals import CONDITION_FUNCTIONS

        if isinstance(condition, str):
            try:
                function = _text.function(condition, CONDITION_FUNCTIONS, f"{key} of {goal.name}")
            except (SyntaxError, ValueError, RecursionError) as error:
                raise goal._error(f"has a {key} that is no Python expression: {error}") from None
            if self._purpose == "file":
                return self._as_written(goal, key, condition, entities)
        elif callable(condition):
            function = condition
        else:
            raise goal._error(f"needs a {key}: a function of its entities, or the text of an expression")
        return f"`{self.computed(goal, key, function, entities)}`"

    def _as_written(self, goal: Goal, key: str, text: str, entities: list[Entity]) -> str:
        for obstacle in _text.obstacles(text, {entity.name: entity for entity in entities}):
            raise goal._error(f"has a {key} that needs Python, since {obstacle}")
        for entity in self._audible(goal, entities):
            if self.entity(entity) != entity.name:
                raise Error(
                    f"two entities are called `{entity.name}`; in a spec each needs a name of its own"
                )
        return text.strip()

    def computed(
        self,
        goal: Goal,
        key: str,
        function: Function,
        entities: list[Entity],
        convert: Callable[[Any], float] = bool,
    ) -> str:
        """The signal that `function` gives. It is called once for a message, however often `goal` is used."""
        if self._purpose == "file":
            raise goal._error(f"has a {key} that needs Python, which a spec never runs; write it as a string")
        if (id(goal), key) not in self._signals:
            heard = [self.entity(entity) for entity in self._audible(goal, [*entities, *named_by(function)])]
            name = _unique(f"{key} of {goal.name}".replace("`", "'"), self.conditions)
            self._signals[id(goal), key] = name
            self.conditions[name] = Condition(
                goal, function, {it.name: it for it in entities}, heard, convert
            )
        return self._signals[id(goal), key]

    def broker(self, broker: Broker) -> str:
        """Adds a broker, and gives its name. Equal ones are one."""
        if not isinstance(broker, Broker) or not broker._scheme:
            raise Error(
                f"a broker is a RedisBroker, an MQTTBroker or an AMQPBroker, not {type(broker).__name__}"
            )
        known = (name for name, other in self._brokers.items() if other == broker)
        name = next(known, None) or _unique(broker._scheme, self._brokers)
        self._brokers[name] = broker
        return name

    def tables(self, monitor: Broker | None) -> dict[str, dict[str, Any]]:
        """The brokers, the entities and the goals. With a `monitor`, `[live]` names it."""
        sources = {
            it: self.broker(source) for it in self.entities if it.topic and (source := self._source(it))
        }
        live = {"broker": self.broker(monitor)} if monitor else {}
        entities = {
            name: {
                "topic": entity.topic or None,
                # With one broker, any recording will do, whatever that calls it.
                "broker": sources.get(entity) if len(self._brokers) > 1 else None,
                "attributes": self._attributes[entity] or None,
                "strict": True if entity._strict and self._attributes[entity] else None,
            }
            for entity, name in self.entities.items()
        }
        brokers = {
            name: {"url": broker._url(f"{name.upper()}_PASSWORD" if self._purpose == "file" else None)}
            for name, broker in self._brokers.items()
        }
        goals = {name: self._tables[name] for name in self.goals}
        return {"brokers": brokers, "entities": entities, "live": live, "goals": goals}
