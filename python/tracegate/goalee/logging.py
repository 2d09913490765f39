"""The log of progress and results, which goes to standard error unless logging is set up otherwise."""

import logging

from .._native import Error
from .definitions import LOG_LEVEL, ZERO_LOGS

logging.basicConfig(format="%(asctime)s - %(message)s")
default_logger = logging.getLogger("goalee")
default_logger.setLevel(logging.getLevelNamesMapping().get(LOG_LEVEL, logging.INFO))
default_logger.disabled = bool(ZERO_LOGS)


def check_level() -> None:
    """A run refuses it, and not the import, whose failure would exit with the status of a violation."""
    if LOG_LEVEL not in logging.getLevelNamesMapping():
        raise Error("GOALDSL_LOG_LEVEL must be one of DEBUG, INFO, WARNING, ERROR, CRITICAL")


class Named:
    """Something whose lines of the log begin with its class and its name."""

    _name: str

    @property
    def name(self) -> str:
        return self._name

    def log_namespace(self) -> str:
        return f"{type(self).__name__}:{self._name}"

    def log(self) -> logging.Logger:
        return default_logger

    def _say(self, level: int, msg: object) -> None:
        self.log().log(level, "[%s] %s", self.log_namespace(), msg)

    def log_debug(self, msg: object) -> None:
        self._say(logging.DEBUG, msg)

    def log_info(self, msg: object) -> None:
        self._say(logging.INFO, msg)

    def log_warning(self, msg: object) -> None:
        self._say(logging.WARNING, msg)

    def log_error(self, msg: object) -> None:
        self._say(logging.ERROR, msg)

    def _error(self, problem: str) -> Error:
        return Error(f"{type(self).__name__} `{self._name}` {problem}")
