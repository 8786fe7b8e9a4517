"""OBJ, PLY and STL files, in mm in the head frame."""

from pathlib import Path

import numpy as np

from ..geometry.arrays import unit
from ..geometry.mesh import face_normals, triangulate, vertex_normals
from ..model.ear import Ear


def write_obj(ear: Ear, path: Path) -> None:
    """Quads with UVs and normals. sRGB colours follow each position, as Blender and MeshLab read them."""
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(f"o ear_{ear.side}\n")
        np.savetxt(file, np.c_[ear.vertices, ear.colours], "v" + " %.4f" * 6)
        np.savetxt(file, ear.model.uvs, "vt %.5f %.5f")
        np.savetxt(file, vertex_normals(ear.vertices, triangulate(ear.faces)), "vn" + " %.4f" * 3)
        np.savetxt(file, (ear.faces + 1).repeat(3, axis=1), "f" + " %d/%d/%d" * ear.faces.shape[1])


def write_ply(ear: Ear, path: Path) -> None:
    vertices = np.empty(len(ear.vertices), [("position", "<f4", 3), ("colour", "u1", 3)])
    vertices["position"], vertices["colour"] = ear.vertices, np.round(255 * ear.colours)
    faces = np.empty(len(ear.faces), [("count", "u1"), ("corners", "<i4", ear.faces.shape[1])])
    faces["count"], faces["corners"] = ear.faces.shape[1], ear.faces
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
    path.write_bytes("\n".join(header).encode("ascii") + vertices.tobytes() + faces.tobytes())


def write_stl(ear: Ear, path: Path) -> None:
    """Binary, and open at the rim."""
    triangles = triangulate(ear.faces)
    facets = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
    facets["normal"], facets["corners"] = unit(face_normals(ear.vertices, triangles)), ear.vertices[triangles]
    path.write_bytes(
        f"HERA {ear.side} ear, mm".encode().ljust(80) + len(facets).to_bytes(4, "little") + facets.tobytes()
    )
