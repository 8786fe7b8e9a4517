"""An ear knows the scan that it was fitted to. It keeps only the name, so that a deleted scan leaves the file."""

import bpy

from .objects import mesh_of

_SCAN_KEY = "hera scan"  # a custom property of the mesh


def remember_scan(ear: bpy.types.Object, scan_name: str) -> None:
    mesh_of(ear)[_SCAN_KEY] = scan_name


def scan_of(context: bpy.types.Context, ear: bpy.types.Object) -> bpy.types.Object | None:
    scan: bpy.types.Object | None = context.scene.objects.get(str(mesh_of(ear).get(_SCAN_KEY, "")))
    return scan if scan and scan.type == "MESH" else None
