"""Adds the format `hrtf-head` to a job's outcomes. Unlike the others, one file holds both of a person's ears."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import trimesh

from ...ear.ear import Ear
from ...ear.frames import canal_position, model_to_head
from ...ear.record import EarRecord
from ...ear.scanned_ear import ScannedEar
from ...geometry.transforms import affine
from ...inputs.scan import Scan
from ...inputs.scan_files import read_scan
from ...outputs.formats import HEAD_FORMAT
from ...outputs.hrtf.average_head import AverageHead
from ...outputs.hrtf.bare_head import BareHead, Pair, pair_of
from ...outputs.hrtf.head import hrtf_head
from ...outputs.hrtf.scanned_head import HeadScan, NoFaceError, scanned_head
from ...reconstruction.settings import MM_PER_UNIT
from ..job import Job, Outcome

_UNITS = tuple(MM_PER_UNIT.values())


class _Delivered(NamedTuple):
    """An ear, and the places in the outcomes for its head."""

    ear: Ear
    outcome: Outcome
    files: dict[str, bytes]
    records: list[EarRecord]


def add_to_photo(job: Job, outcome: Outcome, ears: Sequence[Ear]) -> None:
    """The ears of one photo may be different people's."""
    for each in _in_one_source(outcome, ears):
        _add_heads(job, [each])


def add_to_person(job: Job, outcomes: list[Outcome], ears: Sequence[Ear]) -> None:
    """Each ear's head goes with the first source that shows it, and all of its records describe that."""
    person = []
    for ear in ears:
        found = [
            (outcome, files, record)
            for outcome in outcomes
            for record, files in zip(outcome.ears, outcome.files, strict=True)
            if record["side"] == ear.side
        ]
        first_outcome, first_files, _ = found[0]
        person.append(_Delivered(ear, first_outcome, first_files, [record for _, _, record in found]))
    _add_heads(job, person)


def add_to_scan(job: Job, outcome: Outcome, ears: Sequence[ScannedEar], scan: Scan) -> None:
    """A scan's left and right ear are one person's, if it has no more."""
    delivered = _in_one_source(outcome, ears)
    is_one_person = len({ear.side for ear in ears}) == len(ears)
    for person in [delivered] if is_one_person else [[each] for each in delivered]:
        _add_heads(job, person, _with_ears_on_it(scan, [each.ear for each in person]))


def _in_one_source(outcome: Outcome, ears: Sequence[Ear]) -> list[_Delivered]:
    return [
        _Delivered(ear, outcome, files, [record])
        for ear, files, record in zip(ears, outcome.files, outcome.ears, strict=True)
    ]


def _with_ears_on_it(scan: Scan, ears: Sequence[Ear]) -> HeadScan:
    placements = {
        ear.side: ear.to_scan @ affine(model_to_head(ear.side), canal_position(ear.side))
        for ear in ears
        if isinstance(ear, ScannedEar)
    }
    return HeadScan("the scan", scan, _UNITS, placements)


def _add_heads(job: Job, person: list[_Delivered], source: HeadScan | None = None) -> None:
    """`source` is the scan that the ears were fitted to."""
    ears = [each.ear.mirrored() if job.finish.mirror else each.ear for each in person]
    pair = pair_of(*ears)
    bare = _bare_head(job, pair, source)
    for ear, delivered in zip(ears, person, strict=True):
        head = hrtf_head(bare, pair, ear.side)
        mesh = trimesh.Trimesh(head.vertices, head.triangles, process=False)
        delivered.files[HEAD_FORMAT] = trimesh.exchange.ply.export_ply(mesh, vertex_normal=False)
        for record in delivered.records:
            record["microphone_faces"] = {str(side): face for side, face in head.microphones.items()}
            record["head_width"] = round(head.width, 1)
        new_notes = [note for note in head.notes if note not in delivered.outcome.message]
        delivered.outcome.message = " ".join([delivered.outcome.message, *new_notes]).lstrip()


def _bare_head(job: Job, ears: Pair, source: HeadScan | None) -> BareHead:
    if job.head.scan:
        path = Path(job.head.scan)
        return scanned_head(HeadScan(path.name, read_scan(path), _UNITS), ears, job.head.width)
    average = AverageHead.load().for_ears(ears, job.head.width)
    if source is None or job.head.width:
        return average
    try:
        return scanned_head(source, ears)
    except NoFaceError:
        return replace(average, notes=("The scan shows no face, so the head is an average one.",))
