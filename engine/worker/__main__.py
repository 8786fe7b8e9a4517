"""The worker: one JSON request a line in; progress, then a result or an error, a line each out.

It ends when its input closes, so it cannot outlive the program that started it.
"""

import base64
import json
import os
import signal
import sys
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import HeraError
from ..pipeline.reconstructor import Reconstructor
from ..pipeline.settings import Settings


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Drivers print to standard output, so the replies get a channel of their own.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="ascii")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(**message: Any) -> None:
        print(json.dumps(message), file=replies, flush=True)

    load = cache(Reconstructor)
    for request in map(json.loads, sys.stdin):
        try:
            send(progress=0.15, step="Loading the networks")
            reconstructor = load(Path(request["weights"]), request["device"])
            photo = base64.b64decode(request["bytes"]) if "bytes" in request else request.get("path")
            settings = Settings(**request["settings"])
            ears = (
                []
                if photo is None
                else reconstructor(photo, settings, lambda share, step: send(progress=share, step=step))
            )
            send(ears=[ear.to_record() for ear in ears], device=reconstructor.device)
        except HeraError as error:
            send(error=str(error))


if __name__ == "__main__":
    serve()
