"""`check` on ULog and DataFlash logs, beside pyulog and pymavlink, which are told the one topic to read.

Times are the CPU time of the whole process.
"""

import struct
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from pymavlink.DFReader import DFReader_binary
from pyulog import ULog
from support import Bench, chirp, in_turn, show

MESSAGES = 2_000_000
# The floats in a message, after its stamp.
FIELDS = 10


def save(path: Path, definitions: bytes, headers: list[bytes], messages: int) -> Path:
    """A log in which the topics take turns, 10,000 messages a second."""
    rows = np.zeros(
        messages, [("header", f"V{len(headers[0])}"), ("stamp", "<u8"), ("values", "<f4", FIELDS)]
    )
    rows["header"] = np.resize(np.array(headers, rows.dtype["header"]), messages)
    rows["stamp"] = 1_000_000 + 100 * np.arange(messages)
    rows["values"] = chirp(messages)[:, None]
    with path.open("wb") as file:
        file.write(definitions)
        rows.tofile(file)
    return path


def ulog(folder: Path, topics: int, messages: int) -> Path:
    def message(kind: bytes, body: bytes) -> bytes:
        return struct.pack("<H", len(body)) + kind + body

    fields = "uint64_t timestamp;" + "".join(f"float x{field};" for field in range(FIELDS))
    start = b"ULog\x01\x12\x35\x01" + struct.pack("<Q", 1_000_000) + message(b"B", bytes(40))
    start += b"".join(message(b"F", f"T{topic}:{fields}".encode()) for topic in range(topics))
    start += b"".join(message(b"A", struct.pack("<BH", 0, topic) + b"T%d" % topic) for topic in range(topics))
    headers = [struct.pack("<HcH", 10 + 4 * FIELDS, b"D", topic) for topic in range(topics)]
    return save(folder / "log.ulg", start, headers, messages)


def dataflash(folder: Path, topics: int, messages: int) -> Path:
    def define(*fields: int | bytes) -> bytes:
        return b"\xa3\x95\x80" + struct.pack("<BB4s16s64s", *fields)

    labels = b"TimeUS" + b"".join(b",x%d" % field for field in range(FIELDS))
    start = define(0x80, 89, b"FMT", b"BBnNZ", b"Type,Length,Name,Format,Columns")
    for topic in range(topics):
        start += define(topic, 11 + 4 * FIELDS, b"T%d" % topic, b"Q" + b"f" * FIELDS, labels)
    return save(folder / "log.bin", start, [bytes([0xA3, 0x95, topic]) for topic in range(topics)], messages)


def with_pyulog(log: Path) -> float:
    return float(ULog(str(log), ["T0"]).get_dataset("T0").data["x0"].max())


def with_pymavlink(log: Path) -> float:
    # With no GPS to find, it would read the whole log once more to set its clock.
    class Reader(DFReader_binary):  # type: ignore[misc]
        def init_clock(self) -> None:
            self.init_clock_usec()

    reader = Reader(str(log))
    return float(max(message.x0 for message in iter(lambda: reader.recv_match(type="T0"), None)))


def seconds(work: Callable[[Path], float], log: Path) -> float:
    began = time.process_time()
    assert 1 < work(log) < 2
    return time.process_time() - began


def flight(bench: Bench) -> None:
    check = partial(bench.tracegate, "check", "-f", "G(T0.x0 < 2)")

    def ours(log: Path) -> float:
        cost = check(log, runs=1)
        assert "satisfied" in cost.output
        return cost.cpu_seconds

    rows = []
    for name, write, peer in [
        ("ULog, pyulog", ulog, with_pyulog),
        ("DataFlash, pymavlink", dataflash, with_pymavlink),
    ]:
        for topics in (10, 1):
            log = write(bench.folder, topics, MESSAGES)
            theirs, own = in_turn([partial(seconds, peer, log), partial(ours, log)], 3)
            small = check(log, runs=1).megabytes
            large = check(write(bench.folder, topics, 10 * MESSAGES), runs=1).megabytes
            log.unlink()
            rows.append(
                [
                    name,
                    f"1 of {topics}",
                    theirs * 1e9 / MESSAGES,
                    own * 1e9 / MESSAGES,
                    theirs / own,
                    small,
                    large,
                ]
            )
    show(
        [
            "",
            "Topics read",
            "Python, ns a message",
            "`check`, ns",
            "Times as fast",
            "MB, 2M messages",
            "MB, 20M",
        ],
        rows,
    )
