"""`hera reconstruct`: photos to ear files."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from ..batch.inputs import find_photos
from ..batch.output_folder import OutputFolder
from ..batch.pools import ClusterPool, LocalPool, usable_cores
from ..batch.run import Batch
from ..errors import HeraError
from ..export.formats import BLENDER_FORMATS, SUFFIXES
from ..geometry.camera import SIDES
from ..pipeline.settings import Finish, Settings, check_photos_of_one_ear
from ..worker.job import Job
from . import options
from .host import Host

_MOST_JOBS = 256


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("reconstruct", help="turn photos into 3D ears")
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="INPUT", help="photos, or folders of them")
    add("-o", "--output", required=True, type=Path, metavar="OUT", help="the folder for the results")
    add(
        "--format", default="glb,png", help=f"any of {','.join(SUFFIXES)}; the last two need Blender (default: glb,png)"
    )
    add("--box", type=_numbers, metavar="X0,Y0,X1,Y1", help="where the ear is, in pixels")
    add("--side", choices=SIDES, help="look only for this ear of the person")
    add("--same-ear", action="store_true", help="the photos all show one ear, and share one shape and texture")
    add("--ear-height", type=float, metavar="MM", help="top of the helix to bottom of the lobe (default: about 62)")
    add("--ruler", type=_numbers, metavar="X0,Y0,X1,Y1,MM", help="two points beside the ear, and their distance")
    add("--texture-size", type=int, default=Finish.texture_size, metavar="PX", help="0 for none (default: %(default)s)")
    add("--even-light", type=float, default=Finish.evenness, metavar="SHARE", help="0 to 1 (default: %(default)s)")
    add("--mirror", action="store_true", help="deliver the meshes as the other ear")
    add("--low-poly", action="store_true", help="deliver the coarse cage")
    add("--jobs", type=int, metavar="N", help="worker processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="send the photos to this Dask cluster")
    options.add_engine(parser)
    parser.set_defaults(run=run)


def _numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(number) for number in text.split(","))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"expected numbers such as 410,220,530,440, not {text!r}") from error


def run(arguments: argparse.Namespace, host: Host) -> int:
    settings = Settings(arguments.box, arguments.side, arguments.ear_height, arguments.quality, arguments.ruler)
    finish = Finish(arguments.texture_size, arguments.even_light, arguments.mirror, arguments.low_poly)
    formats, photos = _formats(arguments.format, host), find_photos(arguments.inputs)
    if arguments.same_ear:
        check_photos_of_one_ear(len(photos), settings)
    if arguments.jobs is not None and not 1 <= arguments.jobs <= _MOST_JOBS:
        raise HeraError(f"--jobs is from 1 to {_MOST_JOBS}, not {arguments.jobs}.")
    job = Job([], settings, arguments.same_ear, formats, finish, options.weights_for_job(arguments), arguments.device)
    workers = min(arguments.jobs or usable_cores(), 1 if arguments.same_ear else len(photos))

    with closing(ClusterPool(arguments.scheduler) if arguments.scheduler else LocalPool(workers)) as pool:
        # Wrong weights or a missing GPU are the call's fault, and no photo's.
        devices = {started().device for started in [pool.submit(job) for _ in range(pool.size)]}
        print(f"Running on the {' and the '.join(sorted(devices))}.", file=sys.stderr)
        host_formats = {name: host.formats[name] for name in formats if name in host.formats}
        batch = Batch(photos, job, OutputFolder(arguments.output), host_formats)
        try:
            batch.run(pool)
            batch.output.sum_up()
        except (OSError, KeyboardInterrupt) as error:
            print(f"Stopped. {error} The same command will carry on from here.", file=sys.stderr)
            if isinstance(error, KeyboardInterrupt):
                raise
            return 1
    found, where = batch.statuses["ok"], " and the ".join(sorted(batch.devices or devices))
    print(
        f"{found} of {len(photos)} photos gave an ear on the {where}. The results are in {arguments.output}.",
        file=sys.stderr,
    )
    return 0 if found == len(photos) else 1


def _formats(names: str, host: Host) -> tuple[str, ...]:
    wanted = tuple(dict.fromkeys(name.strip().lower() for name in names.split(",")))
    for name in wanted:
        if name in BLENDER_FORMATS and name not in host.formats:
            raise HeraError(f"The {name} format needs Blender: blender -b -c hera reconstruct ...")
        if name not in SUFFIXES:
            raise HeraError(f"There is no format {name!r}. Choose from {', '.join(SUFFIXES)}.")
    return wanted
