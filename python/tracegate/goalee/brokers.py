"""The addresses of brokers."""

from dataclasses import dataclass, field
from typing import ClassVar
from urllib.parse import quote


@dataclass(kw_only=True)
class Broker:
    """What the three kinds have in common. It prints without its password."""

    _scheme: ClassVar[str] = ""

    host: str = "localhost"
    port: int = 0
    username: str = ""
    password: str = field(default="", repr=False)

    def _rest(self) -> str:
        return ""

    def _url(self, variable: str | None = None) -> str:
        """With a `variable`, that stands for the password."""
        password = f"${{{variable}}}" if variable else quote(self.password or "", safe="")
        user = quote(self.username or "", safe="") + (f":{password}" if self.password else "")
        host = f"[{self.host.strip('[]')}]" if ":" in self.host else self.host
        return f"{self._scheme}://{user}{'@' if user else ''}{host}:{self.port}{self._rest()}"


@dataclass(kw_only=True)
class MQTTBroker(Broker):
    _scheme = "mqtt"

    port: int = 1883


@dataclass(kw_only=True)
class AMQPBroker(Broker):
    _scheme = "amqp"

    port: int = 5672
    username: str = "guest"
    password: str = field(default="guest", repr=False)
    vhost: str = "/"
    topicExchange: str = "amq.topic"

    def _url(self, variable: str | None = None) -> str:
        # Every broker's default is no secret.
        return super()._url(None if (self.username, self.password) == ("guest", "guest") else variable)

    def _rest(self) -> str:
        exchange = quote(self.topicExchange or "amq.topic", safe="")
        return f"/{quote(self.vhost or '/', safe='')}?exchange={exchange}"


@dataclass(kw_only=True)
class RedisBroker(Broker):
    _scheme = "redis"

    port: int = 6379
    db: int = 0

    def _rest(self) -> str:
        return f"/{self.db}"
