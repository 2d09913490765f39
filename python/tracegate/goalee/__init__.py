"""The classes of goalee 0.2.1, judged by tracegate.

Import them from here, or run a program that says `import goalee` with `python -m tracegate.goalee`.
"""

from .brokers import AMQPBroker, Broker, MQTTBroker, RedisBroker
from .entity import Entity
from .scenario import Scenario
from .timing_goals import DeadlineGoal, LatencyGoal, OrderingGoal, RateGoal

# That of the goalee whose programs this runs.
__version__ = "0.2.1"
__all__ = [
    "AMQPBroker",
    "Broker",
    "DeadlineGoal",
    "Entity",
    "LatencyGoal",
    "MQTTBroker",
    "OrderingGoal",
    "RateGoal",
    "RedisBroker",
    "Scenario",
]
