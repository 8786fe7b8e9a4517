"""Grafts an ear into a copy of a head, keeping all that the head's mesh holds."""

from typing import Any

import bmesh
import bpy
import numpy as np
from PIL import Image

from ..engine.export.asset import encoded
from ..engine.geometry.arrays import Array, linear_to_srgb, single, srgb_to_linear
from ..engine.heads.graft import Graft, graft
from ..engine.heads.skin import blended
from ..engine.model.ear import KEY_NAMES, Ear
from .arrays import fetch, key_offsets, key_values
from .head_mesh import corner_colours, material_at, read_head, rendered_uvs
from .material import node_of, packed_image, skin_material
from .record import mesh_of
from .shape_keys import add_key

# What a head without a material looks like.
_PLAIN_SURFACE = {"Roughness": 0.5, "Specular IOR Level": 0.5, "Subsurface Weight": 0.0}


def join_ear(obj: bpy.types.Object, ear: Ear, to_world: Array, texture: Image.Image, match: float, suffix: str) -> None:
    """Changes `obj`. `to_world` places the ear's model frame. Its keys end in `suffix`, and both sides share them."""
    mesh, head = mesh_of(obj), read_head(obj)
    joint = graft(ear, head.transformed(np.linalg.inv(to_world)))
    to_local = np.array(obj.matrix_world.inverted()) @ to_world
    head_skin = material_at(obj, head.polygon_of_corner[joint.border_corners])
    border_colours = corner_colours(mesh, head_skin, joint.border_corners)
    own_colours, own_skin = (
        srgb_to_linear(ear.colours),
        np.median(srgb_to_linear(np.asarray(texture)[::8, ::8] / 255), (0, 1)),
    )
    grid = np.stack(np.meshgrid(*[(np.arange(texture.width) + 0.5) / texture.width] * 2), -1)[::-1]
    texels = blended(
        joint, grid, srgb_to_linear(np.asarray(texture.resize(grid.shape[:2])) / 255), border_colours, own_skin, match
    )
    padded = np.vstack([own_colours, np.tile(own_skin, (len(joint.vertices) - len(own_colours), 1))])
    colours = blended(joint, joint.uvs[: len(padded)], padded, border_colours, own_skin, match)

    (basis, offsets), values = key_offsets(mesh), key_values(mesh)
    count = len(basis)
    sources = _rebuild(mesh, joint, count)
    # Everything is worked out for the old vertices and the new, and then put in the order that the mesh now has.
    offsets = {name: np.vstack([offset, joint.from_border @ offset[joint.border]]) for name, offset in offsets.items()}
    shown = np.vstack(
        [
            basis + sum(values[name] * each[:count] for name, each in offsets.items()),
            joint.vertices @ to_local[:3, :3].T + to_local[:3, 3],
        ]
    )
    for name, value, own, nearby in zip(KEY_NAMES, [*ear.shape, 1.0], joint.keys, joint.nearby_keys, strict=True):
        offset = offsets.setdefault(name + suffix, np.zeros_like(shown))
        offset[count:] = own @ to_local[:3, :3].T
        offset[joint.nearby] += nearby @ to_local[:3, :3].T
        values[name + suffix] = value
    _set_keys(
        obj,
        (shown - sum(values[name] * offset for name, offset in offsets.items()))[sources],
        {name: offset[sources] for name, offset in offsets.items()},
        values,
    )

    _dress(
        obj, joint, sources, count, np.pad(np.vstack([colours, border_colours]), ((0, 0), (0, 1)), constant_values=1)
    )
    picture = Image.fromarray(np.round(255 * linear_to_srgb(texels)).astype(np.uint8))
    _add_material(
        obj,
        head_skin,
        packed_image("Ear Texture", encoded(picture, "PNG", compress_level=1)),
        tuple(border_colours.mean(0)),
        len(joint.faces),
    )


def _rebuild(mesh: bpy.types.Mesh, joint: Graft, old_count: int) -> Array:
    """Change the topology. Returns each vertex's number among the old and the new."""
    editor: Any = bmesh.new()
    editor.from_mesh(mesh)
    source, weights = editor.verts.layers.int.new("source"), editor.verts.layers.deform.verify()
    old, old_faces = list(editor.verts), list(editor.faces)
    new = [editor.verts.new() for _ in joint.vertices]
    for number, vertex in enumerate(old + new):
        vertex[source] = number
    border = [old[each] for each in joint.border]
    for group in {group for vertex in border for group in vertex[weights].keys()}:  # noqa: SIM118 (not iterable)
        for vertex, weight in zip(
            new, joint.from_border @ [each[weights].get(group, 0) for each in border], strict=True
        ):
            vertex[weights][group] = weight
    corners = new + border
    for face in joint.faces:
        editor.faces.new([corners[each] for each in face]).smooth = True
    bmesh.ops.delete(editor, geom=[old_faces[each] for each in joint.opening.removed], context="FACES")
    # Files from other programs split vertices along seams, which would leave the bridge's edge open.
    twins = np.flatnonzero(np.isin(joint.opening.welded, joint.border) & (joint.opening.welded != np.arange(old_count)))
    bmesh.ops.weld_verts(
        editor, targetmap={old[each]: old[joint.opening.welded[each]] for each in twins if old[each].is_valid}
    )
    sources = np.array([vertex[source] for vertex in editor.verts])
    editor.verts.layers.int.remove(source)
    editor.to_mesh(mesh)
    editor.free()
    return sources


def _set_keys(obj: bpy.types.Object, basis: Array, offsets: dict[str, Array], values: dict[str, float]) -> None:
    mesh = mesh_of(obj)
    mesh.vertices.foreach_set("co", single(basis).ravel())
    if not mesh.shape_keys:
        obj.shape_key_add(name="Basis")
    keys = mesh.shape_keys.key_blocks

    def points(key: bpy.types.ShapeKey, depth: int = 0) -> Array:
        """A key may be relative to another."""
        if key == mesh.shape_keys.reference_key or depth > len(keys):
            return basis
        return points(key.relative_key, depth + 1) + offsets[key.name]

    for name in [name for name in offsets if name not in keys]:
        add_key(obj, name, basis, values[name])
    for key in keys:
        key.points.foreach_set("co", single(points(key)).ravel())
    mesh.update()


def _dress(obj: bpy.types.Object, joint: Graft, sources: Array, old_count: int, colours: Array) -> None:
    """UVs and colours for the new faces, which are the mesh's last."""
    mesh, corners = mesh_of(obj), np.concatenate(joint.faces)
    if not mesh.uv_layers:
        mesh.uv_layers.new(name="UVMap", do_init=False)
    uvs = fetch(rendered_uvs(mesh).uv, "vector", 2)
    uvs[-len(corners) :] = joint.uvs[corners]
    rendered_uvs(mesh).uv.foreach_set("vector", uvs.ravel())

    layer: Any = mesh.color_attributes.active_color
    if layer:
        values = fetch(layer.data, "color", 4)
        if layer.domain == "POINT":
            values[sources >= old_count] = colours[sources[sources >= old_count] - old_count]
        else:
            values[-len(corners) :] = colours[corners]
        layer.data.foreach_set("color", values.ravel())


def _add_material(
    obj: bpy.types.Object,
    like: bpy.types.Material | None,
    texture: bpy.types.Image,
    average: tuple[float, ...],
    face_count: int,
) -> None:
    """For the last faces. It has the head's own shine and scattering, so that no seam shows."""
    mesh, material = mesh_of(obj), skin_material(average, 1.0, texture)
    shader, theirs = node_of(material, "BSDF_PRINCIPLED"), node_of(like, "BSDF_PRINCIPLED")
    for name, value in _PLAIN_SURFACE.items():
        shader.inputs[name].default_value = value
    if theirs:
        shader.subsurface_method, shader.distribution = theirs.subsurface_method, theirs.distribution
        for ours, socket in zip(shader.inputs, theirs.inputs, strict=True):
            if hasattr(socket, "default_value"):
                ours.default_value = socket.default_value
    material.roughness, material.specular_intensity = (like.roughness, like.specular_intensity) if like else (0.4, 0.5)
    material.node_tree.nodes.remove(node_of(material, "VERTEX_COLOR"))
    if not mesh.materials:
        mesh.materials.append(None)
    mesh.materials.append(material)
    slots = fetch(mesh.polygons, "material_index", 1, np.int32)
    slots[-face_count:] = len(mesh.materials) - 1
    mesh.polygons.foreach_set("material_index", slots)
