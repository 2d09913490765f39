"""Conditions that are given as text."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any, cast

from .._native import Error, parse_formula
from ._conditions import Function
from .entity import Entity

# The names that mean the same in Python and in a spec.
_COMMON = {"entities", "abs", "fabs", "len", "max", "mean", "min", "std", "sum", "var"}


def function(text: str, names: Mapping[str, Any], title: str) -> Function:
    """The function of `entities` that has this expression for its body."""
    tree = cast(Any, ast.parse("lambda entities: None", mode="eval"))
    tree.body.body = ast.parse(text.strip(), mode="eval").body
    return cast(Function, eval(compile(tree, f"<{title}>", "eval"), dict(names)))


def obstacles(text: str, entities: Mapping[str, Entity]) -> Iterator[str]:
    """Why a spec cannot read it, or would read it otherwise than Python does."""
    if "\\" in text:
        yield "a spec has no escapes in text"
    for node in ast.walk(ast.parse(text.strip(), mode="eval")):
        match node:
            case ast.Name(name) if name not in _COMMON:
                yield f"a spec does not have Python's `{name}`"
            case ast.Constant(None):
                yield "a spec does not have `None`"
            case ast.BitXor():
                yield "in a spec `^` is a power"
            case ast.Subscript(ast.Name("entities"), ast.Constant(name)) if name not in entities:
                yield f"the goal has no entity {name!r}"
            case ast.Call(
                ast.Attribute(ast.Subscript(_, ast.Constant(str(name))), "get_buffer"),
                [ast.Constant(str(key)), ast.Constant(int(size))],
            ) if name in entities and entities[name]._holds_fewer(key, size):
                yield f"it asks for {size} samples of `{key}`, whose buffer holds fewer"
    try:
        parse_formula(text)
    except Error as error:
        yield f"a spec cannot read it:\n{error}"
