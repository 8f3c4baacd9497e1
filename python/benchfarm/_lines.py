"""The lines of docs/worker-protocol.md."""

from __future__ import annotations

from urllib.parse import quote, unquote


def encode_line(verb: str, **fields: object) -> bytes:
    words = [
        f"{key}={quote(str(value)[:4000], safe='/,[]', errors='replace')}"
        for key, value in fields.items()
        if value is not None
    ]
    return " ".join([verb, *words]).encode() + b"\n"


def decode_line(line: bytes) -> tuple[str, dict[str, str]]:
    verb, *words = line.decode(errors="replace").rstrip("\n").split(" ")
    return verb, {unquote(k): unquote(v) for k, _, v in (word.partition("=") for word in words)}
