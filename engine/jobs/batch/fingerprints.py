"""A fingerprint hashes all that decides a row. A row with the same fingerprint need not be made again."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ...files import digest
from ..job import Job
from .rows import Row

_DIGITS = 16
_WEIGHT_SUFFIXES = (".onnx", ".npz")

# Release 0.1's recipe, with its default options and its shipped weights.
_RELEASE_01_RECIPE = (
    "Job(photos=[], settings=Settings(box=None, side=None, ear_height=None, quality={quality!r}, ruler=None), "
    "same_ear=False, formats={formats!r}, finish=Finish(texture_size=1024, evenness=0.5, mirror=False, "
    "low_poly=False), weights=None, device='auto', threads=0)"
    "e37f3a38c1cbd6b221e8ec01c9054801f6a9ccfb60d801263078b439aebd0476"  # detector.onnx
    "b7717836eca8dfd0a44a329b62816571ebff93c26aaca19d9c76cc8560b7639f"  # ear_model.npz
    "9daeaec008dbc011f3b9f6da0ee6fffec81cdba73a2e59acfdb52dfbdad511ed"  # encoder.onnx
    "af7444f48f5f755ced03d042de0ab9ee3e30fc1656cd108bc30d8fb75a7a8cbe"  # face_finder.npz
    "b76a0b87e5c646030c6d9e2ee393562cd3ac92a0ea9949a88053af24b4291dca"  # photo_fits.npz
    "1194cb35ce91f05571d2208ab6310c6fc9b206ad22997a0e785d6e0a2f351f3a"  # real_ears.npz
    "ee009b733e2032f9ddfdb9e2d407bff065f241b361398a79880457c9e8f01b9b"  # refiner.onnx
)


def recipe_of(job: Job, weights: Path) -> str:
    """Describe all that decides a result, apart from the sources: the settings, and the content of the weights."""
    head = replace(job.head, scan=None)  # Its digest stands for it, wherever it lies.
    settings = replace(job, weights=None, device="auto", formats=tuple(sorted(job.formats)), head=head)
    weight_files = [file for file in sorted(weights.glob("*")) if file.suffix in _WEIGHT_SUFFIXES]
    return repr(settings) + "".join(map(digest, weight_files))


def source_digest(source: Path) -> str:
    """It is empty if the file cannot be read. The worker will say why."""
    try:
        return digest(source)
    except OSError:
        return ""


def fingerprint_of(recipe: str, source_digests: Iterable[str]) -> str:
    return hashlib.sha256((recipe + "".join(source_digests)).encode()).hexdigest()[:_DIGITS]


def is_release_01_row_of(row: Row, photo_digest: str) -> bool:
    """Such a row has no digest. Its fingerprint proves its photo, if its options were the default ones."""
    formats = tuple(sorted({name for ear in row["ears"] for name in ear["files"]}))
    recipes = (_RELEASE_01_RECIPE.format(quality=quality, formats=formats) for quality in ("best", "fast"))
    return any(fingerprint_of(recipe, [photo_digest]) == row["fingerprint"] for recipe in recipes)
