"""A spec's tables as TOML."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

# The tables whose entries are tables with a header each.
_NAMED = ("brokers", "entities", "goals", "scenarios")


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_pairs(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _pairs(table: Mapping[str, Any]) -> Iterator[str]:
    return (f"{_key(key)} = {_value(value)}" for key, value in table.items())


def dumps(spec: Mapping[str, Mapping[str, Any]]) -> str:
    sections = []
    for kind, table in spec.items():
        parts = (
            {f"{kind}.{_key(name)}": part for name, part in table.items()}
            if kind in _NAMED
            else {kind: table}
        )
        sections += ["\n".join([f"[{header}]", *_pairs(part), ""]) for header, part in parts.items()]
    return "\n".join(sections)
