"""What each of the shipped model's 40 sliders mostly changes. Blender needs this before NumPy is loaded.

So the sentences of `mode_descriptions` ship in a file, which `scripts/describe_modes.py` writes.
"""

import json
from functools import cache
from typing import NamedTuple

from ..weight_files import SHIPPED_WEIGHTS

PATH = SHIPPED_WEIGHTS / "slider_tooltips.json"


class Tooltips(NamedTuple):
    model_id: str
    by_title: dict[str, str]


@cache
def shipped_tooltips() -> Tooltips:
    return Tooltips(**json.loads(PATH.read_text("utf-8")))
