"""What the checks share. They look at an ear only as a user's script could, and import nothing of the extension."""

import csv
import json
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

PACKAGE = "bl_ext.user_default.hera"
SAMPLE_SIZE = (640, 720)
FILES = {}  # `run_checks.py` fills it with the paths that the test gives.
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)

hera = bpy.ops.hera


def active():
    return bpy.context.view_layer.objects.active


def activate(obj):
    bpy.context.view_layer.objects.active = obj


def reconstruct(photo="sample", **options):
    """`photo` is a key of FILES or a path. With None, the operator chooses."""
    if photo:
        options["filepath"] = str(FILES.get(photo, photo))
    assert hera.reconstruct(**options) == {"FINISHED"}
    return active()


def sample_ear():
    """Open a scene with the sample's ear in it, which is quicker than making that again."""
    path = SCRATCH / "sample_ear.blend"
    if not path.exists():
        bpy.ops.wm.read_homefile(use_empty=True)
        reconstruct()
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return active()


def select_only(obj):
    bpy.ops.object.select_all(action="DESELECT")
    obj.select_set(True)
    activate(obj)


def last_message():
    """What the panel says of the last operator."""
    return sys.modules[PACKAGE].session.status.message


def refusal(operator, **options):
    """Call an operator, and return its error message, or "" if it had none."""
    try:
        operator(**options)
    except RuntimeError as error:
        return str(error)
    return ""


def state(ear):
    return json.loads(ear.data["hera"])


def keys(obj):
    return obj.data.shape_keys.key_blocks


def slider_values(ear):
    return np.array([key.value for key in keys(ear)[1:41]])


def empties(ear):
    return sorted((child for child in ear.children_recursive if child.type == "EMPTY"), key=lambda empty: empty.name)


def cameras(ear):
    return [child for child in ear.children if child.type == "CAMERA"]


def landmarks(ear):
    """The (55, 3) empties, in the world."""
    bpy.context.view_layer.update()
    return np.array([empty.matrix_world.translation for empty in empties(ear)])


def surface(obj):
    """The (V, 3) vertices in the world, after shape keys and modifiers."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty((len(evaluated.data.vertices), 3), np.float32)
    evaluated.data.vertices.foreach_get("co", points.ravel())
    to_world = np.array(evaluated.matrix_world, float)
    return points @ to_world[:3, :3].T + to_world[:3, 3]


def height(ear):
    """The longest distance across the outer rim's landmarks, in the world."""
    rim = landmarks(ear)[:20]
    return np.linalg.norm(rim[:, None] - rim, axis=2).max()


def area_facing_x(ear):
    """It is positive for a left ear whose faces are wound outwards, and negative for a right one."""
    return sum(face.normal.x * face.area for face in ear.data.polygons)


def through_camera(ear, size=SAMPLE_SIZE, view=0):
    """The landmarks' (55, 2) pixels, by Blender's own projection."""
    camera = cameras(ear)[view]
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = size
    shares = np.array([world_to_camera_view(scene, camera, Vector(point))[:2] for point in landmarks(ear)])
    return (shares * [1, -1] + [0, 1]) * size


def maps(ear):
    """The images of the ear's material, by their nodes' names."""
    nodes = ear.material_slots[0].material.node_tree.nodes
    return {node.name: node.image for node in nodes if node.type == "TEX_IMAGE"}


def texture(ear):
    nodes = ear.material_slots[0].material.node_tree.nodes
    (node,) = [node for node in nodes if node.type == "TEX_IMAGE" and not node.image.colorspace_settings.is_data]
    return node.image


def pixels(image):
    content = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(content)
    return content.reshape(image.size[1], image.size[0], 4)[..., :3]


def mean_colour(attribute):
    return np.mean([element.color for element in attribute.data], 0)


def stl_corners(path):
    """The (3 T, 3) corners of a binary STL's triangles."""
    triangle = [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")]
    return np.frombuffer(path.read_bytes(), triangle, offset=84)["corners"].reshape(-1, 3)


def exported(kind="STL"):
    """Export the active ear as one of the STL formats, and read the corners back."""
    hera.export(filepath=str(SCRATCH / "exported.stl"), format=kind)
    return stl_corners(SCRATCH / "exported.stl")


def only_row(csv_path):
    (row,) = csv.DictReader(csv_path.read_text("utf-8-sig").splitlines())
    return row


def measures():
    """Export the active ear's measures, and read them back."""
    hera.export(filepath=str(SCRATCH / "measures.csv"))
    return only_row(SCRATCH / "measures.csv")
