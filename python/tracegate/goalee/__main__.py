"""Runs a program that says `import goalee`, and exits with its verdict's status."""

import argparse
import importlib
import os
import pkgutil
import runpy
import signal
import sys
import threading
import traceback

from .. import goalee
from .._native import Error
from . import _request
from .logging import default_logger

_ERROR, _INTERRUPTED = 2, 130
# From the worst. A run with no verdict could not be made.
_STATUSES = {None: _ERROR, "violated": 1, "inconclusive": 3, "satisfied": 0}


def _property(text: str) -> tuple[str, str]:
    name, _, formula = text.partition("=")
    if not name.strip().isidentifier() or not formula or formula.startswith("="):
        raise argparse.ArgumentTypeError("write NAME=FORMULA, as in 'slow=G(robot.speed < 2)'")
    return name.strip(), formula


def _parse(arguments: list[str]) -> tuple[list[str], _request.Launch]:
    """The program with its own arguments, and what is asked of it."""
    parser = argparse.ArgumentParser(
        "python -m tracegate.goalee",
        description=__doc__,
        epilog="Other arguments after the program, and all after `--`, are its own. "
        "The status is 0 if satisfied, 1 if violated, 3 if inconclusive, and 2 if it could not run.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("program", help="a Python file")
    add("--trace", metavar="LOG", help="judge this log or recording, and connect to no broker")
    add("--record", metavar="DIR", help="record the live run's messages in a new directory")
    add("--html", metavar="FILE", help="write a page with the results")
    add("--duration", metavar="D", help="end a live run after so long, such as 90 or 10min")
    add("--property", metavar="NAME=FORMULA", type=_property, action="append", help="also require this")
    add("--time", metavar="NAME", help="the log's time column or field")
    add("--time-unit", choices=["s", "ms", "us", "ns"], help="the unit of the log's times")
    add("--ties", choices=["last", "each"], help="what to make of an entity's messages at one instant")
    add("--sort", action="store_const", const=True, help="put the log in order of time")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    known, others = parser.parse_known_args(arguments[:end])
    options = {key: value for key, value in vars(known).items() if value is not None}
    program, properties = options.pop("program"), dict(options.pop("property", ()))
    if others and arguments.index(others[0]) < arguments.index(program):
        parser.error(f"unknown flag {others[0]}")
    if not os.path.exists(program):
        parser.error(f"there is no file {program}")
    # The program may change directory.
    options |= {key: os.path.abspath(options[key]) for key in options.keys() & {"trace", "record", "html"}}
    return [program, *others, *arguments[end + 1 :]], _request.Launch(options, properties)


def _stand_in_for_goalee() -> None:
    """For this process alone, whether or not goalee is installed."""
    sys.modules["goalee"] = goalee
    for module in pkgutil.iter_modules(goalee.__path__):
        if not module.name.startswith("_"):
            sys.modules[f"goalee.{module.name}"] = importlib.import_module(f".{module.name}", goalee.__name__)


def _execute(program: str) -> None:
    """As Python would, down to waiting for its threads."""
    try:
        runpy.run_path(program, run_name="__main__")
    except SystemExit as request:
        if request.code not in (None, 0):
            raise
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()


def main() -> int:
    sys.argv, launch = _parse(sys.argv[1:])
    sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
    _request.launch = launch
    _stand_in_for_goalee()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        _execute(sys.argv[0])
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return _INTERRUPTED
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return _ERROR
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != sys.argv[0]:
            frames = frames.tb_next
        traceback.print_exception(error.with_traceback(frames))
        return _ERROR
    if launch.verdicts:
        return next(status for verdict, status in _STATUSES.items() if verdict in launch.verdicts)
    if launch.options or launch.properties:
        print("error: the program ran no scenario, so nothing was judged", file=sys.stderr)
        return _ERROR
    default_logger.warning("The program ran no scenario")
    return 0


if __name__ == "__main__":
    sys.exit(main())
