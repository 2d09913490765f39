"""A goalee program with one lambda goal, which `live.py` runs on goalee and on tracegate."""

import itertools
import json
import sys

from goalee import Entity, RedisBroker, Scenario
from goalee.entity_goals import EntityStateCondition


class Announced(EntityStateCondition):  # type: ignore[misc]
    def on_enter(self) -> None:
        super().on_enter()
        print(json.dumps({"event": "ready"}), flush=True)


def main() -> None:
    broker, calls = RedisBroker(host="127.0.0.1", port=int(sys.argv[1])), itertools.count(1)
    robot = Entity("robot", "sensor", "robot", ["speed", "battery"], source=broker)
    # goalee may lose the message that completes it, so its time must run out.
    goal = Announced(
        [robot], condition=lambda entities: next(calls) and entities["robot"]["speed"] > 2, max_duration=60
    )
    Scenario("burst", goals=[goal]).run_seq()
    print(json.dumps({"event": "result", "calls": next(calls) - 1, "completed": goal.status}), flush=True)


if __name__ == "__main__":
    main()
