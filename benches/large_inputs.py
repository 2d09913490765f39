"""Large bags and a fleet's recording, each with one signal that follows the chirp at 1 Hz."""

import json
import sqlite3
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from mcap.writer import CompressionType, Writer
from support import chirp

SECOND = 10**9
START = 1_750_000_000 * SECOND
# About as many as the recorder puts in a part.
PART_ROWS = 300_000
# With this in a spec, the signal of either input is `robot.x`.
BAG_ENTITY = '[entities.robot]\ntopic = "position"\n'
FLEET_ENTITY = '[entities.robot]\ntopic = "robots.{id}.position"\n'


def _points(messages: int) -> Iterator[tuple[int, bytes]]:
    for index, x in enumerate(chirp(messages).tolist()):
        yield START + index * SECOND, b"\0\1\0\0" + struct.pack("<3d", x, -x, 0)


def large_bag(path: Path, messages: int) -> Path:
    """An MCAP file of points in CDR, in zstd chunks."""
    if path.exists():
        return path
    with path.open("wb") as file:
        writer = Writer(file, compression=CompressionType.ZSTD)
        writer.start()
        definition = b"float64 x\nfloat64 y\nfloat64 z"
        schema = writer.register_schema("geometry_msgs/msg/Point", "ros2msg", definition)
        channel = writer.register_channel("/position", "cdr", schema)
        for nanos, point in _points(messages):
            writer.add_message(channel, nanos, point, nanos)
        writer.finish()
    return path


def large_sqlite_bag(path: Path, messages: int) -> Path:
    """The same messages in a `.db3` file."""
    if path.exists():
        return path
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT);
            CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
            INSERT INTO topics VALUES (1, '/position', 'geometry_msgs/msg/Point', 'cdr');
        """)
        database.executemany("INSERT INTO messages VALUES (NULL, 1, ?, ?)", _points(messages))
    return path


def fleet_recording(path: Path, robots: int, messages: int) -> Path:
    """A finished recording on the clock of arrival, with so many JSON messages of each robot."""
    if path.exists():
        return path
    path.mkdir()
    (path / "_recording.json").write_text(json.dumps({"version": 1, "lateness_ns": 0}))
    values, stop = chirp(robots * messages).tolist(), robots * messages + 1

    def entry(row: int) -> tuple[int, str, str, bytes]:
        arrival = START + row * SECOND // robots
        if row in (0, stop):
            return arrival, "stop" if row else "start", "", b""
        step, robot = divmod(row - 1, robots)
        x = values[robot * messages + step]
        return arrival, "message", f"robots/{robot}/position", b'{"x": %.4f, "y": %.4f, "z": 0}' % (x, -x)

    for number, first in enumerate(range(0, stop + 1, PART_ROWS)):
        entries = [entry(row) for row in range(first, min(first + PART_ROWS, stop + 1))]
        write_part(path / f"part-{number:06}.parquet", entries)
    return path


def write_part(path: Path, entries: list[tuple[int, str, str, bytes]]) -> None:
    """Each entry is an arrival, a kind, a topic and a payload. docs/recordings.md has the layout."""
    checksum, codes = 0, {"start": 0, "message": 1, "stop": 6}
    for arrival, kind, topic, payload in entries:
        header = struct.pack("<qqBBIII", arrival, arrival, codes[kind], 1, 3, len(topic), len(payload))
        checksum = zlib.crc32(header + b"lab" + topic.encode() + payload, checksum)
    arrivals, kinds, topics, payloads = zip(*entries, strict=True)
    times, never = pa.array(arrivals, pa.timestamp("ns", "UTC")), [False] * len(entries)
    columns = {"arrival": times, "time": times, "kind": kinds, "broker": ["lab"] * len(entries)}
    columns |= {"topic": topics, "payload": payloads, "retained": never, "late": never}
    pq.write_table(
        pa.table(columns, metadata={"tracegate.crc32": f"{checksum:08x}"}),
        path,
        compression="zstd",
        use_dictionary=["kind", "broker", "topic"],
        column_encoding=dict.fromkeys(["arrival", "time"], "DELTA_BINARY_PACKED"),
    )
