"""A message down a child process's pipes is a line of JSON, followed by the raw bytes that it refers to.

Pickles would not do, since the engine's package has another name inside Blender.
"""

import json
from typing import IO, Any

_SIZE_KEY = "bytes to follow"  # In the JSON, a bytes value is replaced by {_SIZE_KEY: its length}.


def send(pipe: IO[bytes], message: object) -> None:
    """Send a dict or a dataclass. It may hold further ones, and bytes."""
    attachments = []

    def as_json(value: object) -> object:
        if isinstance(value, bytes):
            attachments.append(value)
            return {_SIZE_KEY: len(value)}
        return vars(value)

    pipe.write(json.dumps(message, default=as_json).encode() + b"\n")
    pipe.writelines(attachments)
    pipe.flush()


def receive(pipe: IO[bytes]) -> dict[str, Any] | None:
    """Wait for a message. Return None once the other end has gone, even in the middle of one."""

    def read_attachment(fields: dict[str, Any]) -> object:
        if _SIZE_KEY not in fields:
            return fields
        content = pipe.read(fields[_SIZE_KEY])
        if len(content) < fields[_SIZE_KEY]:
            raise EOFError
        return content

    try:
        return json.loads(pipe.readline(), object_hook=read_attachment)
    except (EOFError, ValueError):
        return None
