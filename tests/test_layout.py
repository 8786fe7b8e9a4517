"""Imports point one way, as docs/development.md lays out."""

import ast

import pytest
from conftest import ROOT

# Each may import only from itself and from those before it.
FOLDERS = ["geometry", "ear", "inputs", "fitting", "heads", "outputs", "reconstruction", "jobs", "learning", "commands"]
LAYERS = ["errors", "files", "parallel", "platforms", "processes", "weight_files", *FOLDERS, "__init__", "__main__"]
ENGINE = ROOT / "engine"


def imports(source, package):
    """The dotted name of all that a module of `package` imports, within functions too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield from (".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names)


def faults(source, parts):
    """What a module of the engine must not import. `parts` are its path below `engine/`, without the suffix."""
    layer = LAYERS.index(parts[0])
    for name in imports(source, ("<engine>", *parts[:-1])):
        top, second, *_ = *name.split("."), None
        is_upward = top == "<engine>" and (second not in LAYERS or LAYERS.index(second) > layer)
        is_absolute = top in ("engine", "hera_engine")  # The package has another name inside Blender.
        is_misplaced = top == "bpy" or (top == "torch" and parts[:2] != ("learning", "training"))
        if is_upward or is_absolute or is_misplaced:
            yield name


def test_the_engine_imports_only_downwards():
    modules = {path.relative_to(ENGINE).with_suffix("").parts: path for path in ENGINE.rglob("*.py")}
    assert {parts[0] for parts in modules} == set(LAYERS)
    found = [(parts, name) for parts, path in modules.items() for name in faults(path.read_text("utf-8"), parts)]
    assert found == []


@pytest.mark.parametrize(
    "source",
    [
        "from ..outputs.gltf import glb",
        "def later():\n    from .. import jobs",
        "from .. import reconstruct",
        "from hera_engine.geometry import mesh",
        "import bpy",
        "from torch import nn",
    ],
)
def test_a_wrong_import_is_noticed(source):
    assert len(list(faults(source, ("ear", "mesh")))) == 1


def test_the_extension_leaves_learning_to_the_command_line():
    for path in (ROOT / "hera_blender").rglob("*.py"):
        package = path.parent.relative_to(ROOT).parts
        assert not [name for name in imports(path.read_text("utf-8"), package) if ".engine.learning" in name]
