"""Puts finished ears into a job's outcomes, as records and files."""

from collections.abc import Callable

from PIL import Image

from ...ear.ear import Ear, pose_for_record
from ...ear.record import EarRecord, FrameRecord
from ...inputs.suffixes import PICTURE_SUFFIXES
from ...outputs.asset import Asset
from ...outputs.formats import MESH_FORMATS, VIEW_FORMATS
from ...outputs.skin import encoded
from ...reconstruction.person import EarView, SharedEar
from ..job import Job, Outcome

_FRAME_QUALITY = 95


def add_ear(outcome: Outcome, record: EarRecord, files: dict[str, bytes]) -> None:
    outcome.status = "ok"
    outcome.ears.append(record)
    outcome.files.append(files)


def add_meshes(job: Job, outcome: Outcome, asset: Asset) -> None:
    """Add the job's mesh formats to the files of the outcome's last ear."""
    for name in job.formats:
        if name in MESH_FORMATS:
            outcome.files[-1][name] = MESH_FORMATS[name].content(asset)
            outcome.companions |= MESH_FORMATS[name].companions(asset)


def view_files(job: Job, ear: Ear, read: Callable[[], Image.Image], in_source: Ear) -> dict[str, bytes]:
    """A picture is drawn over the one that `ear` lies in. Any other file gives places in the source's own pixels."""
    formats = {name: VIEW_FORMATS[name] for name in job.formats if name in VIEW_FORMATS}
    return {
        name: each.content(ear if each.suffix in PICTURE_SUFFIXES else in_source, read)
        for name, each in formats.items()
    }


def add_shared_ear(job: Job, outcomes: list[Outcome], shared: SharedEar) -> None:
    """Add one ear to the outcome of each source that shows it. Its meshes go with the first."""
    by_source = shared.by_source()
    for number, each in by_source.items():
        _add_view(job, outcomes[number], each, [other for other in shared.fitted if other.view.source == number])
    views = [(each.view.read().picture, each.ear) for each in shared.fitted]
    add_meshes(job, outcomes[min(by_source)], Asset.from_photos(views, job.finish))


def frame_jpeg(picture: Image.Image) -> bytes:
    return encoded(picture, "JPEG", quality=_FRAME_QUALITY)


def _add_view(job: Job, outcome: Outcome, clearest: EarView, fitted: list[EarView]) -> None:
    """Both are views in one source."""
    in_source = clearest.ear_in_source
    record = in_source.to_record()
    if not fitted:
        record["thinned"] = True
    for each in fitted:
        if each.view.time is not None:
            record.setdefault("frames", []).append(_frame_record(each, each.view.time))
            if job.returns_frames:
                outcome.frames[str(each.view.time)] = frame_jpeg(each.view.read().picture)
    add_ear(outcome, record, view_files(job, clearest.ear, lambda: clearest.view.read().picture, in_source))


def _frame_record(each: EarView, time: float) -> FrameRecord:
    pose, distance = pose_for_record(each.ear_in_source.pose)
    covered = list(each.ear.covered)
    return {"time": time, "pose": pose, "camera_distance": distance, "covered": covered, "reduction": each.factor}
