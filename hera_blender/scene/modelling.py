"""The engine's `Modeller`: Blender's modifiers, run in a scene of their own that is gone afterwards."""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import bpy
import numpy as np

from ..engine.errors import HeraError
from ..engine.geometry.solids import Solid
from .arrays import corner_vertices, read_floats, write_floats

# Manifold is several times faster, and came with Blender 4.5.
SOLVER = "MANIFOLD" if bpy.app.version >= (4, 5) else "EXACT"
_ATTEMPTS = 4
_JOG_MM = 5e-4
_NAME = "HERA's workbench"


def union(solids: Sequence[Solid]) -> Solid:
    """The exact solver is many times slower on three solids at once than on two and then two."""
    smallest_first = sorted(solids, key=lambda solid: len(solid.triangles))
    return reduce(partial(_boolean, "UNION"), smallest_first)


def difference(solid: Solid, cutter: Solid) -> Solid:
    return _boolean("DIFFERENCE", solid, cutter)


def decimated(solid: Solid, triangle_count: int) -> Solid:
    fewer = _modified([solid], "DECIMATE", ratio=triangle_count / len(solid.triangles))
    return fewer if fewer.is_closed else solid


def new_mesh(name: str, solid: Solid) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(solid.vertices))
    mesh.loops.add(solid.triangles.size)
    mesh.polygons.add(len(solid.triangles))
    write_floats(mesh.vertices, "co", solid.vertices)
    mesh.loops.foreach_set("vertex_index", solid.triangles.astype(np.int32).ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, solid.triangles.size, 3, dtype=np.int32))
    mesh.update(calc_edges=True)
    return mesh


def _boolean(operation: str, solid: Solid, other: Solid) -> Solid:
    """Surfaces that just touch can leave an edge with four faces. Far less than a printer's step sets them apart."""
    rng = np.random.default_rng(0)
    for _ in range(_ATTEMPTS):
        result = _modified([solid, other], "BOOLEAN", operation=operation, solver=SOLVER)
        if result.is_closed:
            return result.without_specks()
        other = Solid(other.vertices + rng.normal(0, _JOG_MM, 3), other.triangles)
    raise HeraError("Blender could not cut this shape cleanly. Undo any sculpting that pushes it through itself.")


def _modified(solids: list[Solid], kind: str, **settings: Any) -> Solid:
    """Apply a modifier to the first solid. Any second one is its operand."""
    scene = bpy.data.scenes.new(_NAME)
    made: list[bpy.types.ID] = [scene]
    try:
        objects: list[Any] = [bpy.data.objects.new(_NAME, new_mesh(_NAME, solid)) for solid in solids]
        for obj in objects:
            made += [obj, obj.data]
            scene.collection.objects.link(obj)
        subject, *operands = objects
        if operands:
            settings["object"] = operands[0]
        modifier = subject.modifiers.new(_NAME, kind)
        for name, value in settings.items():
            setattr(modifier, name, value)
        # Left to itself, Blender splits a cut face into slivers that lie along its edges.
        subject.modifiers.new(_NAME, "TRIANGULATE").quad_method = "BEAUTY"

        (layer,) = scene.view_layers
        layer.update()
        mesh = subject.evaluated_get(layer.depsgraph).data
        return Solid(read_floats(mesh.vertices, "co", 3).astype(float), corner_vertices(mesh).reshape(-1, 3))
    finally:
        bpy.data.batch_remove(made)
