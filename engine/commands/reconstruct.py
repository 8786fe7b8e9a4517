"""`hera reconstruct`: photos to ear files."""

import argparse
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..errors import HeraError
from ..export.formats import FORMATS, Format, mesh_format
from ..geometry.camera import SIDES
from ..pipeline.photo import read_photo
from ..pipeline.settings import Settings
from . import options
from .host import Engine, Host
from .inputs import find_photos
from .output_folder import OutputFolder


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("reconstruct", help="turn photos into 3D ears")
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help="photos, or folders of them")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT", help="the folder for the results")
    parser.add_argument(
        "--format",
        default="glb,png",
        help=f"any of {','.join(FORMATS)}, and blend under Blender (default: %(default)s)",
    )
    parser.add_argument("--box", type=_box, metavar="X0,Y0,X1,Y1", help="where the ear is, in pixels")
    parser.add_argument("--side", choices=SIDES, help="look only for this ear of the person")
    parser.add_argument(
        "--ear-height", type=float, metavar="MM", help="top of the helix to bottom of the lobe (default: about 62)"
    )
    options.add_engine(parser)
    parser.set_defaults(run=run)


def _box(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(number) for number in text.split(","))
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"expected four numbers such as 410,220,530,440, not {text!r}") from error


def run(arguments: argparse.Namespace, host: Host) -> int:
    settings = Settings(arguments.box, arguments.side, arguments.ear_height, arguments.quality)
    formats, photos = _formats(arguments.format, host), find_photos(arguments.inputs)
    engine = host.open_engine(arguments.weights, arguments.device)
    print(f"Running on the {engine.device}.", file=sys.stderr)
    output, found = OutputFolder(arguments.output, formats), 0
    try:
        for number, (photo, name) in enumerate(photos.items(), 1):
            status, message, ears = _one_photo(engine, photo, name, settings, output)
            output.add_row(photo, status, message, ears)
            found += status == "ok"
            outcome = message or ", ".join(f"{ear['side']} ear ({ear['confidence']:.2f})" for ear in ears)
            print(f"[{number}/{len(photos)}] {name}: {outcome}", file=sys.stderr)
    finally:
        output.tidy()
    print(
        f"{found} of {len(photos)} photos gave an ear on the {engine.device}. The results are in {arguments.output}.",
        file=sys.stderr,
    )
    return 0 if found == len(photos) else 1


def _formats(names: str, host: Host) -> dict[str, Format]:
    known = FORMATS | {name: mesh_format(name, write) for name, write in host.extra_writers.items()}
    wanted = [name.strip().lower() for name in names.split(",")]
    for name in wanted:
        if name == "blend" and name not in known:
            raise HeraError("The blend format needs Blender: blender -b -c hera reconstruct ...")
        if name not in known:
            raise HeraError(f"There is no format {name!r}. Choose from {', '.join(known)}.")
    return {name: known[name] for name in wanted}


def _one_photo(
    engine: Engine, photo: Path, name: Path, settings: Settings, output: OutputFolder
) -> tuple[str, str, list[dict[str, Any]]]:
    try:
        ears, picture = engine(photo, settings), cache(partial(read_photo, photo))
        records = [ear.to_record() | {"files": output.write_ear(ear, name, picture)} for ear in ears]
    except (HeraError, OSError) as error:
        return "error", str(error), []
    return ("ok", "", records) if records else ("no_ear", "No ear was found. --box can say where it is.", [])
