"""Does a job, in a worker process or on a cluster."""

from functools import lru_cache
from pathlib import Path

from PIL import Image

from ..errors import HeraError
from ..export.asset import Asset
from ..export.formats import MESH_FORMATS, VIEW_FORMATS
from ..model.ear import Ear
from ..pipeline.photo import read_photo
from ..pipeline.reconstructor import Progress, Reconstructor, unreported
from ..pipeline.settings import SHIPPED_WEIGHTS
from .job import Job, PhotoResult, Result

_load = lru_cache(maxsize=2)(Reconstructor)


def work(job: Job, progress: Progress = unreported) -> Result:
    """A fault of one photo is in its result. HeraError is raised only if no photo could be done."""
    progress(0.15, "Loading the networks")
    reconstructor = _load(Path(job.weights or SHIPPED_WEIGHTS), job.device, job.threads)
    results, photos = [PhotoResult("no_ear", "No ear was found.") for _ in job.photos], {}
    for number, source in enumerate(job.photos):
        progress(0.3, "Reading the photo")
        try:
            photos[number] = read_photo(source)
        except HeraError as error:
            results[number] = PhotoResult("error", str(error))
    try:
        if job.same_ear:
            ears = reconstructor.same_ear(list(photos.values()), job.settings, progress)
            shown = {number: ear for number, ear in zip(photos, ears, strict=True) if ear}
            if shown and job.settings.ruler and 0 not in shown:
                raise HeraError("The ruler is in the first photo, and no ear was found there.")
            _deliver(job, [(results[number], photos[number], ear) for number, ear in shown.items()])
            for number in photos.keys() - shown.keys() if shown else ():
                results[number].message = f"The {next(iter(shown.values())).side} ear was not found in this photo."
        else:
            for number, photo in photos.items():
                for ear in reconstructor.every_ear(photo, job.settings, progress):
                    _deliver(job, [(results[number], photo, ear)])
    except HeraError as error:
        results = [
            PhotoResult("error", str(error)) if number in photos else each for number, each in enumerate(results)
        ]
    return Result(reconstructor.device, results)


def _deliver(job: Job, views: list[tuple[PhotoResult, Image.Image, Ear]]) -> None:
    """Add one ear to the result of each photo that shows it. Its meshes go with the first."""
    for result, photo, ear in views:
        result.status, result.message = "ok", ""
        result.ears.append(ear.to_record())
        result.files.append(
            {name: VIEW_FORMATS[name].content(ear, photo) for name in job.formats if name in VIEW_FORMATS}
        )
    if views:
        asset, first = Asset.from_photos([view[1:] for view in views], job.finish), views[0][0]
        for name in filter(MESH_FORMATS.__contains__, job.formats):
            first.files[-1][name] = MESH_FORMATS[name].content(asset)
            first.companions |= MESH_FORMATS[name].companions(asset)
