"""`hera reconstruct` turns photos and videos into ear files."""

import argparse
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..errors import HeraError
from ..geometry.camera import SIDES
from ..inputs.discovery import survey_people, survey_photos
from ..jobs.job import Job, Shared
from ..outputs.finish import Finish
from ..outputs.formats import FORMATS_FOR_PHOTOS
from ..reconstruction.settings import Settings, check_photos_of_one_ear
from . import batches, options
from .host import Host


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("reconstruct", help="turn photos and videos into 3D ears")
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="photos, folders of them, or videos")
    batches.add_output(parser, FORMATS_FOR_PHOTOS, default="glb,png")
    add("--box", type=_numbers, metavar="X0,Y0,X1,Y1", help="where the ear is, in pixels")
    add("--side", choices=SIDES, help="look only for this ear of the person")
    add_either = parser.add_mutually_exclusive_group().add_argument
    add_either("--same-ear", action="store_true", help="the inputs all show one ear, and share one shape and texture")
    add_either("--same-person", action="store_true", help="the inputs show one person, and give both of their ears")
    add("--by-folder", action="store_true", help="each subfolder is one person")
    add("--ear-height", type=float, metavar="MM", help="top of the helix to bottom of the lobe (default: about 62)")
    add("--ruler", type=_numbers, metavar="X0,Y0,X1,Y1,MM", help="two points beside the ear, and their distance")
    add("--even-light", type=float, default=Finish.evenness, metavar="SHARE", help="0 to 1 (default: %(default)s)")
    add("--mirror", action="store_true", help="deliver the meshes as the other ear")
    add("--low-poly", action="store_true", help="deliver the coarse cage")
    add("--scheduler", metavar="ADDRESS", help="send the photos to this Dask cluster")
    options.add_engine(parser)
    parser.set_defaults(run=run)


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(number) for number in text.split(","))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"expected numbers such as 410,220,530,440, not {text!r}") from error


def run(arguments: argparse.Namespace, host: Host) -> int:
    formats = batches.chosen_formats(arguments, FORMATS_FOR_PHOTOS, host)
    job = Job(
        inputs=[],
        settings=Settings(
            box=arguments.box,
            side=arguments.side,
            ear_height=arguments.ear_height,
            quality=arguments.quality,
            ruler=arguments.ruler,
        ),
        shared=_shared(arguments),
        finish=Finish(
            texture_size=arguments.texture_size,
            evenness=arguments.even_light,
            mirror=arguments.mirror,
            low_poly=arguments.low_poly,
        ),
        formats=formats,
        head=batches.chosen_head(arguments, formats),
        weights=options.weights_for_job(arguments),
        device=arguments.device,
    )
    if arguments.by_folder:
        if job.settings.box or job.settings.ruler:
            raise HeraError("A box or a ruler marks one photo, and cannot serve every person's folder.")
        if job.head.scan:
            raise HeraError("A head's scan is one person's, and cannot serve every person's folder.")
        survey, groups = survey_people(arguments.inputs)
        return batches.run_batch(job, survey, arguments, host, arguments.scheduler, groups)
    survey = survey_photos(arguments.inputs)
    if job.shared != "nothing":
        check_photos_of_one_ear(len(survey.files), job.settings)
        return batches.run_batch(job, survey, arguments, host, arguments.scheduler, [list(survey.files)])
    if job.settings.ruler:
        _check_one_size(survey.files)
    return batches.run_batch(job, survey, arguments, host, arguments.scheduler)


def _shared(arguments: argparse.Namespace) -> Shared:
    if arguments.same_ear:
        return "ear"
    return "person" if arguments.same_person or arguments.by_folder else "nothing"


def _check_one_size(photos: Iterable[Path]) -> None:
    """A ruler's pixels hold for several photos only if those were all taken alike."""
    from ..inputs.photo import upright_size

    examples: dict[tuple[int, int], Path] = {}  # by size
    for photo in photos:
        with suppress(HeraError):  # Its row will say why it cannot be read.
            examples.setdefault(upright_size(photo), photo)
        if len(examples) > 1:
            sizes = " and ".join(f"{path.name} is {width} x {height}" for (width, height), path in examples.items())
            raise HeraError(f"One ruler cannot serve photos of different sizes: {sizes}. Give each a run of its own.")
