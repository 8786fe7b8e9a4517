"""`hera model`: builds the ear model, or writes its mean."""

import argparse
import sys
from pathlib import Path

import numpy as np

from ..errors import HeraError
from ..export.formats import MESH_WRITERS
from ..files import replacing
from ..geometry.camera import SIDES
from ..model.ear import Ear
from ..model.ear_model import FILE_NAME, FORMAT_VERSION, EarModel
from . import options
from .host import Host


def add_parser(commands: options.Commands) -> None:
    actions = commands.add_parser("model", help="build the ear model, or write its mean").add_subparsers(
        required=True, dest="action"
    )
    build = actions.add_parser("build", help="build the shape and colour models from the training data")
    build.add_argument(
        "-o", "--output", required=True, type=Path, metavar="PATH", help=f"a new .npz file, or a folder for {FILE_NAME}"
    )
    build.add_argument("--data", type=Path, default=Path("../shared/data"), metavar="DIR", help="default: %(default)s")
    build.add_argument(
        "--full-basis", type=Path, metavar="PATH", help="also write every shape mode, unwhitened, to this .npz"
    )
    options.add_weights(build)
    build.set_defaults(run=run_build)

    mean = actions.add_parser("mean", help="write the mean ear as a mesh")
    mean.add_argument(
        "-o", "--output", required=True, type=Path, metavar="PATH", help=f"a new file: {', '.join(MESH_WRITERS)}"
    )
    mean.add_argument("--side", choices=SIDES, default="right")
    options.add_weights(mean)
    mean.set_defaults(run=run_mean)


def _new_file(path: Path) -> Path:
    if path.exists():
        raise HeraError(f"{path} is there already. Remove it, or choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def run_mean(arguments: argparse.Namespace, host: Host) -> int:
    writers = MESH_WRITERS | host.extra_writers
    if (write := writers.get(arguments.output.suffix.lower()[1:])) is None:
        raise HeraError(f"The file's name must end in one of: {', '.join(writers)}.")
    ear = Ear.mean(EarModel.load(arguments.weights / FILE_NAME), arguments.side)
    with replacing(_new_file(arguments.output)) as partial:
        write(ear, partial)
    return 0


def run_build(arguments: argparse.Namespace, host: Host) -> int:
    from ..modelling import photo_fits
    from ..modelling.colour_model import with_colour_model
    from ..modelling.ict import IctHead
    from ..modelling.shape_model import build_shape_model

    head = IctHead.load(arguments.data)
    output = _new_file(arguments.output if arguments.output.suffix == ".npz" else arguments.output / FILE_NAME)
    basis_file = arguments.full_basis and _new_file(arguments.full_basis)
    model, all_modes = build_shape_model(head)
    shape_share = np.square(model.cage_modes).sum() / np.square(all_modes).sum()
    model, colour_share = with_colour_model(
        model, photo_fits.load_fits(arguments.weights / photo_fits.FILE_NAME), arguments.data
    )
    with replacing(output) as partial:
        model.save(partial)
    if basis_file:
        deviations = np.linalg.norm(all_modes, axis=(1, 2))
        with replacing(basis_file) as partial, partial.open("wb") as file:
            basis = (all_modes / deviations[:, None, None]).astype(np.float32)
            np.savez(
                file,
                format_version=FORMAT_VERSION,
                mean=model.cage_mean,
                faces=model.cage_faces,
                basis=basis,
                deviations=deviations,
            )
    print(
        f"Wrote {output}. Variance covered: {shape_share:.1%} of shape, {colour_share:.1%} of colour.",
        file=sys.stderr,
    )
    return 0
