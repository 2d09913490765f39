"""Compare what tracegate reads from flight logs with what pyulog and pymavlink do.

Every sample of every field is compared, in some generated files and in any that are named. The
other reader's samples are saved as a table and merged with the log, and `check` requires the two
to be equal at every instant. `inspect` must list the same signals, with as many samples.

It needs pyulog, pymavlink and pyarrow, and exits with 1 if there is a difference.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from array import array
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import flight_samples
import pyarrow as pa
import pyarrow.parquet as pq
from pymavlink.DFReader import DFReader_binary
from pyulog import ULog

Value = float | str
# By signal: each sample's microseconds, if its stamp can be believed, and its value.
Signals = dict[str, list[tuple[int | None, Value]]]

# Every message counts, and every value holds.
FLAGS = ["--ties", "each", "--max-dropout", "1h"]
# A stamp so many microseconds after the last of the busiest topic is from an earlier boot.
EARLIER_BOOT = 600_000_000


def text(stored: bytes) -> str:
    return stored.partition(b"\0")[0].decode(errors="replace")


def from_pyulog(path: Path) -> Signals:
    log = ULog(str(path))
    signals: Signals = defaultdict(list)
    end = int(max(log.data_list, key=lambda it: len(it.data["timestamp"])).data["timestamp"].max())

    def add(name: str, stamps: Iterable[int], values: Iterable[Value]) -> None:
        for stamp, value in sorted(zip(stamps, values, strict=True), key=lambda sample: sample[0]):
            signals[name].append((max(stamp, began) if stamp < end + EARLIER_BOOT else None, value))

    began = max(log.start_timestamp, min(int(it.data["timestamp"].min()) for it in log.data_list))
    for topic in log.data_list:
        prefix = f"{topic.name}_{topic.multi_id}" if topic.multi_id else topic.name
        stamps, letters = topic.data["timestamp"].tolist(), defaultdict(list)
        for field in topic.field_data:
            name, values = field.field_name, topic.data[field.field_name]
            if field.type_str == "char":
                letters[re.sub(r"\[\d+\]$", "", name)].append(values.tobytes())
            elif name != "timestamp" and "_padding" not in name:
                numbers = values != 0 if field.type_str == "bool" else values
                add(f"{prefix}.{name}", stamps, map(float, numbers.tolist()))
        for name, columns in letters.items():
            add(f"{prefix}.{name}", stamps, (text(bytes(row)) for row in zip(*columns, strict=True)))
    for stamp, name, value in [(0, *it) for it in log.initial_parameters.items()] + log.changed_parameters:
        add(f"parameters.{name}", [stamp], [float(value)])
    printed = log.logged_messages + [it for tagged in log.logged_messages_tagged.values() for it in tagged]
    stamps = [it.timestamp for it in printed]
    add("logged_messages.level", stamps, (float(it.log_level & 7) for it in printed))
    add("logged_messages.text", stamps, (it.message for it in printed))
    return signals


def from_pymavlink(path: Path) -> Signals:
    log, now = DFReader_binary(str(path)), 0
    signals: Signals = defaultdict(list)
    while message := log.recv_msg():
        fields, name = message.to_dict(), message.get_type()
        del fields["mavpackettype"]
        stamp = fields.pop("TimeUS", now)
        now = max(now, stamp)
        if name == "PARM":
            signals[f"parameters.{message.Name}"].append((stamp, message.Value))
        if message.fmt.instance_field:
            name += f"[{json.dumps(fields[message.fmt.instance_field])}]"
        for field, value in fields.items() if name != "FMT" else ():
            if isinstance(value, array):
                for index, element in enumerate(value):
                    signals[f"{name}.{field}[{index}]"].append((stamp, float(element)))
            elif isinstance(value, bytes | str):
                signals[f"{name}.{field}"].append((stamp, text(value) if isinstance(value, bytes) else value))
            else:
                signals[f"{name}.{field}"].append((stamp, float(value)))
    for samples in signals.values():
        samples.sort(key=lambda sample: sample[0] or 0)
    return signals


def run(*command: object) -> str:
    ran = subprocess.run([*map(str, command), *FLAGS], capture_output=True, text=True, check=False)
    if ran.returncode not in (0, 1, 3):
        raise SystemExit(ran.stderr)
    return ran.stdout


def unequal(binary: Path, log: Path, signals: Signals, scratch: Path) -> list[str]:
    """The signals that differ at some instant."""
    columns: list[dict[int, Value]] = []
    properties = []
    for index, (name, samples) in enumerate(signals.items()):
        columns.append({})
        nanos = -1
        for stamp, value in samples:
            nanos = max((stamp or 0) * 1000, nanos + 1)
            columns[-1][nanos] = value
        ours, theirs = f"`log.{name}`", f"ref.c{index}"
        formula = f"{ours} == {theirs} || !known({ours}) && !known({theirs})"
        if any(stamp is None for stamp, _ in samples):
            formula += f" || !known({ours})"
        if isinstance(samples[0][1], str):
            formula += f" || {ours} == '?' && {theirs} == '?'"
        properties.append(f"p{index} = {json.dumps(f'G({formula})')}")
    times = sorted({nanos for column in columns for nanos in column})
    table = {f"c{index}": [column.get(nanos) for nanos in times] for index, column in enumerate(columns)}
    pq.write_table(pa.table({"time_ns": times} | table), scratch / "ref.parquet")
    spec = scratch / "spec.toml"
    spec.write_text("\n".join(['[settings]\nstart_grace = "1000h"\n[properties]', *properties]))
    merged = ["--merge", f"log={log}", "--merge", f"ref={scratch / 'ref.parquet'}"]
    results = json.loads(run(binary, "check", "-s", spec, *merged, "--format", "json"))["runs"][0][
        "properties"
    ]
    return [name for index, name in enumerate(signals) if results[f"p{index}"]["verdict"] != "satisfied"]


def compare(binary: Path, log: Path, scratch: Path) -> bool:
    with log.open("rb") as file:
        signals = from_pyulog(log) if file.read(4) == b"ULog" else from_pymavlink(log)
    listed = re.findall(r"^  (\S.*?) +(?:number|Boolean|text) +([\d,]+) ", run(binary, "inspect", log), re.M)
    ours = {name: int(count.replace(",", "")) for name, count in listed}
    theirs = {name: len(samples) for name, samples in signals.items()}
    faults = [
        f"{name} has {ours.get(name, 0)} samples, and should have {theirs.get(name, 0)}"
        for name in ours | theirs
        if ours.get(name) != theirs.get(name)
    ]
    topics: dict[str, Signals] = defaultdict(dict)
    for name, samples in signals.items():
        topics[name.partition(".")[0]][name] = samples
    for topic in topics.values():
        faults += [f"{name} has other values" for name in unequal(binary, log, topic, scratch)]
    # The comparison must be able to fail.
    name, samples = next(it for it in signals.items() if it[1][-1][0] and not isinstance(it[1][-1][1], str))
    if not unequal(binary, log, {name: [*samples[:-1], (samples[-1][0], 0.123456)]}, scratch):
        faults.append(f"a wrong sample of {name} was not noticed")
    print(
        f"{log.name}: {len(signals):,} signals, {sum(theirs.values()):,} samples, {len(faults)} differences"
    )
    print("".join(f"  {fault}\n" for fault in faults[:20]), end="", flush=True)
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("files", type=Path, nargs="*")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for seed in range(2):
            (scratch / f"generated-{seed}.ulg").write_bytes(flight_samples.ulog(seed))
            (scratch / f"generated-{seed}.bin").write_bytes(flight_samples.dataflash(seed))
        logs = [*sorted(scratch.iterdir()), *options.files]
        sys.exit(0 if all([compare(options.binary, log, scratch) for log in logs]) else 1)


if __name__ == "__main__":
    main()
