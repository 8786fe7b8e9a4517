"""`hera model head` builds the average head that `--format hrtf-head` puts ears on."""

import argparse
from pathlib import Path

from ..ear import ear_model
from ..files import unused
from . import options
from .host import Host


def add_parser(actions: options.Commands) -> None:
    parser = actions.add_parser("head", help="build the average head of `--format hrtf-head`")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="the folder for its file")
    options.add_training_data(parser)
    options.add_weights(parser)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace, host: Host) -> int:
    from ..learning.modelling.average_head import build_average_head
    from ..learning.modelling.ict import IctHead
    from ..outputs.hrtf import average_head

    output = unused(arguments.output / average_head.FILE_NAME)
    model = ear_model.EarModel.load(arguments.weights / ear_model.FILE_NAME)
    build_average_head(IctHead.load(arguments.data), model).save(output)
    return 0
