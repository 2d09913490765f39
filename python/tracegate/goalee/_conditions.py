"""Calls a scenario's Python for each message, and gives the engine the signals that result."""

import contextlib
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import CodeType, FunctionType
from typing import Any, TypeAlias

from ._unknown import Undecided, reads
from .entity import Entity
from .goal import Goal

Function: TypeAlias = Callable[[dict[str, Entity]], Any]

# The engine's word for unknown. Being one object, it can be told by `is`.
_UNKNOWN = float("nan")


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def named_by(function: Function) -> list[Entity]:
    """The entities that it has in variables. It may read those too, so their messages must call it."""
    if not isinstance(function, FunctionType):
        return []
    values = [*map(function.__globals__.get, _names(function.__code__)), *(function.__defaults__ or ())]
    for cell in function.__closure__ or ():
        # The variable may have no value yet.
        with contextlib.suppress(ValueError):
            values.append(cell.cell_contents)
    return [value for value in values if isinstance(value, Entity)]


@dataclass
class Condition:
    """One signal."""

    goal: Goal
    function: Function
    entities: dict[str, Entity]
    # The spec's names of those that can be heard.
    heard: list[str]
    # From the function's answer to the signal's value.
    convert: Callable[[Any], float] = bool
    value: float = _UNKNOWN
    has_warned: bool = False

    def evaluate(self) -> float:
        seen = vars(reads)
        seen["lacks_value"] = seen["may_fail"] = False
        try:
            value = self.convert(self.function(self.entities))
        except Undecided:
            return _UNKNOWN
        except Exception:
            if not (seen["may_fail"] or self.has_warned):
                self.has_warned = True
                self.goal.log_warning(
                    "The condition is unknown wherever it raises an exception. This is the first:\n"
                    + traceback.format_exc().rstrip()
                )
            return _UNKNOWN
        if seen["lacks_value"] and not (
            value is True and reads.is_true_anyway(partial(self.function, self.entities))
        ):
            return _UNKNOWN
        return value


class Judge:
    """The function that the engine calls with each batch of messages."""

    def __init__(self, entities: Mapping[Entity, str], conditions: Sequence[Condition]) -> None:
        # By entity: it, and the numbered conditions that read it.
        self._readers = [
            (entity, [(signal, it) for signal, it in enumerate(conditions) if name in it.heard])
            for entity, name in entities.items()
        ]
        # Set once no result can depend on the conditions any more. They are unknown from then on.
        self.is_over = False
        # Called if a condition raises what is no `Exception`, such as `SystemExit`.
        self.on_failure: Callable[[], object] = lambda: None

    def __call__(self, messages: list[tuple[int, dict[str, Any] | None]]) -> list[tuple[int, int, float]]:
        """Each change of a signal: the message's number, the signal's, and its new value."""
        changes, all_readers = [], self._readers
        reads.is_judging = True
        try:
            for number, (index, message) in enumerate(messages):
                entity, readers = all_readers[index]
                if message is None:
                    entity._miss()
                else:
                    entity.update_state(message)
                for signal, condition in readers:
                    value = _UNKNOWN if message is None or self.is_over else condition.evaluate()
                    if value is not condition.value:
                        condition.value = value
                        changes.append((number, signal, float(value)))
        except BaseException:
            self.on_failure()
            raise
        finally:
            reads.is_judging = False
        return changes
