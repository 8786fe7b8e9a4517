"""Writes binary glTF 2.0, in metres with Y up. Each of the ear's shape keys is a morph target, with normals."""

import numpy as np

from ..ear.ear import Ear
from ..ear.frames import HEAD_TO_GLTF
from ..geometry.arrays import single, srgb_to_linear
from ..geometry.mesh import triangulate, vertex_normals
from ..geometry.morph_normals import normal_changes
from ..geometry.tangents import tangents
from .asset import Asset
from .gltf_buffer import Buffer, Json, container
from .gltf_material import material_fields
from .skin import Skin

_MM_PER_METRE = 1000
_LEAST_NORMAL_CHANGE = np.radians(1)  # Less is not seen, and leaving it out makes a target's normals sparse.


def glb(asset: Asset) -> bytes:
    """The base mesh is this ear, so that viewers without morphing show it too. Each target adds one step."""
    buffer = Buffer()
    primitive = _primitive(buffer, asset.ear, asset.skin)
    name = f"Ear {asset.ear.side}"
    document: Json = {
        "asset": {"version": "2.0", "generator": "HERA"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": name, "mesh": 0}],
        "meshes": [{"name": name, "primitives": [primitive], "extras": {"targetNames": asset.ear.key_names}}],
        **material_fields(asset.skin, buffer),
    }
    return container(document, buffer)


def _primitive(buffer: Buffer, ear: Ear, skin: Skin | None) -> Json:
    positions = single(ear.vertices @ HEAD_TO_GLTF.T)  # mm
    triangles = triangulate(ear.faces)
    normals = vertex_normals(positions, triangles)
    attributes = {
        "POSITION": positions / _MM_PER_METRE,
        "NORMAL": normals,
        "TEXCOORD_0": ear.mesh.uvs * [1, -1] + [0, 1],  # glTF's v runs downwards.
    }
    if skin and skin.normal:
        attributes["TANGENT"] = tangents(positions, triangles, normals, ear.mesh.uvs)
    colours = srgb_to_linear(ear.colours)
    if skin:
        # Viewers multiply the texture by COLOR_0, so that is white, and the model's colours come second.
        attributes["COLOR_0"] = np.ones_like(colours)
        attributes["COLOR_1"] = colours
    else:
        attributes["COLOR_0"] = colours
    moves = ear.keys_in(HEAD_TO_GLTF)
    changes = normal_changes(positions, ear.faces, moves)
    changes[np.einsum("kvc,kvc->kv", changes, changes) < _LEAST_NORMAL_CHANGE**2] = 0
    return {
        "attributes": {name: buffer.add_attribute(values) for name, values in attributes.items()},
        "indices": buffer.add_indices(triangles),
        "targets": [
            {"POSITION": buffer.add_changes(move / _MM_PER_METRE), "NORMAL": buffer.add_changes(change)}
            for move, change in zip(moves, changes, strict=True)
        ],
        "material": 0,
    }
