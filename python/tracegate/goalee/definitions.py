"""goalee's three environment variables. The engine reads them too, for the dashboard and the live clock."""

import os

ZERO_LOGS = int(os.environ.get("GOALDSL_ZERO_LOGS", "").strip() not in ("", "0"))
LOG_LEVEL = os.environ.get("GOALDSL_LOG_LEVEL", "").strip().upper() or "INFO"

# A value that is no number is refused when a live run starts, with the status of an error.
try:
    GOAL_TICK_FREQ_HZ = float(os.environ.get("GOAL_TICK_FREQ_HZ", 10))
except ValueError:
    GOAL_TICK_FREQ_HZ = 10
