"""Searches a large JPEG without decoding all of its pixels, which would take longer than the rest of a quick fit."""

from dataclasses import replace

from ..inputs.photo import PhotoSource, read_draft, read_photo
from .encode import encode
from .reduced_photo import ReducedPhoto
from .runtime import Runtime
from .search import FoundEar, find_ears
from .settings import Settings

_DRAFT_SIDE = 900  # pixels
_LONG_ENOUGH = 110  # pixels of an ear. The encoder is shown fewer, and the confidence counts no more.


def find_in_draft(runtime: Runtime, source: PhotoSource, settings: Settings) -> tuple[ReducedPhoto, list[FoundEar]]:
    """Return a copy of the photo that is just sharp enough for its ears, and those ears as they lie in it."""
    draft = ReducedPhoto(*read_draft(source, _DRAFT_SIDE))
    found_ears = find_ears(runtime, draft.picture, settings)
    if draft.factor == 1:
        return draft, found_ears
    if not found_ears:
        whole = read_photo(source)
        return ReducedPhoto(whole, 1), find_ears(runtime, whole, settings)
    shortfall = _LONG_ENOUGH / min(found.window.length for found in found_ears)
    if shortfall <= 1:
        return draft, found_ears
    sharper = ReducedPhoto(*read_draft(source, round(shortfall * max(draft.picture.size)) + 1))
    zoomed = [found.zoomed(draft.factor / sharper.factor) for found in found_ears]
    return sharper, [replace(found, encoding=encode(runtime, sharper.picture, found.window)) for found in zoomed]
