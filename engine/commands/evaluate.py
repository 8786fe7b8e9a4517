"""`hera evaluate`: scores the landmarks against photos with `.pts` files."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import HeraError
from ..export.pts import read_pts
from ..model.landmarks import curve_error, landmark_error
from ..pipeline.settings import Settings
from . import options
from .host import Engine, Host
from .inputs import find_photos

_MISSED_FROM = 0.3


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("evaluate", help="score the landmarks on labelled photos")
    parser.add_argument("folder", type=Path, metavar="DIR", help="photos, each with a .pts file of the same name")
    parser.add_argument("--json", action="store_true", help="print JSON only")
    options.add_engine(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace, host: Host) -> int:
    scores = evaluate(
        host.open_engine(arguments.weights, arguments.device), arguments.folder, Settings(quality=arguments.quality)
    )
    if arguments.json:
        print(json.dumps(scores))
    else:
        print(f"Found {scores['ears'] - scores['missed']} of {scores['ears']} ears.")
        if scores["mean"] is not None:
            print(
                "Landmark error {mean:.4f} +/- {sd:.4f}, median {median:.4f}. Curve error {curve:.4f}.".format(**scores)
            )
    return 0


def evaluate(engine: Engine, folder: Path, settings: Settings) -> dict[str, Any]:
    """Each label is matched to the returned ear of lowest landmark error. The errors are over the matches."""
    labels = {photo: read_pts(pts) for photo in find_photos([folder]) if (pts := photo.with_suffix(".pts")).is_file()}
    if not labels:
        raise HeraError(f"No photo in {folder} has a .pts file of the same name.")
    matches = []
    for photo, true in labels.items():
        try:
            ears = engine(photo, settings)
        except HeraError as error:
            raise HeraError(f"{photo}: {error}") from error
        errors = [(landmark_error(ear.landmarks, true), curve_error(ear.landmarks, true)) for ear in ears]
        if errors and min(errors)[0] < _MISSED_FROM:
            matches.append(min(errors))
    counts = {"ears": len(labels), "missed": len(labels) - len(matches)}
    if not matches:
        return counts | dict.fromkeys(("mean", "sd", "median", "curve"))
    landmark, curve = np.array(matches).T
    return counts | {
        "mean": landmark.mean(),
        "sd": landmark.std(),
        "median": np.median(landmark),
        "curve": curve.mean(),
    }
