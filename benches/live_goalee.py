"""goalee's side of `live.py`: one entity on Redis, and one condition after another at its default 10 Hz."""

import itertools
import json
import sys
import time
from functools import partial
from typing import Any

from goalee import Entity, RedisBroker
from goalee.entity_goals import EntityStateCondition


class CountingEntity(Entity):  # type: ignore[misc]
    messages = 0
    first = latest = 0.0

    def update_state(self, new_state: dict[str, Any]) -> None:
        super().update_state(new_state)
        # Reading the clock for every message would slow goalee down.
        if self.messages % 1000 == 0:
            self.latest = time.perf_counter()
            self.first = self.first or self.latest
        self.messages += 1


def tell(**event: object) -> None:
    print(json.dumps(event), flush=True)


def reached(limit: int, entities: dict[str, Any]) -> bool:
    """It tells at once, since the goal sleeps once more before it ends."""
    speed = entities["robot"]["speed"]
    if speed is None or speed < limit:
        return False
    tell(event="goal")
    return True


def main() -> None:
    broker = RedisBroker(host="127.0.0.1", port=int(sys.argv[1]))
    robot = CountingEntity("robot", "sensor", "robot", ["speed", "battery"], source=broker)
    robot.start()
    time.sleep(1)
    tell(event="ready")
    try:
        for limit in itertools.count(2):
            # With no max_duration a goal never sleeps, and starves the thread that receives.
            EntityStateCondition([robot], condition=partial(reached, limit), max_duration=3600).enter()
    except KeyboardInterrupt:
        seen = -1
        while seen != robot.messages:
            seen = robot.messages
            time.sleep(0.5)
        tell(event="result", messages=seen, seconds=robot.latest - robot.first)


if __name__ == "__main__":
    main()
