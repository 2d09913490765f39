"""Small ULog and DataFlash files with every type of field, and values at random."""

import random
import struct

ULOG_TYPES = {
    "int8_t": "b",
    "uint8_t": "B",
    "int16_t": "h",
    "uint16_t": "H",
    "int32_t": "i",
    "uint32_t": "I",
    "int64_t": "q",
    "uint64_t": "Q",
    "float": "f",
    "double": "d",
    "bool": "?",
}
# DataFlash's letters, as `struct` spells them.
FLASH_TYPES = dict(zip("bBhHiIqQgfdcCeELM", "bBhHiIqQefdhHiIib", strict=True)) | {
    "n": "4s",
    "N": "16s",
    "Z": "64s",
    "a": "64s",
}


def value(rng: random.Random, code: str) -> bytes:
    """Any value of a `struct` type. Floats may be NaN or infinite, and text may fill its room."""
    size = struct.calcsize(f"<{code}")
    if code == "?":
        return bytes([rng.randrange(2)])
    if code.endswith("s"):
        length = rng.choice([0, rng.randrange(size), size])
        return bytes(rng.choices(b"abc XYZ_019", k=length)).ljust(size, b"\0")
    if code in "efd" and rng.random() < 0.1:
        return struct.pack(f"<{code}", rng.choice([float("nan"), float("inf"), -0.0]))
    return rng.randbytes(size)


def ulog(seed: int) -> bytes:
    """Nested types, instances, topics out of order, parameters that change, and appended data."""
    rng, began = random.Random(seed), 5_000_000

    def message(kind: str, body: bytes) -> bytes:
        return struct.pack("<HB", len(body), ord(kind)) + body

    def parameter(kind: str, name: str) -> bytes:
        key = f"{kind} {name}".encode()
        return message("P", bytes([len(key)]) + key + value(rng, ULOG_TYPES[kind]))

    plain = "".join(f"{kind} a_{kind};" for kind in ULOG_TYPES)
    formats = [
        "tree:uint64_t timestamp;limb[2] limbs;leaf top;char[12] label;uint8_t[3] _padding0;",
        "limb:leaf[2] leaves;int16_t[3] bend;",
        "leaf:float x;uint8_t id;uint8_t[3] _padding0;",
        f"plain:uint64_t timestamp;{plain}",
        "late_stamp:double[4] q;uint64_t timestamp;",
    ]
    leaf = ["f", *"BBBB"]
    # The types of the values before and after the stamp.
    topics = {
        "tree": ([], [*(leaf * 2 + ["h"] * 3) * 2, *leaf, "12s"]),
        "plain": ([], list(ULOG_TYPES.values())),
        "late_stamp": (["d"] * 4, []),
    }
    streams = [("tree", 0), ("plain", 0), ("plain", 1), ("plain", 3), ("late_stamp", 0)]
    body = b"".join(message("F", text.encode()) for text in formats)
    body += parameter("float", "GAIN") + parameter("int32_t", "MODE")
    body += b"".join(
        message("A", struct.pack("<BH", instance, number) + topic.encode())
        for number, (topic, instance) in enumerate(streams)
    )

    def data(number: int, stamp: int) -> bytes:
        before, after = (b"".join(value(rng, it) for it in codes) for codes in topics[streams[number][0]])
        return message("D", struct.pack("<H", number) + before + struct.pack("<Q", stamp) + after)

    body += data(0, 0) + data(0, began - 100) + data(1, began - 5)
    for step in range(1, 400):
        now, number = began + step * 10_000, rng.randrange(len(streams))
        body += data(number, now - number * 7_000)
        if step % 50 == 0:
            body += parameter("float", "GAIN") + message("O", struct.pack("<H", 20))
            body += data(0, now) + message(
                "L", struct.pack("<BQ", rng.choice(b"346"), now) + b"Step %d" % step
            )
    body += data(1, began + 4_000_000)[:-5]
    flags = struct.pack("<5Q", 0, 1, 16 + 43 + len(body), 0, 0)
    header = b"ULog\x01\x12\x35\x01" + struct.pack("<Q", began) + message("B", flags)
    # pyulog forgets the subscriptions when it comes to appended data.
    streams.append(("plain", 2))
    appended = message("A", struct.pack("<BH", 2, 5) + b"plain") + data(5, began + 4_100_000)
    return header + body + appended


def dataflash(seed: int) -> bytes:
    """Every letter, instances by number and by name, units that come late, and a last message cut short."""
    rng = random.Random(seed)
    types = {
        "FMTU": ("QBNN", "TimeUS,FmtType,UnitIds,MultIds"),
        "PARM": ("QNf", "TimeUS,Name,Value"),
        "INTS": ("QbBhHiIqQ", "TimeUS,A,B,C,D,E,F,G,H"),
        "REAL": ("QgfdcCeEL", "TimeUS,A,B,C,D,E,F,G,H"),
        "TEXT": ("QnNZa", "TimeUS,A,B,C,D"),
        "IMU": ("QBf", "TimeUS,I,AccX"),
        "MAV": ("QfB", "TimeUS,Load,chan"),
        "NVF": ("QNf", "TimeUS,Name,Value"),
    }
    numbers = {name: number for number, name in enumerate(types)}

    def define(number: int, name: str, letters: str, labels: str) -> bytes:
        length = 3 + struct.calcsize("<" + "".join(FLASH_TYPES[letter] for letter in letters))
        fields = (text.encode() for text in (name, letters, labels))
        return b"\xa3\x95\x80" + struct.pack("<BB4s16s64s", number, length, *fields)

    def message(name: str, stamp: int, *fields: bytes) -> bytes:
        fields = fields or tuple(value(rng, FLASH_TYPES[letter]) for letter in types[name][0][1:])
        return b"\xa3\x95" + struct.pack("<BQ", numbers[name], stamp) + b"".join(fields)

    def word(*choices: bytes) -> bytes:
        return rng.choice(choices).ljust(16, b"\0")

    log = define(0x80, "FMT", "BBnNZ", "Type,Length,Name,Format,Columns")
    log += b"".join(define(numbers[name], name, *layout) for name, layout in types.items())
    for step in range(100):
        now = 40_000_000 + step * 20_000
        log += b"".join(message(name, now - rng.randrange(5_000)) for name in ("INTS", "REAL", "TEXT"))
        log += b"".join(message("IMU", now, bytes([instance]), value(rng, "f")) for instance in range(3))
        log += message("MAV", now, value(rng, "f"), bytes([rng.choice([1, 3])]))
        log += message("NVF", now, word(b"rpm", b"fuel"), value(rng, "f"))
        log += message("PARM", now, word(b"GAIN", b"SIXTEEN_LETTERS_"), value(rng, "f"))
        if step == 10:
            for name, units in [("IMU", b"s#o"), ("MAV", b"s-#"), ("NVF", b"s#-")]:
                log += message("FMTU", now, bytes([numbers[name]]), word(units), word(b"F--"))
    return log + message("INTS", 43_000_000)[:-4]
