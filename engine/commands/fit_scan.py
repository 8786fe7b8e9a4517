"""`hera fit-scan` turns scanned meshes into ear files."""

import argparse
from pathlib import Path

from ..geometry.camera import SIDES
from ..inputs.discovery import survey_scans
from ..jobs.job import Job
from ..outputs.finish import Finish
from ..outputs.formats import FORMATS_FOR_SCANS
from ..reconstruction.settings import MM_PER_UNIT, ScanSettings
from . import batches, options
from .host import Host


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("fit-scan", help="turn scans of ears, casts or heads into 3D ears")
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="MESH", help="PLY, OBJ, STL, OFF or glTF files, or folders of them")
    batches.add_output(parser, FORMATS_FOR_SCANS, default="glb")
    add("--side", choices=SIDES, help="look only for this ear of the person")
    add("--unit", choices=MM_PER_UNIT, help="of the mesh (default: the one that makes an ear's size plausible)")
    options.add_networks(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace, host: Host) -> int:
    formats = batches.chosen_formats(arguments, FORMATS_FOR_SCANS, host)
    job = Job(
        inputs=[],
        scan=ScanSettings(side=arguments.side, unit=arguments.unit),
        formats=formats,
        head=batches.chosen_head(arguments, formats),
        finish=Finish(texture_size=arguments.texture_size),
        weights=options.weights_for_job(arguments),
        device=arguments.device,
    )
    return batches.run_batch(job, survey_scans(arguments.inputs), arguments, host)
