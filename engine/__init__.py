"""HERA's engine: one photo in, coloured 3D ears out. Importing it loads nothing heavy."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import HeraError

if TYPE_CHECKING:
    from .ear.ear import Ear
    from .ear.scanned_ear import ScannedEar
    from .geometry.camera import Side
    from .inputs.photo import PhotoSource
    from .reconstruction.reconstructor import Reconstructor
    from .reconstruction.settings import Box, Device, Quality, Settings

__all__ = ["HeraError", "device_in_use", "fit_scan", "reconstruct", "reconstruct_same_ear", "reconstruct_same_person"]


def reconstruct(
    photo: PhotoSource,
    *,
    box: Box | None = None,
    side: Side | None = None,
    ear_height: float | None = None,
    quality: Quality = "best",
    weights: str | Path | None = None,
    device: Device = "auto",
) -> list[Ear]:
    """The ears in a photo, the clearest first; none if it shows none.

    `photo` is a path, a Pillow image or a uint8 RGB array. `box` is (x0, y0, x1, y1) in pixels, `ear_height` is in mm.
    The path of a video gives at most one ear of each side, as it lies in the frame at its `time`.
    Raises HeraError if the photo or a setting is wrong. The networks stay loaded between calls.
    """
    from .inputs.suffixes import is_video
    from .reconstruction.settings import Settings

    settings = Settings(box, side, ear_height, quality)
    if is_video(_name_of(photo, 0)):
        return _together(_reconstructor(weights, device), [photo], settings, both_sides=True)[0]
    ears, _ = _reconstructor(weights, device).ears_in(photo, settings)
    return ears


def reconstruct_same_ear(
    photos: Sequence[PhotoSource],
    *,
    side: Side | None = None,
    ear_height: float | None = None,
    quality: Quality = "best",
    weights: str | Path | None = None,
    device: Device = "auto",
) -> list[Ear | None]:
    """One ear, of one shape and colour, as it lies in each photo or video; None for one that does not show it."""
    from .reconstruction.settings import Settings

    settings = Settings(None, side, ear_height, quality)
    in_each_photo = _together(_reconstructor(weights, device), photos, settings, both_sides=False)
    return [ears[0] if ears else None for ears in in_each_photo]


def reconstruct_same_person(
    photos: Sequence[PhotoSource],
    *,
    ear_height: float | None = None,
    quality: Quality = "best",
    weights: str | Path | None = None,
    device: Device = "auto",
) -> list[list[Ear]]:
    """For each photo or video, those of the person's two ears that it shows, as they lie in it."""
    from .reconstruction.settings import Settings

    settings = Settings(ear_height=ear_height, quality=quality)
    return _together(_reconstructor(weights, device), photos, settings, both_sides=True)


def fit_scan(
    path: str | Path,
    *,
    side: Side | None = None,
    unit: str | None = None,
    weights: str | Path | None = None,
    device: Device = "auto",
) -> list[ScannedEar]:
    """The ears in a mesh file, the closest fit first, each at its measured size; none if it holds none.

    `unit` is "mm", "cm" or "m". Raises HeraError if the file or a setting is wrong.
    """
    from .inputs.scan_files import read_with_colours
    from .outputs.scan_paint import painted
    from .reconstruction import scan_fitting
    from .reconstruction.settings import ScanSettings

    settings = ScanSettings(side, unit)
    scan, coats = read_with_colours(Path(path))
    reconstructor = _reconstructor(weights, device)
    ears = scan_fitting.fit_scan(reconstructor, scan, settings)
    return [painted(ear, reconstructor.model, coats, texture_size=0)[0] for ear in ears]


def device_in_use(*, weights: str | Path | None = None, device: Device = "auto") -> str:
    """Where `reconstruct` runs with these arguments, such as "CPU" or "GPU (WebGPU)"."""
    return _reconstructor(weights, device).device


def _together(
    reconstructor: Reconstructor, photos: Sequence[PhotoSource], settings: Settings, both_sides: bool
) -> list[list[Ear]]:
    from .reconstruction.gathering import Source
    from .reconstruction.person import ears_of_person

    sources = [Source(photo, _name_of(photo, number)) for number, photo in enumerate(photos)]
    person = ears_of_person(reconstructor, sources, settings, both_sides)
    if person.errors:
        raise person.errors[min(person.errors)]
    sides = [ear.by_source() for ear in person.ears]
    return [[views[number].ear_in_source for views in sides if number in views] for number in range(len(photos))]


def _name_of(photo: PhotoSource, number: int) -> str:
    return Path(photo).name if isinstance(photo, str | PathLike) else f"photo {number + 1}"


@lru_cache(maxsize=2)
def _reconstructor(weights: str | Path | None, device: Device) -> Reconstructor:
    from .reconstruction.reconstructor import Reconstructor
    from .weight_files import SHIPPED_WEIGHTS

    return Reconstructor(Path(weights or SHIPPED_WEIGHTS), device)
