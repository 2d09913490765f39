"""Points and orientations. In a goal's target, an axis that is `None` does not count."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self


class _Triple:
    """Arithmetic goes by axis. Comparisons go as for a tuple, also with a message's dict."""

    def _axes(self) -> dict[str, Any]:
        """Those that are given."""
        return {axis: value for axis, value in vars(self).items() if value is not None}

    def _combine(self, other: Self | float, function: Callable[[Any, Any], Any]) -> Self:
        if not isinstance(other, type(self) | int | float):
            raise ValueError(f"{type(self).__name__} has no arithmetic with {type(other).__name__}")
        return type(self)(*(function(own, getattr(other, axis, other)) for axis, own in vars(self).items()))

    def _compare(self, other: object, function: Callable[[Any, Any], bool]) -> Any:
        theirs = vars(other) if isinstance(other, type(self)) else other
        if not isinstance(theirs, Mapping):
            return NotImplemented
        return function(list(vars(self).values()), [theirs[axis] for axis in vars(self)])

    def abs(self) -> float:
        return math.hypot(*vars(self).values())

    def __add__(self, other: Self | float) -> Self:
        return self._combine(other, operator.add)

    def __sub__(self, other: Self | float) -> Self:
        return self._combine(other, operator.sub)

    def __eq__(self, other: object) -> Any:
        return self._compare(other, operator.eq)

    def __lt__(self, other: object) -> Any:
        return self._compare(other, operator.lt)

    def __le__(self, other: object) -> Any:
        return self._compare(other, operator.le)

    def __gt__(self, other: object) -> Any:
        return self._compare(other, operator.gt)

    def __ge__(self, other: object) -> Any:
        return self._compare(other, operator.ge)


@dataclass(eq=False)
class Point(_Triple):
    x: float | None = 0.0
    y: float | None = 0.0
    z: float | None = 0.0

    def _in_plane(self) -> dict[str, Any]:
        return {"x": self.x, "y": self.y}


@dataclass(eq=False, init=False)
class Orientation(_Triple):
    """Angles in radians. `x`, `y` and `z` are other names for them, in that order."""

    roll: float | None
    pitch: float | None
    yaw: float | None

    def __init__(
        self,
        roll: float | None = 0.0,
        pitch: float | None = 0.0,
        yaw: float | None = 0.0,
        *,
        x: float | None = None,
        y: float | None = None,
        z: float | None = None,
    ) -> None:
        pairs = [(roll, x), (pitch, y), (yaw, z)]
        self.roll, self.pitch, self.yaw = (
            own if alias is None or own != 0 else alias for own, alias in pairs
        )


@dataclass
class Pose:
    translation: Point
    orientation: Orientation
