"""Messages between the debugger and its child: a line of JSON, then the raw bytes that it announces."""

from __future__ import annotations

import json
from typing import IO, Any

Message = dict[str, Any]


def send(pipe: IO[bytes], message: Message) -> None:
    """Values that are bytes go as they are."""
    raw = {key: value for key, value in message.items() if isinstance(value, bytes)}
    header = {key: value for key, value in message.items() if key not in raw}
    pipe.write(json.dumps([header, {key: len(value) for key, value in raw.items()}]).encode() + b"\n")
    for value in raw.values():
        pipe.write(value)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message | None:
    """None once the other side has gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        return None
    message, lengths = json.loads(line)
    raw = {key: pipe.read(length) for key, length in lengths.items()}
    return {**message, **raw} if all(len(raw[key]) == length for key, length in lengths.items()) else None
