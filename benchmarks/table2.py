"""The paper's Table 2: each preset at one budget on the model-labelled London ears, scored without the fitter.

python -m benchmarks.table2 DATA ITWE FOLDER [STEPS]
"""

import shutil
import sys
from pathlib import Path

from engine.commands.main import main as hera
from engine.export.pts import pts_text
from engine.model.detail import Detail, detail_of_cage
from engine.model.ear import Ear
from engine.model.ear_model import FILE_NAME, PARAMETER_COUNT, EarModel
from engine.modelling import photo_fits
from engine.pipeline.settings import SHIPPED_WEIGHTS
from engine.training.paper.presets import PRESETS

_BUDGET = ("--batch", "16", "--image-size", "96", "--rate", "0.0005")


def write_labels(data: Path, folder: Path) -> None:
    """One ear of each London training photo, with the landmarks of its shipped fit."""
    folder.mkdir(parents=True, exist_ok=True)
    model = EarModel.load(SHIPPED_WEIGHTS / FILE_NAME)
    for each in photo_fits.load_fits(SHIPPED_WEIGHTS / photo_fits.FILE_NAME):
        if each.photo.startswith("london") and each.is_clear:
            shape = each.fit.shape[:PARAMETER_COUNT]
            detail = Detail.of(model, shape, detail_of_cage(model, shape, model.full_cage(each.fit.shape)))
            ear = Ear(model, each.side, 1, each.fit.pose, shape, 0 * shape, detail)
            Path(shutil.copy(data / each.photo, folder)).with_suffix(".pts").write_text(pts_text(ear.landmarks))


def main(data: str, itwe: str, folder: str, steps: str = "200") -> None:
    write_labels(Path(data), photos := Path(folder) / "photos")
    for preset in PRESETS:
        run = f"{folder}/{preset}"
        hera(["train", str(photos), "-o", run, "--preset", preset, "--steps", steps, *_BUDGET])
        print(preset, flush=True)
        hera(["evaluate", itwe, "--weights", run, "--true-box", "--quality", "fast"])


if __name__ == "__main__":
    main(*sys.argv[1:])
