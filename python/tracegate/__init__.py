"""Runtime verification for robots and vehicles: Signal Temporal Logic and goals, on logs and live."""

from ._commands import check, eval, mine, sweep, watch
from ._native import VERSION, Error, Formula, Monitor, MonitorOutput, Variables, parse_formula
from ._results import Report, Sweep, Watch

__version__ = VERSION
__all__ = [
    "Error",
    "Formula",
    "Monitor",
    "MonitorOutput",
    "Report",
    "Sweep",
    "Variables",
    "Watch",
    "check",
    "eval",
    "mine",
    "parse_formula",
    "sweep",
    "watch",
]
