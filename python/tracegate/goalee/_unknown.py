"""What a Python condition makes of an attribute that has no value.

It reads `None`, as in goalee. But `None != 5` is true, and unknown must not be. So a true answer that
read such an attribute stands only if it is true whichever way each comparison with it goes.
"""

import threading
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

# An answer that takes more calls than this to confirm is unknown.
_MOST_TRIALS = 256

# In a buffer, where samples may be missing.
LOST = object()


class Undecided(BaseException):
    """The condition is unknown. It is no `Exception`, so that a condition's own handler lets it pass."""


class _Anything:
    """Stands in for a value that is not there. Each test of it goes the way that `path` has next."""

    def __init__(self, path: list[bool]) -> None:
        self._path, self._taken = path, 0

    def __bool__(self) -> bool:
        if self._taken == len(self._path):
            self._path.append(False)
        self._taken += 1
        return self._path[self._taken - 1]

    def _test(self, other: object) -> bool:
        return bool(self)

    def _refuse(self) -> NoReturn:
        raise Undecided

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _test
    __repr__ = __hash__ = _refuse


class _Reads(threading.local):
    """What the condition that is being called on this thread has met."""

    is_judging = False
    # It has read an attribute with no value.
    lacks_value = False
    # It has read that, a null, or a buffer that is still filling, so an exception is no news.
    may_fail = False
    stand_in: _Anything | None = None

    def note_absent(self) -> Any:
        """Gives what to read instead."""
        self.lacks_value = self.may_fail = True
        return self.stand_in

    def is_true_anyway(self, condition: Callable[[], object]) -> bool:
        path: list[bool] = []
        try:
            for _ in range(_MOST_TRIALS):
                self.stand_in = _Anything(path)
                if not condition():
                    return False
                while path and path[-1]:
                    path.pop()
                if not path:
                    return True
                path[-1] = True
        except (Exception, Undecided):
            pass
        finally:
            self.stand_in = None
        return False


reads = _Reads()


class Attributes(dict[str, Any]):
    """An entity's latest values. It notes the reading of one that is not there."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__(dict.fromkeys(names))
        self.absent = set(self)

    def __getitem__(self, key: str) -> Any:
        value = dict.__getitem__(self, key)
        if value is None:
            if key in self.absent:
                return reads.note_absent()
            reads.may_fail = True
        return value

    # With this, `dict(attributes)` and `**attributes` read through `__getitem__`.
    def __iter__(self) -> Any:
        return dict.__iter__(self)

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def copy(self) -> dict[str, Any]:
        return {key: self[key] for key in self}

    def values(self) -> Any:
        return self.copy().values()

    def items(self) -> Any:
        return self.copy().items()

    def __eq__(self, other: object) -> bool:
        return self.copy() == other

    def __ne__(self, other: object) -> bool:
        return self.copy() != other
