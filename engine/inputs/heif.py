"""Lets Pillow open HEIF files."""

import os
import sys
from pathlib import Path

# The Windows wheel keeps its DLLs here, for an installer to move. Blender does that only from 4.4.
_UNMOVED_DLLS = "pi_heif-*.data/platlib"


def register_heif_opener() -> None:
    if sys.platform == "win32":
        for packages in sys.path:
            for folder in Path(packages).glob(_UNMOVED_DLLS):
                os.add_dll_directory(str(folder.absolute()))
    import pi_heif

    pi_heif.register_heif_opener()
