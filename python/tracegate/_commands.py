"""The commands, as functions.

A spec is a file, TOML or JSON text, a dict with the same keys, or one formula. A trace is a file, a
directory or a table. Several are a list, or a dict by name.
"""

import json
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Unpack

import pyarrow

from ._arguments import Duration, Options, Path, Spec, Trace, Traces, WatchOptions, job, text
from ._results import Report, Sweep, Watch

Semantics = Literal["delayed-quantitative", "delayed-qualitative", "eager-qualitative", "rosi"]

_MOST_WARNINGS = 20


def _warn(messages: list[str]) -> None:
    for message in messages[:_MOST_WARNINGS]:
        warnings.warn(message, stacklevel=3)


def _unused(options: Mapping[str, object]) -> list[str]:
    if given := options.keys() & {"signal", "key"}:
        raise TypeError(f"only eval() takes {min(given)}")
    return ["semantics was not used, since it applies only to eval"] if options.get("semantics") else []


def check(spec: Spec, traces: Traces = (), **options: Unpack[Options]) -> Report:
    """Judge every property and scenario on every trace."""
    unused = _unused(options)
    report = Report(job(spec, traces, options).check())
    of_runs = [f"{run['trace']}: {warning}" for run in report.runs for warning in run["warnings"]]
    _warn([*unused, *report.errors, *report.to_dict()["warnings"], *of_runs])
    return report


def eval(
    spec: Spec | None = None,
    trace: Traces = (),
    semantics: Semantics = "delayed-quantitative",
    *,
    signal: str | None = None,
    key: str | int | None = None,
    **options: Unpack[Options],
) -> pyarrow.Table:
    """A formula's or a number's value: `time`, then `value` or `lower` and `upper`, then `time_ns`.

    `signal` names a signal or a named expression to give instead. `key` picks one of several traces.
    """
    if spec is None and signal is None:
        raise TypeError("eval() needs a spec or a signal")
    flags = {**options, "semantics": semantics, "signal": signal, "key": key}
    batches, messages = job({} if spec is None else spec, trace, flags).eval()
    _warn(messages)
    return pyarrow.table(batches)


def sweep(
    spec: Spec,
    traces: Traces = (),
    values: Mapping[str, str | Iterable[Duration]] | None = None,
    *,
    params_from: Trace | None = None,
    **options: Unpack[Options],
) -> Sweep:
    """Judge every combination on every trace. A parameter's values are a list, or `"FROM:TO:STEP"`."""
    unused = _unused(options)
    axes = {**options.pop("params", {}), **(values or {})}
    result = job(spec, traces, options).sweep(
        [(name, text(each)) for name, each in axes.items()], params_from
    )
    _warn([*unused, *result.complaints()])
    return Sweep(result)


def mine(
    spec: Spec,
    traces: Traces,
    param: str,
    low: float,
    high: float,
    *,
    property: str | None = None,
    tolerance: float | None = None,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """The tightest `value` of a parameter that all traces satisfy, with the `trace` and `time` that bind."""
    unused = _unused(options)
    found: dict[str, Any] = json.loads(
        job(spec, traces, options).mine(param, (low, high), property, tolerance)
    )
    _warn([*unused, *found["warnings"]])
    return found


def watch(
    spec: Spec,
    *,
    record: Path | None = None,
    duration: Duration | None = None,
    fail_fast: bool = False,
    **options: Unpack[WatchOptions],
) -> Watch:
    """Judge the messages on the spec's brokers. It returns once every subscription is confirmed."""
    if unknown := options.keys() - WatchOptions.__optional_keys__:
        raise TypeError(f"watch() does not take {', '.join(sorted(unknown))}")
    return Watch(
        job(spec, (), options).watch(record, None if duration is None else text(duration), fail_fast)
    )
