"""Writes OBJ, PLY and STL files, in mm. All but the solids are in the head frame."""

import hashlib

import numpy as np

from ..geometry.arrays import Array, unit
from ..geometry.mesh import face_normals, triangulate, vertex_normals
from ..inputs.suffixes import TEXTURE_SUFFIX
from .asset import Asset

_STL_HEADER_BYTES = 80


def obj(asset: Asset) -> bytes:
    """Write quads with UVs and normals. sRGB colours follow each position, as Blender and MeshLab read them."""
    ear = asset.ear
    parts = []
    if asset.skin:
        parts.append(f"mtllib {_skin_name(asset.skin.jpegs['colour'])}.mtl\n")
    parts.append(f"o ear_{ear.side}\n")
    parts.append(_lines("v %.4f %.4f %.4f %.4f %.4f %.4f", np.c_[ear.vertices, ear.colours]))
    parts.append(_lines("vt %.5f %.5f", ear.mesh.uvs))
    parts.append(_lines("vn %.4f %.4f %.4f", vertex_normals(ear.vertices, triangulate(ear.faces))))
    if asset.skin:
        parts.append("usemtl Skin\n")
    # OBJ counts from 1. A corner's position, UV and normal all have its vertex's number.
    parts.append(_lines("f" + " %d/%d/%d" * ear.faces.shape[1], (ear.faces + 1).repeat(3, axis=1)))
    return "".join(parts).encode()


def _lines(pattern: str, rows: Array) -> str:
    """Format a line for each row. One long pattern is much faster than a loop."""
    whole_pattern = (pattern + "\n") * len(rows)
    return whole_pattern % tuple(rows.ravel().tolist())


def obj_companions(asset: Asset) -> dict[str, bytes]:
    if not asset.skin:
        return {}
    jpeg = asset.skin.jpegs["colour"]
    name = _skin_name(jpeg)
    texture_file = name + TEXTURE_SUFFIX
    material = f"newmtl Skin\nKd 1 1 1\nKs 0.1 0.1 0.1\nNs 250\nmap_Kd {texture_file}\n"
    return {f"{name}.mtl": material.encode(), texture_file: jpeg}


def _skin_name(texture: bytes) -> str:
    """Name the files after the texture's content. A photo's name may have spaces, which OBJ cannot quote."""
    return f"skin_{hashlib.sha256(texture).hexdigest()[:12]}"


def ply(asset: Asset) -> bytes:
    ear = asset.ear
    vertices = np.empty(len(ear.vertices), [("position", "<f4", 3), ("colour", "u1", 3)])
    vertices["position"] = ear.vertices
    vertices["colour"] = np.round(255 * ear.colours)
    corner_count = ear.faces.shape[1]
    faces = np.empty(len(ear.faces), [("count", "u1"), ("corners", "<i4", corner_count)])
    faces["count"] = corner_count
    faces["corners"] = ear.faces
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property float {axis}" for axis in "xyz"),
        *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    return "\n".join(header).encode("ascii") + vertices.tobytes() + faces.tobytes()


def open_stl(asset: Asset) -> bytes:
    return stl(f"{asset.ear.side} ear", asset.ear.vertices, triangulate(asset.ear.faces))


def solid_stl(asset: Asset) -> bytes:
    from .solid import solid

    return stl(f"{asset.ear.side} ear, solid", *solid(asset.ear))


def mould_stl(asset: Asset) -> bytes:
    from .solid import mould

    return stl(f"{asset.ear.side} ear, mould", *mould(asset.ear))


def stl(title: str, vertices: Array, triangles: Array) -> bytes:
    facets = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
    facets["normal"] = unit(face_normals(vertices, triangles))
    facets["corners"] = vertices[triangles]
    header = f"HERA {title}, mm".encode().ljust(_STL_HEADER_BYTES)
    return header + len(facets).to_bytes(4, "little") + facets.tobytes()
