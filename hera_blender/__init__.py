"""HERA in Blender. Enabling it loads no heavy library: those are imported when first needed."""

from . import command_line, operators, panels, preferences, properties, session

_PARTS = (preferences, properties, operators, panels, command_line)


def register() -> None:
    for part in _PARTS:
        part.register()


def unregister() -> None:
    session.close()
    for part in reversed(_PARTS):
        part.unregister()
