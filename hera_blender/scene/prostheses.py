"""Makes a prosthesis on a head, and fits it again once the user has moved it. Each returns notes for the user."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..engine.ear.ear import Ear
from ..engine.errors import HeraError
from ..engine.geometry.arrays import Array, srgb_to_linear
from ..engine.geometry.transforms import affine, transformed
from ..engine.heads.face_finding.finder import Face, FaceFinder
from ..engine.inputs.scan import Scan
from ..engine.outputs.prosthesis.body import fitted_prosthesis
from ..engine.outputs.prosthesis.mirroring import prosthesis_placement
from ..engine.outputs.prosthesis.recesses import Marker
from . import casts, modelling, viewport
from .ear_state import ActiveEar, state_of
from .object_to_ear import read_frame, read_shown_ear
from .objects import make_active, mesh_of
from .placing import unit_of
from .prosthesis_state import DEPTH_KEY, DIAMETER_KEY, Prosthesis, markers_on, store_fit
from .scan_mesh import read_shape

_SAME_SIZE = 1e-3
_SMALLEST_RECESS_MM = 0.5
_LARGEST_RECESS_MM = 20.0


def add_prosthesis(context: bpy.types.Context, healthy: ActiveEar, head: bpy.types.Object) -> list[str]:
    ear = read_shown_ear(*healthy)
    shown = read_frame(*healthy).placement @ affine(np.eye(3) / ear.size)
    scan, face, per_mm = _read_patient(context, head, near=shown[:3, 3])
    placement, place_notes = prosthesis_placement(ear, shown, scan, face, per_mm)
    name = "Prosthesis.R" if ear.side == "left" else "Prosthesis.L"
    mesh, matrix, notes = _fitted(name, ear, placement, head, scan)
    mesh.materials.append(casts.plain_material("Prosthesis", srgb_to_linear(ear.colours.mean(0))))
    obj = bpy.data.objects.new(name, mesh)
    obj.color = mesh.materials[0].diffuse_color  # Solid shading shows this in place of vertex colours.
    context.collection.objects.link(obj)
    _stand(context, obj, matrix)
    store_fit(obj, healthy.obj, head, per_mm)
    context.view_layer.update()
    viewport.frame_ear(context, obj, Matrix(placement.tolist()), radii=2)
    return [f"{obj.name} is {ear.height:.1f} mm tall, and fits {head.name}.", *place_notes, *notes]


def refit_prosthesis(context: bpy.types.Context, prosthesis: Prosthesis, head: bpy.types.Object) -> list[str]:
    """Fit the healthy ear, as it is now, where the prosthesis stands. A sculpted prosthesis is kept, hidden."""
    healthy = prosthesis.healthy_ear
    state = state_of(healthy)
    if state is None:
        raise HeraError("The healthy ear of this prosthesis is gone. Select an ear, and make the prosthesis again.")
    ear = read_shown_ear(healthy, state)
    frame = casts.read_frame(prosthesis)
    scan, _, per_mm = _read_patient(context, head, near=frame.placement[:3, 3])
    placement = frame.placement @ affine(per_mm / frame.scale * np.eye(3))
    obj = prosthesis.obj
    mesh, matrix, notes = _fitted(obj.name, ear, placement, head, scan)
    if np.abs(frame.stretch * frame.scale / per_mm - np.eye(3)).max() > _SAME_SIZE:
        notes.append("It has the healthy ear's size again. To change the size, scale that ear.")

    old_mesh = mesh_of(obj)
    for material in old_mesh.materials:
        mesh.materials.append(material)
    if casts.is_sculpted(prosthesis):
        kept = obj.copy()
        kept.name = f"{obj.name} as Sculpted"
        context.collection.objects.link(kept)
        kept.hide_set(True)
        notes.append(f"Your sculpting is kept in {kept.name}, which is hidden.")
    obj.data = mesh
    if old_mesh.users == 0:
        bpy.data.meshes.remove(old_mesh)
    _stand(context, obj, matrix)
    store_fit(obj, healthy, head, per_mm)
    return [f"{obj.name} fits {head.name} again.", *notes]


def add_marker(context: bpy.types.Context, prosthesis: Prosthesis, place: Vector, sizes: dict[str, float]) -> None:
    """Add the marker of a recess, and make it active. `sizes` has its custom properties."""
    head = prosthesis.head
    marker: Any = bpy.data.objects.new("Recess", None)
    for key, size in sizes.items():
        marker[key] = size
        marker.id_properties_ui(key).update(min=_SMALLEST_RECESS_MM, max=_LARGEST_RECESS_MM, precision=1)
    marker.empty_display_type = "SPHERE"
    marker.empty_display_size = sizes[DIAMETER_KEY] / 2 * prosthesis.state.per_mm
    marker.show_in_front = True
    marker.show_name = True
    marker.parent = head
    marker.matrix_parent_inverse = head.matrix_world.inverted_safe()
    marker.location = place
    context.collection.objects.link(marker)
    make_active(context, marker)


def _read_patient(context: bpy.types.Context, head: bpy.types.Object, near: Array) -> tuple[Scan, Face, float]:
    """Read the head in the world. Find its face that is nearest to a point, and the world's units in one of its mm."""
    scan = read_shape(context, head)
    faces = FaceFinder.load()(scan.vertices, scan.triangles)
    if not faces:
        raise HeraError(
            f"No human face was found in {head.name}, so there is no plane to mirror the ear in. "
            "Use a scan that shows the face from brow to chin, and the side of the head where the prosthesis goes."
        )
    face = min(faces, key=lambda each: float(np.linalg.norm(each.centre - near)))
    per_mm = unit_of(face)
    if per_mm is None:
        raise HeraError(f"{head.name} is not of human size in mm, cm or m. Scale it to its true size.")
    return scan, face, per_mm


def _fitted(
    name: str, ear: Ear, placement: Array, head: bpy.types.Object, scan: Scan
) -> tuple[bpy.types.Mesh, Matrix, list[str]]:
    to_model = np.linalg.inv(placement)
    markers = []
    for marker in markers_on(head):
        place = transformed(np.array(marker.matrix_world.translation), to_model)
        markers.append(Marker(marker.name, place, marker[DIAMETER_KEY], marker[DEPTH_KEY]))
    fitted = fitted_prosthesis(ear, scan.moved(to_model), markers, modelling)
    mesh, matrix = casts.mesh_in_place(name, fitted.cast.solid, placement)
    casts.store_cast(mesh, fitted.cast)
    size_notes = [] if ear.is_measured else ["The healthy ear's size is assumed: set the true one under Measure."]
    return mesh, matrix, [*size_notes, *fitted.notes]


def _stand(context: bpy.types.Context, obj: bpy.types.Object, matrix: Matrix) -> None:
    obj.matrix_world = matrix
    make_active(context, obj)
