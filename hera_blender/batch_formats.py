"""The two formats that a batch gains inside Blender. Each rebuilds one ear from its records, and returns a file."""

from pathlib import Path

import bpy

from . import session
from .engine.ear.ear import Ear
from .engine.ear.record import EarRecord, is_from_scan
from .engine.ear.scanned_ear import ScannedEar
from .engine.inputs.scan import Coat
from .engine.inputs.scan_files import read_with_colours
from .engine.outputs.asset import Asset
from .engine.outputs.finish import Finish
from .engine.outputs.scan_paint import painted
from .photos import Photo
from .scene import files
from .scene.new_ears import add_ear, add_scanned_ear
from .views_of_record import views_of_record

Sources = list[tuple[Path, EarRecord]]  # the photos or the scan of one ear, each with the ear's record there


def blend(sources: Sources, weights: Path, finish: Finish) -> bytes:
    def add_to_scene() -> bpy.types.Object:
        if _is_a_scan(sources):
            ear, coats = _scanned(sources, weights)
            return add_scanned_ear(bpy.context, ear, session.model(weights), coats, finish, is_on_scan=False)
        return add_ear(bpy.context, _views(sources, weights), finish)

    return files.blend(add_to_scene, finish)


def fbx(sources: Sources, weights: Path, finish: Finish) -> bytes:
    if _is_a_scan(sources):
        bare, coats = _scanned(sources, weights)
        coloured, skin = painted(bare, session.model(weights), coats, finish.texture_size)
        return files.fbx(Asset.textured(coloured, skin))
    views = [(photo.picture, ear) for photo, ear in _views(sources, weights)]
    return files.fbx(Asset.from_photos(views, finish))


def _is_a_scan(sources: Sources) -> bool:
    _, record = sources[0]
    return is_from_scan(record)


def _views(sources: Sources, weights: Path) -> list[tuple[Photo, Ear]]:
    model = session.model(weights)
    return [view for path, record in sources for view in views_of_record(Photo(path.name, path), record, model)]


def _scanned(sources: Sources, weights: Path) -> tuple[ScannedEar, list[Coat]]:
    ((path, record),) = sources
    ear = ScannedEar.from_record(record, session.model(weights))
    _, coats = read_with_colours(path)
    return ear, coats
