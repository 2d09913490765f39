"""From Python's values to what the command line would have been given."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any, Literal, Protocol, TypeAlias, TypedDict

from . import _native


class ArrowStream(Protocol):
    """A table of pandas, Polars, PyArrow or the like."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Spec: TypeAlias = Path | Mapping[str, Any] | _native.Formula
Trace: TypeAlias = Path | ArrowStream
Traces: TypeAlias = Trace | Iterable[Trace] | Mapping[str, Trace]
Duration: TypeAlias = float | str | timedelta
Value: TypeAlias = bool | Duration


class WatchOptions(TypedDict, total=False):
    """The flags of `watch`, with `_` for `-`."""

    only: str | Iterable[str]
    params: Mapping[str, Value]
    init: Mapping[str, Value]
    interpolation: Literal["hold", "linear"]
    at_end: Literal["unknown", "hold"]
    until: Literal["inclusive", "exclusive"]
    stale_after: Duration
    start_grace: Duration
    ties: Literal["last", "each"]
    workers: int
    batch_size: int


class Reading(TypedDict, total=False):
    """The flags that say how one trace is read."""

    ties: Literal["last", "each"]
    time: str
    time_unit: Literal["s", "ms", "us", "ns"]
    time_format: str
    time_zone: str
    long: tuple[str, str]
    merge: Mapping[str, Path]
    join: bool
    sort: bool
    delimiter: str
    encoding: str
    missing: str | Iterable[str]
    max_dropout: Duration
    msg_path: Path | Iterable[Path]
    include_late: bool


class Options(WatchOptions, Reading, total=False):
    """The flags of the commands that read traces."""

    by: str
    keep: str | Iterable[str]
    slice_size: int
    algorithm: Literal["incremental", "naive"]
    cross_check: bool


# The flags that are given once for each element of a list.
_REPEATED = ("missing", "msg_path")

# No formula has a lone `=` after its first name, or a line that is only `[name]`.
_TOML = re.compile(r"""^\s*(\[[A-Za-z][^]\n]*\]\s*(#.*)?$|[\w."'-]+\s*=(?!=))""", re.MULTILINE)


def text(value: object) -> str:
    """A value as it is typed after a flag."""
    if isinstance(value, str):
        return value
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    if isinstance(value, Iterable):
        return ",".join(map(text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def plain(value: Any) -> object:
    """What stands for a value in a spec's JSON. NumPy's numbers and arrays have `tolist`."""
    return value.tolist() if hasattr(value, "tolist") else text(value)


def _spec(spec: Spec | _native.Spec) -> _native.Spec:
    if isinstance(spec, _native.Spec):
        return spec
    if isinstance(spec, Mapping):
        return _native.Spec.from_json(json.dumps(dict(spec), default=plain))
    if isinstance(spec, _native.Formula):
        return _native.Spec.from_formula(str(spec))
    if not isinstance(spec, str) or ("\n" not in spec and spec.lower().endswith((".toml", ".json"))):
        return _native.Spec.from_file(spec)
    if spec.lstrip().startswith("{"):
        return _native.Spec.from_json(spec)
    return _native.Spec.from_toml(spec) if _TOML.search(spec) else _native.Spec.from_formula(spec)


def _named(traces: Traces) -> list[tuple[str, object]]:
    if isinstance(traces, str | os.PathLike) or hasattr(traces, "__arrow_c_stream__"):
        return [("table", traces)]
    if isinstance(traces, Mapping):
        return [(str(name), trace) for name, trace in traces.items()]
    return [(f"table {index}", trace) for index, trace in enumerate(traces)]


def _flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--param" if name == "params" else "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            yield from (f"{flag}={key}={text(each)}" for key, each in value.items())
        elif name in _REPEATED and isinstance(value, Iterable) and not isinstance(value, str):
            yield from (f"{flag}={text(each)}" for each in value)
        elif value is not None and value is not False:
            yield flag if value is True else f"{flag}={text(value)}"


def job(spec: Spec | _native.Spec, traces: Traces, options: Mapping[str, object]) -> _native.Job:
    return _native.Job(_spec(spec), _named(traces), list(_flags(options)))
