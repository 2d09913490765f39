"""The addresses of brokers."""

from dataclasses import dataclass, field
from typing import ClassVar
from urllib.parse import quote

from .logging import default_logger


@dataclass(init=False)
class Broker:
    """What the three kinds have in common. It prints without its password."""

    _scheme: ClassVar[str] = ""
    host: str
    port: int
    username: str
    password: str = field(repr=False)

    def __init__(
        self,
        *,
        host: str = "localhost",
        port: int = 0,
        username: str = "",
        password: str = "",
        **others: object,
    ) -> None:
        self.host, self.port = host, int(port)
        self.username, self.password = username, password
        for name in others:
            default_logger.warning(
                "%s has no `%s`, so that is ignored, as in goalee", type(self).__name__, name
            )

    def _rest(self) -> str:
        return ""

    def _url(self, variable: str | None = None) -> str:
        """With a `variable`, that stands for the password."""
        password = f"${{{variable}}}" if variable else quote(self.password or "", safe="")
        user = quote(self.username or "", safe="") + (f":{password}" if self.password else "")
        host = f"[{self.host.strip('[]')}]" if ":" in self.host else self.host
        return f"{self._scheme}://{user}{'@' if user else ''}{host}:{self.port}{self._rest()}"


@dataclass(init=False)
class MQTTBroker(Broker):
    _scheme = "mqtt"

    def __init__(
        self,
        *,
        host: str = "localhost",
        port: int = 1883,
        username: str = "",
        password: str = "",
        **others: object,
    ) -> None:
        super().__init__(host=host, port=port, username=username, password=password, **others)


@dataclass(init=False)
class AMQPBroker(Broker):
    _scheme = "amqp"

    vhost: str
    topicExchange: str

    def __init__(
        self,
        *,
        vhost: str = "/",
        topicExchange: str = "amq.topic",
        host: str = "localhost",
        port: int = 5672,
        username: str = "guest",
        password: str = "guest",
        **others: object,
    ) -> None:
        super().__init__(host=host, port=port, username=username, password=password, **others)
        self.vhost, self.topicExchange = vhost, topicExchange

    def _url(self, variable: str | None = None) -> str:
        # Every broker's default is no secret.
        return super()._url(None if (self.username, self.password) == ("guest", "guest") else variable)

    def _rest(self) -> str:
        exchange = quote(self.topicExchange or "amq.topic", safe="")
        return f"/{quote(self.vhost or '/', safe='')}?exchange={exchange}"


@dataclass(init=False)
class RedisBroker(Broker):
    _scheme = "redis"

    db: int

    def __init__(
        self,
        *,
        db: int = 0,
        host: str = "localhost",
        port: int = 6379,
        username: str = "",
        password: str = "",
        **others: object,
    ) -> None:
        super().__init__(host=host, port=port, username=username, password=password, **others)
        self.db = db

    def _rest(self) -> str:
        return f"/{self.db}"
