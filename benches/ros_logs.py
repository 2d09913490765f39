"""`check` on ROS bags and MCAP files, beside rosbags and mcap only decoding the same messages.

Times are the CPU time of the whole process.
"""

import struct
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from mcap.reader import make_reader
from mcap.writer import CompressionType, Writer
from mcap_protobuf.decoder import DecoderFactory as Protobuf
from mcap_protobuf.schema import register_schema
from mcap_ros2.decoder import DecoderFactory as Ros2
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from support import Bench, chirp, in_turn, show

MESSAGES = 1_000_000
# The Python readers take so many, and so does the run that shows whether memory is flat.
FEWER = MESSAGES // 10
TWIST, IMAGE = "geometry_msgs/msg/TwistStamped", "sensor_msgs/msg/CompressedImage"
FORMULA = "G(cmd.twist.linear.x < 2)"
IMAGE_BYTES = 500_000
# With a camera, one image comes for so many small messages.
PER_IMAGE = 100

Logged = tuple[int, str, bytes]


def logged(count: int, encoding: str, camera: bool = False) -> Iterator[Logged]:
    """A velocity each millisecond, and perhaps images."""
    head = b"\0\0\0\0" if encoding == "ros1" else b"\0\1\0\0"
    frame = struct.pack("<I", 4) + b"map\0"
    pixels = struct.pack("<I", IMAGE_BYTES) + np.random.default_rng(1).bytes(IMAGE_BYTES)
    for index, x in enumerate(chirp(count).tolist()):
        nanos = 1_750_000_000 * 10**9 + index * 10**6
        header = head + struct.pack("<II", *divmod(nanos, 10**9)) + frame
        yield nanos, TWIST, header + struct.pack("<6d", x, 0, 0, 0, 0, -x)
        if camera and index % PER_IMAGE == 0:
            yield nanos, IMAGE, header + frame + pixels


def bag(path: Path, count: int, storage: str, camera: bool = False) -> None:
    is_ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    writer: Any = (
        rosbag1.Writer(path)
        if is_ros1
        else rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    )
    if is_ros1 and storage:
        writer.set_compression(writer.CompressionFormat[storage])
    with writer:
        topics = {
            it: writer.add_connection(name, it, typestore=store)
            for name, it in [("/cmd", TWIST), ("/camera", IMAGE)]
        }
        for nanos, kind, data in logged(count, "ros1" if is_ros1 else "cdr", camera):
            writer.write(topics[kind], nanos, data)


def twist_in_protobuf() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="twist.proto", syntax="proto3")
    for name, fields in [
        ("Vector", dict.fromkeys("xyz", "")),
        ("Twist", {"linear": "Vector", "angular": "Vector"}),
        ("Stamped", {"stamp": "", "twist": "Twist"}),
    ]:
        add = file.message_type.add(name=name).field.add
        for number, (field, kind) in enumerate(fields.items(), 1):
            add(
                name=field,
                number=number,
                type="TYPE_MESSAGE" if kind else "TYPE_DOUBLE",
                type_name=kind or None,
            )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Stamped"))


def mcap(path: Path, count: int, encoding: str) -> None:
    with path.open("wb") as file:
        writer = Writer(file, compression=CompressionType.ZSTD)
        writer.start()
        kind, text = (
            twist_in_protobuf(),
            get_typestore(Stores.ROS2_JAZZY).generate_msgdef(TWIST, ros_version=2)[0],
        )
        is_cdr = encoding == "cdr"
        schema = (
            writer.register_schema(TWIST, "ros2msg", text.encode())
            if is_cdr
            else register_schema(writer, kind)
        )
        channel = writer.register_channel("/cmd", encoding, schema)
        for nanos, _, data in logged(count, "cdr"):
            [x] = struct.unpack_from("<d", data, 20)
            twist = {"linear": {"x": x}, "angular": {"z": -x}}
            body = data if is_cdr else kind(stamp=nanos / 1e9, twist=twist).SerializeToString()
            writer.add_message(channel, nanos, body, nanos)
        writer.finish()


def python_seconds(path: Path) -> float:
    began = time.process_time()
    if path.suffix == ".mcap":
        with path.open("rb") as file:
            decoded = make_reader(file, decoder_factories=[Ros2(), Protobuf()]).iter_decoded_messages(
                ["/cmd"]
            )
            highest = max(it.decoded_message.twist.linear.x for it in decoded)
    else:
        with AnyReader([path]) as reader:
            messages = reader.messages([it for it in reader.connections if it.topic == "/cmd"])
            read: Callable[..., Any] = reader.deserialize
            highest = max(read(data, TWIST).twist.linear.x for _, _, data in messages)
    assert 1 < highest < 2
    return time.process_time() - began


def made(bench: Bench, name: str, count: int, write: Callable[[Path, int], None]) -> Path:
    path = bench.folder / f"ros-{count}-{name}"
    if not path.exists():
        write(path, count)
    return path


def ros(bench: Bench) -> None:
    check = partial(bench.tracegate, "check", "-f", FORMULA, runs=1)

    def seconds(log: Path) -> float:
        cost = check(log)
        assert "satisfied" in cost.output
        return cost.cpu_seconds

    rows = []
    for title, name, write in [
        ("rosbag2, MCAP", "mcap", partial(bag, storage="MCAP")),
        ("rosbag2, SQLite", "sqlite", partial(bag, storage="SQLITE3")),
        ("MCAP, zstd, CDR", "cdr.mcap", partial(mcap, encoding="cdr")),
        ("MCAP, zstd, protobuf", "protobuf.mcap", partial(mcap, encoding="protobuf")),
        ("ROS 1", "plain.bag", partial(bag, storage="")),
        ("ROS 1, lz4", "lz4.bag", partial(bag, storage="LZ4")),
        ("ROS 1, bz2", "bz2.bag", partial(bag, storage="BZ2")),
    ]:
        log, short = (made(bench, name, count, write) for count in (MESSAGES, FEWER))
        theirs, ours = in_turn([partial(python_seconds, short), partial(seconds, log)], 3)
        theirs, ours = theirs / FEWER, ours / MESSAGES
        memory = [check(it).megabytes for it in (short, log)]
        rows.append([title, 1e-6 / ours, 1e-6 / theirs, theirs / ours, *memory])
    show(["", "`check`, M messages/s", "Python, M/s", "Times as fast", "MB, 100,000", "MB, 1M"], rows)
    rows = []
    for title, name, storage in [
        ("MCAP", "mcap", "MCAP"),
        ("SQLite", "sqlite", "SQLITE3"),
        ("ROS 1", "plain.bag", ""),
    ]:
        plain = made(bench, name, FEWER, partial(bag, storage=storage))
        heavy = made(bench, f"camera-{name}", FEWER, partial(bag, storage=storage, camera=True))
        without, among = in_turn([partial(seconds, plain), partial(seconds, heavy)])
        rows.append([title, without * 1e3, among * 1e3, check(heavy).megabytes])
    show(["100,000 messages", "`check`, ms", "Among 500 MB of images, ms", "MB"], rows)
