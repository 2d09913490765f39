"""Compare tracegate with rosbags and mcap on every field of ROS bags and MCAP files.

    python scripts/compare_ros.py BINARY [FILES...]

It writes bags of every built-in type in every container, and reads those and FILES with the Python
libraries. Each field becomes a property which says that it has the value that Python read, from the
nanosecond of each message to the one before the next. All must be satisfied.
"""

import json
import math
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import Message
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory as Protobuf
from mcap_ros1.decoder import DecoderFactory as Ros1
from mcap_ros2.decoder import DecoderFactory as Ros2
from ros_samples import humble, write_all
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Reader
from rosbags.typesys import get_types_from_msg

# So many messages of a topic, and so many elements of a list, are compared.
MESSAGES = 40
ELEMENTS = 40

# What a signal is when it is unknown.
UNKNOWN = math.nan
Single = bool | int | float | str
Logged = tuple[int, str, Any]


def parts(message: Any, is_ros1: bool) -> list[tuple[str, Any]]:
    """The fields of a message, as any of the libraries gives it, or the entries of a map."""
    if isinstance(message, Message):
        own = message.DESCRIPTOR.fields
        absent = [it.name for it in own if it.containing_oneof and not message.HasField(it.name)]
        return [(it.name, UNKNOWN if it.name in absent else getattr(message, it.name)) for it in own]
    if isinstance(message, Mapping):
        return list(message.items())
    if is_dataclass(message):
        names = [it.name for it in fields(message)]
    else:
        names = [it for kind in type(message).__mro__ for it in getattr(kind, "__slots__", [])]
    # rosbags has constants among the fields, and gives ROS 1's times the names of ROS 2's.
    names = [it for it in names if not it.isupper() and not it.startswith(("_", "structure_needs"))]
    renamed = {"sec": "secs", "nanosec": "nsecs"} if is_ros1 and names == ["sec", "nanosec"] else {}
    return [(renamed.get(it, it), getattr(message, it)) for it in names]


def flatten(name: str, value: Any, is_ros1: bool) -> Iterator[tuple[str, Single]]:
    """Each signal at or under `name`, with its value."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, bool | int | float | str):
        yield name, value
    elif isinstance(value, Sequence):
        yield f"len({name})", len(value)
        for index, item in enumerate(value[:ELEMENTS]):
            yield from flatten(f"{name}[{index}]", item, is_ros1)
    else:
        for key, part in parts(value, is_ros1):
            yield from flatten(f"{name}.{key}", part, is_ros1)


def by_rosbags(path: Path) -> Iterator[Logged]:
    with AnyReader([path], default_typestore=humble()) as reader:
        for connection, time, data in reader.messages():
            yield time, connection.topic, reader.deserialize(data, connection.msgtype)


def by_humble(path: Path) -> Iterator[Logged]:
    """A `.db3` file that is named by itself. Its own definitions may be wrong, so Humble's come first."""
    store = humble()
    with Reader(path) as reader:
        for connection, time, data in reader.messages():
            if connection.msgtype not in store.fielddefs:
                # rosbags takes ROS 2's `byte` as signed, which it is not.
                text = re.sub(r"(?m)^byte\b", "uint8", connection.msgdef.data)
                types = get_types_from_msg(text, connection.msgtype)
                store.register({name: it for name, it in types.items() if name not in store.fielddefs})
            yield time, connection.topic, store.deserialize_cdr(data, connection.msgtype)


def by_mcap(path: Path) -> Iterator[Logged]:
    with path.open("rb") as file:
        reader = make_reader(file, decoder_factories=[Ros2(), Ros1(), Protobuf()])
        for _, channel, message, decoded in reader.iter_decoded_messages():
            yield message.log_time, channel.topic, decoded


def claim(signal: str, value: Single) -> str:
    if isinstance(value, str):
        return f'{signal} == "{value.replace(chr(34), chr(34) * 2)}"'
    if math.isnan(value):
        return f"!known({signal})"
    if math.isinf(value):
        return f"{signal} == {math.copysign(1, value)} / 0"
    return f"{signal} == {float(value)!r}"


def spec(messages: list[Logged], is_ros1: bool, is_strict: bool) -> tuple[str, int]:
    """A spec that the bag satisfies only if it is read as `messages`, and how many values it holds."""
    start, end = messages[0][0], messages[-1][0]
    topics: dict[str, dict[int, Any]] = defaultdict(dict)
    for time, topic, message in messages:
        topics[topic][time - start] = message
    claims: dict[str, list[str]] = defaultdict(list)
    lines, count = [], 0
    for number, (topic, by_time) in enumerate(topics.items()):
        names = [name for name, _ in parts(next(iter(by_time.values())), is_ros1)]
        strict = f", strict = true, attributes = {json.dumps(names)}" if is_strict and names else ""
        lines.append(f"entities.t{number} = {{ topic = {json.dumps(topic)}{strict} }}")
        times = [*by_time, end - start + 1]
        for index in range(0, len(by_time), math.ceil(len(by_time) / MESSAGES)):
            for signal, value in flatten(f"t{number}", by_time[times[index]], is_ros1):
                window = f"G[{times[index]}ns,{times[index + 1] - 1}ns]"
                claims[signal].append(f"{window}({claim(signal, value)})")
                count += 1
    for number, (signal, all_claims) in enumerate(claims.items()):
        # With a first value, a property is judged at the trace's first instant, where its windows are placed.
        first = '"before"' if '"' in "".join(all_claims) else "-12345.5"
        formula = json.dumps(" && ".join(all_claims), ensure_ascii=False)
        lines.append(f'properties.p{number} = {{ formula = {formula}, init = {{ "{signal}" = {first} }} }}')
    return "\n".join(lines), count


def differences(binary: str, path: Path, text: str, scratch: Path) -> list[str]:
    (scratch / "spec.toml").write_text(text, encoding="utf-8")
    command = [
        binary,
        "check",
        "-s",
        str(scratch / "spec.toml"),
        "--ties",
        "last",
        "--format",
        "json",
        str(path),
    ]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if ran.returncode == 2 or not ran.stdout:
        return [ran.stderr]
    [run] = json.loads(ran.stdout)["runs"]
    failed = tuple(
        f"properties.{name} " for name, it in run["properties"].items() if it["verdict"] != "satisfied"
    )
    dropped = [warning for warning in run["warnings"] if "dropped" in warning or "cut short" in warning]
    return dropped + [line for line in text.splitlines() if line.startswith(failed)]


def compare(binary: str, path: Path, scratch: Path) -> bool:
    is_mcap = path.suffix == ".mcap"
    reader = {".mcap": by_mcap, ".db3": by_humble}.get(path.suffix, by_rosbags)
    messages = sorted(reader(path), key=lambda logged: logged[0])
    if not messages:
        raise SystemExit(f"Python finds no messages in {path}; name its files instead")
    found = []
    # A strict entity has every field shown to it by name, and any other jumps to those that it reads.
    for is_strict in (False, True):
        text, count = spec(messages, path.suffix == ".bag", is_strict)
        found += differences(binary, path, text, scratch)
    # The comparison must be able to fail.
    false = text.replace("ns](", "ns](!", 1)
    if not any(line.startswith("properties.p0 ") for line in differences(binary, path, false, scratch)):
        found.append("a false claim was satisfied")
    peer = "mcap" if is_mcap else "rosbags"
    print(f"{path.name}: {count:,} values, {len(found)} differences from {peer}", flush=True)
    for line in found[:10]:
        print(f"  {line[:400]}")
    return not found


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        paths = [*map(Path, sys.argv[2:]), *write_all(Path(folder))]
        agreed = [compare(sys.argv[1], path, Path(folder)) for path in paths]
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
