"""Where a live run keeps a dashboard informed."""

from dataclasses import dataclass

from .brokers import Broker


@dataclass(frozen=True)
class RTMonitor:
    """A broker, and its topics for events and for the log. `Scenario.init_rtmonitor` makes one."""

    broker: Broker
    etopic: str
    ltopic: str
