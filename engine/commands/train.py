"""`hera train`: trains the detector and the encoder, and builds the ear model that goes with them."""

import argparse
import sys
from pathlib import Path

from ..errors import HeraError
from . import options
from .host import Host


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("train", help="train a set of weights")
    parser.add_argument("data", type=Path, metavar="DATA", help="the training data, laid out as docs/training.md says")
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="RUN", help="a folder that then works as --weights"
    )
    parser.add_argument("--preset", choices=["shipped"], default="shipped", help="the recipe")
    parser.add_argument("--steps", type=int, metavar="N", help="train each network this long in each round")
    parser.add_argument("--resume", action="store_true", help="carry on a stopped run")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace, host: Host) -> int:
    from ..training.recipe import SHIPPED, Run

    if arguments.steps is not None and arguments.steps < 1:
        raise HeraError("--steps is at least 1.")
    if not arguments.resume and arguments.output.exists() and any(arguments.output.iterdir()):
        raise HeraError(f"{arguments.output} is not empty. Add --resume to carry on a run, or choose another folder.")
    Run(
        SHIPPED.with_steps(arguments.steps) if arguments.steps else SHIPPED, arguments.data, arguments.output
    ).complete()
    print(f"Done. Use the weights with --weights {arguments.output}", file=sys.stderr)
    return 0
