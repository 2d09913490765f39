"""What `python -m tracegate.goalee` asks of a program's runs, and what became of them."""

import os
from dataclasses import dataclass, field
from typing import Any

from .._arguments import Duration, Path, Reading, Trace


class RunOptions(Reading, total=False):
    """The keywords of `run_seq` and `run_concurrent`. Of those for reading, a live run takes `ties`."""

    trace: Trace | None
    record: Path | None
    html: Path | None
    duration: Duration | None


@dataclass
class Launch:
    options: dict[str, Any] = field(default_factory=dict)
    properties: dict[str, str] = field(default_factory=dict)
    # For each run that has begun: its verdict, or `None` while it has none.
    verdicts: list[str | None] = field(default_factory=list)
    is_interrupted: bool = False

    def begin(self) -> tuple[int, dict[str, Any]]:
        """The run's place in `verdicts`, and its options. Each run after the first has files of its own."""
        if self.is_interrupted:
            raise KeyboardInterrupt
        self.verdicts.append(None)
        number, options = len(self.verdicts), dict(self.options)
        for key in options.keys() & {"trace", "record", "html"} if number > 1 else ():
            stem, suffix = os.path.splitext(options[key]) if key == "html" else (options[key].rstrip("/"), "")
            own = f"{stem}.scenario-{number}{suffix}"
            if key != "trace" or os.path.isdir(own):
                options[key] = own
        return number - 1, options


# There is one only under that command.
launch: Launch | None = None
