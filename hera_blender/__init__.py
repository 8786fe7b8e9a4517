"""HERA in Blender. Enabling it loads no heavy library: those are imported when first needed."""

from . import command_line, ear_properties, operators, panels, pin_gizmos, preferences, properties, session, thumbnail
from .engine.platforms import check_system_for_extension

_PARTS = (preferences, properties, ear_properties, operators, thumbnail, panels, pin_gizmos, command_line)


def register() -> None:
    check_system_for_extension()  # Blender shows its message, and leaves the extension disabled.
    for part in _PARTS:
        part.register()


def unregister() -> None:
    session.close()
    for part in reversed(_PARTS):
        part.unregister()
