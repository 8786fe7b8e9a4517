"""Does a job, in a worker process or on a cluster."""

from functools import lru_cache
from pathlib import Path

from ...inputs.suffixes import is_video
from ...outputs.asset import Asset
from ...outputs.formats import HEAD_FORMAT
from ...reconstruction.gathering import Source
from ...reconstruction.person import Person, ears_of_person
from ...reconstruction.reconstructor import Progress, Reconstructor, unreported
from ...reconstruction.settings import ScanSettings
from ...weight_files import SHIPPED_WEIGHTS
from ..job import Job, Outcome, Result, cause_of
from .delivery import add_ear, add_meshes, add_shared_ear, frame_jpeg, view_files

_NO_EAR = "No ear was found."

_reconstructor = lru_cache(maxsize=2)(Reconstructor)


def work(job: Job, progress: Progress = unreported) -> Result:
    """Whatever goes wrong with an input goes into its outcome. It raises only if the networks cannot be loaded."""
    if job.frame_times:
        return Result("CPU", [_read_frames(source, job.frame_times) for source in job.inputs])
    progress(0.15, "Loading the networks")
    reconstructor = _reconstructor(Path(job.weights or SHIPPED_WEIGHTS), job.device, job.threads)
    sources = [Source(content, job.name_of(number)) for number, content in enumerate(job.inputs)]
    if job.scan:
        outcomes = [_fit_scan(reconstructor, source, job, job.scan, progress) for source in job.inputs]
    elif job.shared == "nothing":
        outcomes = [_on_its_own(reconstructor, source, job, progress) for source in sources]
    else:
        outcomes = _together(reconstructor, sources, job, progress)
    return Result(reconstructor.device, outcomes)  # The device comes last, since the GPU may have failed meanwhile.


def _on_its_own(reconstructor: Reconstructor, source: Source, job: Job, progress: Progress) -> Outcome:
    if is_video(source.name):
        return _together(reconstructor, [source], job, progress)[0]
    outcome = Outcome("ok")
    try:
        progress(0.3, "Reading the photo")
        ears, whole_photo = reconstructor.ears_in(source.content, job.settings, progress)
        for ear in ears:
            add_ear(outcome, ear.to_record(), view_files(job, ear, whole_photo, in_source=ear))
            add_meshes(job, outcome, Asset.from_photo(whole_photo, ear, job.finish))
        if HEAD_FORMAT in job.formats:
            from . import hrtf_heads

            hrtf_heads.add_to_photo(job, outcome, ears)
    except Exception as error:
        return Outcome("error", cause_of(error))
    return outcome if outcome.ears else Outcome("no_ear", _NO_EAR)


def _together(reconstructor: Reconstructor, sources: list[Source], job: Job, progress: Progress) -> list[Outcome]:
    outcomes = [Outcome("no_ear") for _ in sources]
    try:
        both_sides = job.shared != "ear"
        person = ears_of_person(reconstructor, sources, job.settings, both_sides, progress)
        progress(0.9, "Making the files")
        for ear in person.ears:
            add_shared_ear(job, outcomes, ear)
        _add_messages(job, sources, person, outcomes)
        if person.ears and HEAD_FORMAT in job.formats:
            from . import hrtf_heads

            hrtf_heads.add_to_person(job, outcomes, [shared.fitted[0].ear for shared in person.ears])
    except Exception as error:
        return [Outcome("error", cause_of(error)) for _ in sources]
    return outcomes


def _add_messages(job: Job, sources: list[Source], person: Person, outcomes: list[Outcome]) -> None:
    for number, outcome in enumerate(outcomes):
        note = person.notes.get(number, "")
        if number in person.errors:
            outcomes[number] = Outcome("error", cause_of(person.errors[number]))
        elif outcome.ears or number in person.strangers:
            outcome.message = note
        else:
            outcome.message = f"{_missing_from(sources[number], person, job)} {note}".rstrip()


def _missing_from(source: Source, person: Person, job: Job) -> str:
    if not person.ears or job.shared != "ear":
        return _NO_EAR
    kind = "video" if is_video(source.name) else "photo"
    return f"The {person.ears[0].fitted[0].ear.side} ear was not found in this {kind}."


def _read_frames(source: str | bytes, times: list[float]) -> Outcome:
    from ...inputs.video import opened_clip

    try:
        with opened_clip(source) as clip:
            return Outcome("ok", frames={str(time): frame_jpeg(clip.frame_at(time).picture()) for time in times})
    except Exception as error:
        return Outcome("error", cause_of(error))


def _fit_scan(
    reconstructor: Reconstructor, source: str | bytes, job: Job, settings: ScanSettings, progress: Progress
) -> Outcome:
    # These are slow to import, and photos do not need them.
    from ...inputs.scan import Coat, Scan
    from ...inputs.scan_files import read_with_colours
    from ...outputs.scan_paint import painted
    from ...reconstruction.scan_fitting import fit_scan

    outcome = Outcome("ok")
    try:
        progress(0.25, "Reading the scan")
        coats: list[Coat] = []  # Blender packs a scan without its colours, and paints the ear itself.
        if isinstance(source, bytes):
            scan = Scan.unpacked(source)
        else:
            scan, coats = read_with_colours(Path(source))
        progress(0.4, "Finding and fitting its ears")
        ears = fit_scan(reconstructor, scan, settings)
        for unpainted in ears:
            ear, skin = painted(unpainted, reconstructor.model, coats, job.finish.texture_size)
            add_ear(outcome, ear.to_record(), files={})
            add_meshes(job, outcome, Asset.textured(ear, skin))
        if ears and HEAD_FORMAT in job.formats:
            from . import hrtf_heads

            hrtf_heads.add_to_scan(job, outcome, ears, scan)
    except Exception as error:
        return Outcome("error", cause_of(error))
    if not outcome.ears:
        wanted = f"{settings.side} ear" if settings.side else "ear"
        return Outcome("no_ear", f"No {wanted} was found in the mesh.")
    return outcome
