"""Turns axes and command-line options into a function's arguments."""

from __future__ import annotations

import contextlib
import inspect
import sys
from typing import Callable

from ._errors import BenchmarkError
from ._registry import benchmarks


def read_options() -> dict[str, str]:
    """`--name value` and `--name=value`; a lone `--name` is "true"."""
    options = {}
    for word, following in zip(sys.argv[1:], [*sys.argv[2:], "--"]):
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            following = "true" if following.startswith("--") else following
            options[name.replace("-", "_")] = value if equals else following
    return options


def _convert(name: str, text: str, kind: str) -> object:
    readers: dict[str, tuple[Callable[[str], object], str]] = {
        "int": (int, "an integer"),
        "float": (float, "a number"),
        "bool": (
            lambda t: {"true": True, "1": True, "false": False, "0": False}[t],
            "true or false",
        ),
        "str": (str, "text"),
    }
    for reader, _ in [readers[kind]] if kind in readers else readers.values():
        with contextlib.suppress(ValueError, KeyError):
            return reader(text)
    raise BenchmarkError(f'"{name}" must be {readers[kind][1]}, not "{text}"')


def bind(label: str, function: Callable[..., object], axes: dict[str, str]) -> dict[str, object]:
    """Each parameter is the option of its name, else the axis, else its default."""
    given = {**axes, **read_options()}
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        hint = parameter.annotation
        hint = type(parameter.default) if hint is parameter.empty else hint
        if parameter.kind is parameter.VAR_KEYWORD:
            arguments.update({k: _convert(k, given[k], "") for k in axes if k not in arguments})
        elif name in given:
            arguments[name] = _convert(name, given[name], getattr(hint, "__name__", str(hint)))
        elif parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL:
            raise BenchmarkError(
                f'"{label}" needs a value for "{name}": make it an axis, or pass --{name} VALUE'
            )
    return arguments


def applies_at(label: str, axes: dict[str, str]) -> bool:
    applies = benchmarks[label].applies
    return applies is None or applies(**bind(label, applies, axes))


def read_count(fields: dict[str, str], key: str, least: int, most: int, default: str = "") -> int:
    text = fields.get(key, default)
    if not (text.isdecimal() and least <= int(text) <= most):
        raise BenchmarkError(f'{key} must be an integer from {least} to {most}, not "{text}"')
    return int(text)
