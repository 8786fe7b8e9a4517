"""`hera model` gathers its subcommands, each in a module of its own."""

from . import model_build, model_face_finder, model_head, model_import, model_mean, options


def add_parser(commands: options.Commands) -> None:
    parser = commands.add_parser("model", help="build or import a model, or write the mean ear")
    actions = parser.add_subparsers(required=True, dest="action")
    for action in (model_build, model_face_finder, model_head, model_import, model_mean):
        action.add_parser(actions)
