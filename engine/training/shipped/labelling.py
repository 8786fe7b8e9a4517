"""Labels the real photos with our own networks. All the photos of one London ear are fitted together."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator
from tqdm import tqdm

from ...geometry.arrays import Array, distance_to_polyline, smoothstep
from ...geometry.camera import to_view, view_axes
from ...model.detail import NO_DETAIL, detailed
from ...model.ear_model import EarModel
from ...model.landmarks import CHAINS
from ...modelling.photo_fits import PhotoFit
from ...pipeline.crop import Window
from ...pipeline.fit import Evidence, Fit, fit_together
from ...pipeline.photo import read_one_of_many
from ...pipeline.runtime import Runtime
from ...pipeline.search import Finding, find_ears
from ...pipeline.settings import Settings
from ...pipeline.shaping import first_fit, fit_detail, refined
from .real_photos import FAIRFACE, LONDON, photos_in

# An ear's length over the photo's height. Both collections frame the head alike in every photo.
_EAR_LENGTHS = {LONDON: (0.09, 0.2), FAIRFACE: (0.17, 0.55)}
_LEAST_TURN = 20  # degrees between two views of an ear, for them to show its depth
_COPY_SD_MM = 0.4
_EDGE_MM = 1.3
_BETWEEN_VIEWS = 20  # degrees of azimuth, midway between the profiles and the three-quarter views

Views = list[tuple[str, Finding]]  # photos of one ear, relative to the data folder


def sight_ears(runtime: Runtime, data: Path) -> list[Views]:
    """Each ear that agrees with what its collection is known to show."""
    ears: dict[tuple[str, str], Views] = defaultdict(list)
    for folder in (LONDON, FAIRFACE):
        for path in tqdm(photos_in(data, folder), f"Searching {folder}", mininterval=2):
            photo, name = read_one_of_many(path), path.relative_to(data).as_posix()
            # Every ear here is large, so the search can start from a small copy.
            for finding in find_ears(runtime, photo, Settings(), long_side=256):
                window = finding.sighting.ear_window
                if _is_plausible(window, folder, path.name, photo.height):
                    sitter = path.name.partition("_")[0] if folder == LONDON and _is_clear(finding) else name
                    ears[sitter, window.side].append((name, finding))
    return list(ears.values())


def _is_plausible(window: Window, folder: str, name: str, height: int) -> bool:
    shortest, longest = _EAR_LENGTHS[folder]
    if folder == LONDON and "front" not in name:
        side_fits = window.side in name
    else:
        side_fits = (window.x < height / 2) == (window.side == "right")
    return side_fits and shortest < window.length / height < longest and abs(window.roll) < 50


def _is_clear(finding: Finding) -> bool:
    return finding.belief > 0.5 and finding.sighting.blur < 0.03


def fit_ears(runtime: Runtime, model: EarModel, ears: list[Views], data: Path) -> tuple[list[PhotoFit], Array]:
    """Every photo's fit, and the (E, N, 3) dense points of the ears that were seen from several sides."""
    fits, real_ears = [], []
    for views in tqdm(ears, "Fitting", mininterval=2):
        sightings = [finding.sighting for _, finding in views]
        shaped = first_fit(model, sightings)
        if _is_clear(views[0][1]):
            photos = [read_one_of_many(data / name) for name, _ in views]
            shaped = refined(runtime, model, photos, sightings, shaped)
        is_whole = np.ptp([each.pose.azimuth for each in shaped.fits]) > _LEAST_TURN
        if is_whole:
            real_ears.append(shaped.surface(model)[model.dense_points])
        for (name, finding), fitted in zip(views, shaped.fits, strict=True):
            sighting, detail = finding.sighting, shaped.detail if is_whole else NO_DETAIL
            fits.append(PhotoFit(name, sighting.window.side, fitted, sighting.blur, _is_clear(finding), detail))
    return fits, np.array(real_ears)


def lost_relief(model: EarModel, real_ears: Array) -> Array:
    """The (N, 3) moves of the dense points that give these ears, on average, the model's depth between its edges.

    Only edges can be triangulated. Between them depth comes from shading, and light that scatters in real skin makes
    every hollow look shallow. Left alone, the ears would grow flatter with each round.
    """
    points, chains = model.mean[model.dense_points], list(CHAINS.values())[:3]
    to_edge = np.min([distance_to_polyline(points, model.mean[model.landmarks[chain]]) for chain in chains], 0)
    is_known = (to_edge < _EDGE_MM) | np.isin(model.dense_points, model.parts["Collar"])
    outward = view_axes(_BETWEEN_VIEWS, 0)[2]
    rise = (real_ears.mean(0) - points) @ outward
    of_edges = RBFInterpolator(points[is_known, :2], rise[is_known], kernel="linear", smoothing=3)(points[:, :2])
    return np.outer((of_edges - rise) * smoothstep(0.5 * _EDGE_MM, 2 * _EDGE_MM, to_edge), outward)


def carried_over(found: PhotoFit, old: EarModel, new: EarModel, moves: Array) -> PhotoFit:
    """The same surface, its dense points moved, in the terms of another model of the same mesh."""
    pose, vertices = found.fit.pose, old.dense_points
    points = to_view(detailed(old, found.fit.shape, found.detail)[vertices] + moves, pose, found.side)
    sharpness = np.broadcast_to(np.eye(3) / (_COPY_SD_MM * pose.scale), (len(points), 3, 3))
    views = [Evidence(found.side, vertices, points, sharpness, pose[:2], (0.1, 0.1))]
    fits = fit_together(new, views, [Fit(pose, np.zeros(len(new.modes)))], steps=2)
    return replace(found, fit=fits[0], detail=fit_detail(new, views, fits) if len(found.detail) else NO_DETAIL)
