"""What the commands return."""

import html
import json
from functools import cached_property
from typing import Any, Generic, Literal, Self, TypeVar, cast

import pyarrow

from . import _native

_Native = TypeVar("_Native", _native.Report, _native.Sweep)


class _Result(Generic[_Native]):
    def __init__(self, native: _Native) -> None:
        self._native: _Native = native

    @cached_property
    def _dict(self) -> dict[str, Any]:
        return cast(dict[str, Any], json.loads(self.to_json(), object_hook=_with_infinities))

    @property
    def digest(self) -> str:
        """A hash of the results, equal to the command's."""
        return str(self._dict["digest"])

    @property
    def table(self) -> pyarrow.Table:
        """What `--out` writes: a row for each trace and check, and in a sweep for each combination."""
        return pyarrow.table(self._native.rows())

    @property
    def errors(self) -> list[str]:
        """Why some traces could not be read."""
        return list(self._dict["errors"])

    def to_json(self) -> str:
        """What `--format json` prints."""
        return self._native.to_json()

    def to_dict(self) -> dict[str, Any]:
        """The same, parsed, with infinities as floats."""
        return self._dict

    def to_html(self) -> str:
        """What `--html` writes."""
        return self._native.to_html()

    def __repr__(self) -> str:
        return str(self._native)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles out of the notebook.
        style = "width:100%;height:640px;border:0;resize:vertical"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'


def _with_infinities(entries: dict[str, Any]) -> dict[str, Any]:
    for key in entries.keys() & {"lower", "upper", "robustness", "worst_margin"}:
        if entries[key] in ("inf", "-inf"):
            entries[key] = float(entries[key])
    if "start_ns" in entries and isinstance(metrics := entries.get("metrics"), dict):
        metrics |= {name: float(value) for name, value in metrics.items() if isinstance(value, str)}
    return entries


def _title(run: dict[str, Any]) -> str:
    return str(run["trace"]) if run["key"] is None else f"{run['trace']} [{run['key']}]"


class Report(_Result[_native.Report]):
    """The results of `check`. It prints as the text report, and shows its plots in a notebook."""

    @property
    def verdict(self) -> Literal["satisfied", "inconclusive", "violated"]:
        """The worst of all."""
        return cast(Literal["satisfied", "inconclusive", "violated"], self._dict["verdict"])

    @property
    def runs(self) -> list[dict[str, Any]]:
        """One for each trace, with its `properties`, `scenarios` and `metrics`."""
        return list(self._dict["runs"])

    @property
    def metrics(self) -> list[dict[str, float | None]]:
        """For each run: its metrics by name, with `None` for one that is unknown."""
        return [run["metrics"] for run in self.runs]

    @property
    def doubts(self) -> list[str]:
        """Why data that was not judged made checks inconclusive, each after its trace and its check."""
        return [
            f"{_title(run)}: {name}: {doubt}"
            for run in self.runs
            for name, result in [*run["properties"].items(), *run["scenarios"].items()]
            for doubt in result.get("doubts", [])
        ]

    def __bool__(self) -> bool:
        """Whether it is satisfied, so that `assert check(...)` cannot pass by mistake."""
        return self.verdict == "satisfied"


class Sweep(_Result[_native.Sweep]):
    """The results of `sweep`. It prints as a summary, and shows its plots in a notebook."""


class Watch:
    """The events of a live run, as `watch --format json` has them, from `ready` to `result`."""

    def __init__(self, native: _native.Watch) -> None:
        self._native = native

    def stop(self) -> None:
        """End the run, from any thread. The remaining events and the result still come."""
        self._native.stop()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> dict[str, Any]:
        event = self._native.next()
        if event is None:
            raise StopIteration
        return cast(dict[str, Any], json.loads(event, object_hook=_with_infinities))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        while self._native.next() is not None:
            pass
