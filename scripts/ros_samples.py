"""Bags of random messages, in every container and encoding, as the Python libraries write them."""

import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from mcap_protobuf.schema import register_schema
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

START = 1_750_000_000 * 10**9
PACKAGES = ["std_msgs", "geometry_msgs", "sensor_msgs", "nav_msgs", "tf2_msgs", "diagnostic_msgs"]
BUILT_IN = Path(__file__).parents[1] / "traces/src/formats/schemas/common.txt"
NUMBERS = [
    "bool",
    "float32",
    "float64",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
]
# A byte before each field puts it at an awkward offset.
MIXED = "\n".join(
    f"uint8 before{index}\n{kind}{shape} field{index}"
    for index, (kind, shape) in enumerate(
        (kind, shape) for kind in [*NUMBERS, "string", "geometry_msgs/Point32"] for shape in ("", "[2]", "[]")
    )
)
SCALARS = "double float int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string"
PROTO = """
name: "demo.proto" package: "demo" syntax: "proto3"
enum_type { name: "Mode" value { name: "IDLE" number: 0 } value { name: "BACK" number: -1 } }
message_type { name: "Point" field { name: "x" number: 1 type: TYPE_DOUBLE } }
message_type {
  name: "All"
  nested_type {
    name: "GainsEntry" options { map_entry: true }
    field { name: "key" number: 1 type: TYPE_STRING } field { name: "value" number: 2 type: TYPE_FLOAT }
  }
  oneof_decl { name: "power" } oneof_decl { name: "_spare" }
  field { name: "mode" number: 1 type_name: ".demo.Mode" type: TYPE_ENUM }
  field { name: "at" number: 2 type_name: ".demo.Point" type: TYPE_MESSAGE }
  field { name: "path" number: 3 type_name: ".demo.Point" type: TYPE_MESSAGE label: LABEL_REPEATED }
  field { name: "gains" number: 4 type_name: ".demo.All.GainsEntry" type: TYPE_MESSAGE label: LABEL_REPEATED }
  field { name: "volts" number: 5 type: TYPE_DOUBLE oneof_index: 0 }
  field { name: "amps" number: 6 type: TYPE_DOUBLE oneof_index: 0 }
  field { name: "spare" number: 7 type: TYPE_INT32 oneof_index: 1 proto3_optional: true }
  field { name: "loose" number: 8 type: TYPE_SINT32 label: LABEL_REPEATED options { packed: false } }
  field { name: "blob" number: 9 type: TYPE_BYTES }
}
"""

chance = random.Random(7)


def single(kind: str) -> Any:
    if kind == "string":
        return "text " + "".join(chance.choices('ab"é🙂', k=chance.randrange(6)))
    if kind == "bool":
        return chance.random() < 0.5
    if kind.startswith("float"):
        number = chance.choices([chance.gauss(0, 100), float("nan"), float("-inf")], [20, 1, 1])[0]
        return np.dtype(kind).type(number).item()
    # rosbags takes ROS 2's `byte` as signed, which it is not.
    limits = np.iinfo({"byte": "int8", "char": "uint8"}.get(kind, kind))
    return chance.randint(0 if kind == "byte" else limits.min, limits.max)


def value(store: Typestore, node: Any) -> Any:
    kind, detail = node
    if kind == Nodetype.BASE:
        return single(detail[0])
    if kind == Nodetype.NAME:
        parts = {name: value(store, part) for name, part in store.fielddefs[detail][1]}
        # ROS 1's times have no sign.
        parts |= {name: abs(parts[name]) // 2 for name in ("sec", "nanosec") if name in parts}
        return store.types[detail](**parts)
    item, length = detail
    items = [value(store, item) for _ in range(length if kind == Nodetype.ARRAY else chance.randrange(3))]
    if item[0] != Nodetype.BASE or item[1][0] == "string":
        return items
    return np.array(items, {"byte": "uint8", "char": "uint8"}.get(item[1][0], item[1][0]))


def messages(store: Typestore, names: list[str]) -> Iterator[tuple[int, str, Any]]:
    for index, name in enumerate(names * 3):
        yield START + index * 1_000_003, name, value(store, (Nodetype.NAME, name))


def store_with_mixed(release: Stores) -> tuple[Typestore, list[str]]:
    store = get_typestore(release)
    store.register(get_types_from_msg(MIXED, "demo/msg/Mixed"))
    return store, ["demo/msg/Mixed", "sensor_msgs/msg/JointState", "tf2_msgs/msg/TFMessage"]


def bag2(
    path: Path, store: Typestore, names: list[str], storage: str, mode: str, little: bool = True
) -> Path:
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[mode], rosbag2.CompressionFormat.ZSTD)
    with writer:
        topics = {name: writer.add_connection(f"/{name}", name, typestore=store) for name in names}
        for time, name, message in messages(store, names):
            writer.write(topics[name], time, store.serialize_cdr(message, name, little_endian=little))
    return path


def humble() -> Typestore:
    """The types of the last release whose bags hold no definitions, and those that were added since."""
    store, latest = get_typestore(Stores.ROS2_HUMBLE), get_typestore(Stores.LATEST)
    store.register({name: it for name, it in latest.fielddefs.items() if name not in store.fielddefs})
    return store


def without_definitions(path: Path) -> Path:
    """A bag of every built-in type, as ROS 2 Humble writes it."""
    store = humble()
    names = [line.split()[0].replace("/", "/msg/") for line in BUILT_IN.read_text().splitlines() if line]
    lacking = [name for name in store.fielddefs if name.split("/")[0] in PACKAGES and name not in names]
    assert not lacking, f"not built in: {lacking}"
    with closing(
        sqlite3.connect(bag2(path, store, names, "SQLITE3", "NONE") / f"{path.name}.db3")
    ) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    return path


def bag1(path: Path, compression: str | None) -> Path:
    store, names = store_with_mixed(Stores.ROS1_NOETIC)
    names = [*names[:2], "nav_msgs/msg/Odometry", "diagnostic_msgs/msg/DiagnosticArray"]
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 2_000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        topics = {name: writer.add_connection(f"/{name}", name, typestore=store) for name in names}
        for time, name, message in messages(store, names):
            writer.write(topics[name], time, store.serialize_ros1(message, name))
    return path


def protobuf_type() -> Any:
    file = text_format.Parse(PROTO, descriptor_pb2.FileDescriptorProto())
    for index, kind in enumerate(SCALARS.split()):
        add, name = file.message_type[1].field.add, f"TYPE_{kind.upper()}"
        add(name=f"one_{kind}", number=20 + index, type=name)
        add(name=f"many_{kind}", number=2_000 + index, type=name, label="LABEL_REPEATED")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("demo.All"))


def protobuf_fields() -> dict[str, Any]:
    """Each is left out now and then."""
    parts = {
        "mode": chance.choice([-1, 7]),
        "at": {"x": single("float64")},
        "path": [{"x": 1.5}, {}],
        "gains": {"p": single("float32"), "i": 0.0},
        chance.choice(["volts", "amps"]): single("float64"),
        "spare": chance.choice([0, -3]),
        "loose": [-1, 2],
        "blob": chance.randbytes(3),
    }
    for kind in SCALARS.split():
        like = kind.replace("sfixed", "int").replace("fixed", "uint").replace("sint", "int")
        like = {"double": "float64", "float": "float32"}.get(like, like)
        parts |= {f"one_{kind}": single(like), f"many_{kind}": [single(like), single(like)]}
    return {name: part for name, part in parts.items() if chance.random() < 0.7}


def mcap(path: Path, encoding: str, **layout: Any) -> Path:
    with path.open("wb") as file:
        writer = McapWriter(file, chunk_size=2_000, enable_data_crcs=True, **layout)
        writer.start()
        if encoding == "protobuf":
            kind = protobuf_type()
            topics = {"": writer.register_channel("/all", encoding, register_schema(writer, kind))}
            logged = [
                (START + index * 7, "", kind(**protobuf_fields()).SerializeToString()) for index in range(12)
            ]
        else:
            ros = 1 if encoding == "ros1" else 2
            store, names = store_with_mixed(Stores.ROS1_NOETIC if ros == 1 else Stores.ROS2_HUMBLE)
            topics, names = {}, names[:2]
            for name in names:
                text = store.generate_msgdef(name, ros_version=ros)[0].encode()
                schema = writer.register_schema(name.replace("/msg", ""), f"ros{ros}msg", text)
                topics[name] = writer.register_channel(f"/{name}", encoding, schema)
            serialize = store.serialize_ros1 if ros == 1 else store.serialize_cdr
            logged = [(time, name, bytes(serialize(it, name))) for time, name, it in messages(store, names)]
        chance.shuffle(logged)
        for time, name, data in logged:
            writer.add_message(topics[name], time, data, time)
        writer.finish()
    return path


def write_all(folder: Path) -> Iterator[Path]:
    store, names = store_with_mixed(Stores.ROS2_JAZZY)
    yield without_definitions(folder / "built-in")
    yield bag2(folder / "big-endian", store, names, "SQLITE3", "NONE", little=False)
    for storage, mode in [("SQLITE3", "FILE"), ("SQLITE3", "MESSAGE"), ("MCAP", "FILE"), ("MCAP", "STORAGE")]:
        yield bag2(folder / f"{storage}-zstd-{mode}".lower(), store, names, storage, mode)
    for compression in (None, "BZ2", "LZ4"):
        yield bag1(folder / f"ros1-{compression}.bag".lower(), compression)
    yield mcap(folder / "cdr-lz4.mcap", "cdr", compression=CompressionType.LZ4)
    yield mcap(folder / "ros1-unchunked.mcap", "ros1", use_chunking=False)
    yield mcap(folder / "protobuf.mcap", "protobuf")
