"""Drops a file on the window under the pointer, as a file manager would: by X11's drag-and-drop protocol, XDND.

    python drop_file.py PATH

It is a process of its own, because the window stops to ask the source for the file's name.
"""

import ctypes
import sys
import time
from ctypes import c_char_p, c_int, c_long, c_ulong, c_void_p
from pathlib import Path

_XDND_VERSION = 5
_SELECTION_REQUEST = 30
_SELECTION_NOTIFY = 31
_CLIENT_MESSAGE = 33
_NOW = 0
_PAUSE_SECONDS = 0.3
# An XEvent is 24 longs. On a 64-bit system each field starts a new one, and the first four are the same in all.
_Event = c_long * 24
_FIELDS = 4

_xlib = ctypes.CDLL("libX11.so.6")
_xlib.XOpenDisplay.restype = c_void_p
_display = c_void_p(_xlib.XOpenDisplay(None))


def _call(name: str, *arguments: object) -> int:
    function = getattr(_xlib, name)
    function.restype = c_ulong
    return int(function(_display, *(c_long(each) if isinstance(each, int) else each for each in arguments)))


def _atom(name: str) -> int:
    return _call("XInternAtom", c_char_p(name.encode()), 0)


def _send(window: int, kind: int, *fields: int) -> None:
    _call("XSendEvent", window, 0, 0, _Event(kind, 0, 0, 0, *fields))
    _call("XFlush")


def _under_pointer(root: int) -> tuple[int, int, int]:
    """Return the window, and the pointer's x and y on the screen."""
    window = c_ulong()
    x = c_int()
    y = c_int()
    unused = c_ulong()
    _call("XQueryPointer", root, *map(ctypes.byref, (unused, window, x, y, unused, unused, unused)))
    return window.value, x.value, y.value


def _answer_request(content: bytes) -> None:
    event = _Event()
    while event[0] != _SELECTION_REQUEST:
        _call("XNextEvent", event)
    _, asker, selection, kind, slot, moment = event[_FIELDS : _FIELDS + 6]
    bits, replace = 8, 0
    _call("XChangeProperty", asker, slot, kind, bits, replace, c_char_p(content), len(content))
    _send(asker, _SELECTION_NOTIFY, asker, selection, kind, slot, moment)


def drop(path: Path) -> None:
    root = _call("XDefaultRootWindow")
    target, x, y = _under_pointer(root)
    source = _call("XCreateSimpleWindow", root, 0, 0, 1, 1, 0, 0, 0)
    _call("XSetSelectionOwner", _atom("XdndSelection"), source, _NOW)

    def tell(message: str, *values: int) -> None:
        bits = 32
        _send(target, _CLIENT_MESSAGE, target, _atom(message), bits, source, *values)
        time.sleep(_PAUSE_SECONDS)

    tell("XdndEnter", _XDND_VERSION << 24, _atom("text/uri-list"))
    tell("XdndPosition", 0, x << 16 | y, _NOW, _atom("XdndActionCopy"))
    tell("XdndDrop", 0, _NOW)
    _answer_request(f"{path.absolute().as_uri()}\r\n".encode())
    time.sleep(_PAUSE_SECONDS)  # The window still has to tell the source that it has finished.


if __name__ == "__main__":
    drop(Path(sys.argv[1]))
