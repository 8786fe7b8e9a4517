"""Writes the tooltips of the shipped model's 40 sliders. Run it when that model changes.

python -m scripts.describe_modes
"""

import json

from engine.ear.ear_model import FILE_NAME, SHAPE_NAMES, EarModel
from engine.ear.mode_descriptions import describe_modes
from engine.ear.shipped_tooltips import PATH, Tooltips
from engine.weight_files import SHIPPED_WEIGHTS


def main() -> None:
    model = EarModel.load(SHIPPED_WEIGHTS / FILE_NAME)
    tooltips = Tooltips(model.id, dict(zip(SHAPE_NAMES, describe_modes(model.mesh, model.modes), strict=True)))
    PATH.write_text(json.dumps(tooltips._asdict(), indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
