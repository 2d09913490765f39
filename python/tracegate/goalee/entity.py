"""A device, and what it has said."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from ._unknown import LOST, Attributes, Undecided, reads
from .brokers import Broker

# The samples that are kept of an attribute with no buffer of its own, until a condition asks for more.
_KEPT = 1_000


class Entity:
    """The messages of one topic. It hears them while a scenario that has it runs."""

    def __init__(
        self,
        name: str,
        etype: str,
        topic: str,
        attributes: Iterable[str],
        source: Broker | None = None,
        init_buffers: bool = False,
        buffer_length: int = 10,
        strict_mode: bool = False,
    ) -> None:
        self.name, self.etype, self.topic, self.source = name, etype, topic, source
        self.camel_name = self.to_camel_case(name)
        self.buffer_length = buffer_length
        self.attributes = Attributes(attributes)
        self.attributes_buff: dict[str, deque[Any]] = {key: deque(maxlen=_KEPT) for key in self.attributes}
        self._strict, self._is_in_use = strict_mode, False
        self._state: dict[str, Any] | None = None
        # The attributes whose buffers have a size that the program chose.
        self._sized: set[str] = set()
        for key in self.attributes if init_buffers else ():
            self.init_attr_buffer(key, buffer_length)

    @property
    def state(self) -> dict[str, Any] | None:
        """The latest message."""
        if self._state is None:
            reads.note_absent()
        return self._state

    @property
    def initialized(self) -> bool:
        return self.state is not None

    def __getitem__(self, key: str) -> Any:
        return self.attributes[key]

    def get_attr(self, attr_name: str) -> Any:
        return self.attributes[attr_name]

    def init_attr_buffer(self, attr_name: str, size: int) -> None:
        """Keep just the latest `size` samples of an attribute."""
        self.attributes_buff[attr_name] = deque(maxlen=size)
        self._sized.add(attr_name)

    def get_buffer(self, attr_name: str, size: int | None = None) -> list[Any]:
        """The latest `size` samples, or as many as have come, from the oldest."""
        kept = self.attributes_buff[attr_name]
        if attr_name not in self._sized:
            size = size or self.buffer_length
            if size > (kept.maxlen or 0):
                forgotten = [LOST] if len(kept) == kept.maxlen else []
                kept = self.attributes_buff[attr_name] = deque([*forgotten, *kept], size)
        samples = list(islice(reversed(kept), size or None))[::-1]
        if LOST in samples:
            if reads.is_judging:
                raise Undecided
            return [sample for sample in samples if sample is not LOST]
        if not samples and (stand_in := reads.note_absent()) is not None:
            return [stand_in]
        if len(samples) < min(size or 2, kept.maxlen or 2) or None in samples:
            reads.may_fail = True
        return samples

    def update_state(self, new_state: dict[str, Any]) -> None:
        """Take a message in. A run calls this for each, before the conditions."""
        attributes, absent, buffers = self.attributes, self.attributes.absent, self.attributes_buff
        self._state = new_state
        for key, value in new_state.items():
            if key not in attributes:
                continue
            # That is how a table's unknown sample comes.
            if value is ...:
                new_state[key] = None
                self._lose([key])
                continue
            attributes[key] = value
            buffers[key].append(value)
            if absent:
                absent.discard(key)

    def _lose(self, keys: Iterable[str]) -> None:
        """Samples of these attributes may have been missed."""
        for key in keys:
            self.attributes[key] = None
            self.attributes.absent.add(key)
            if (kept := self.attributes_buff[key]) and kept[-1] is not LOST:
                kept.append(LOST)

    def _miss(self) -> None:
        self._lose(self.attributes)
        self._state = None

    def _holds_fewer(self, attr_name: str, size: int) -> bool:
        return attr_name in self._sized and (self.attributes_buff[attr_name].maxlen or size) < size

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        """A run judges its own trace alone, so it starts with nothing known."""
        for kept in self.attributes_buff.values():
            kept.clear()
        self._miss()
        self._is_in_use = True
        try:
            yield
        finally:
            self._is_in_use = False

    def start(self) -> None:
        """A scenario subscribes for its entities when it runs, so there is nothing to do before."""

    def to_camel_case(self, snake_str: str) -> str:
        return "".join(map(str.capitalize, snake_str.split("_")))
