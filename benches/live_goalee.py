"""goalee's side of `live.py`: one entity on Redis, and one condition after another at its default 10 Hz."""

import itertools
import json
import sys
import time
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


def main() -> None:
    broker = RedisBroker(host="127.0.0.1", port=int(sys.argv[1]))
    robot = CountingEntity("robot", "sensor", "robot", ["speed", "battery"], source=broker)
    robot.start()
    time.sleep(1)
    tell(event="ready")
    try:
        for limit in itertools.count(2):
            EntityStateCondition([robot], condition=lambda e, at=limit: e["robot"]["speed"] >= at).enter()
            tell(event="goal")
    except KeyboardInterrupt:
        seen = -1
        while seen != robot.messages:
            seen = robot.messages
            time.sleep(0.5)
        tell(event="result", messages=seen, seconds=robot.latest - robot.first)


if __name__ == "__main__":
    main()
