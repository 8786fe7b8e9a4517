"""The GPU's process. It answers each request with {"number", "outputs"} or {"error"}."""

import faulthandler
from functools import cache
from pathlib import Path

from ...processes.parent import Parent
from ..sessions import run_session
from .process import packed, unpacked
from .providers import open_on

# The parent's own time limits are shorter. This one ends a hung process whose parent has been killed.
_LONGEST_REQUEST_SECONDS = 600


def serve() -> None:
    parent = Parent()
    session_on = cache(open_on)
    for request in parent.requests():
        faulthandler.dump_traceback_later(_LONGEST_REQUEST_SECONDS, exit=True)
        try:
            session = session_on(request["provider"], Path(request["path"]))
            batch = {name: unpacked(fields) for name, fields in request["inputs"].items()}
            outputs = run_session(session, batch) if batch else []
            parent.reply({"number": request["number"], "outputs": [packed(output) for output in outputs]})
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            parent.reply({"error": str(error)})
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve()
