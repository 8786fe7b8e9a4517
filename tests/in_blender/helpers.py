import json

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

FILES = {}


def active():
    return bpy.context.view_layer.objects.active


def reconstruct(photo="sample", **options):
    options = options | ({"filepath": str(FILES.get(photo, photo))} if photo else {})
    assert bpy.ops.hera.reconstruct(**options) == {"FINISHED"}
    return active()


def values(ear):
    return np.array([key.value for key in ear.data.shape_keys.key_blocks[1:41]])


def record(ear):
    return json.loads(ear.data["hera"])


def empties(ear):
    return sorted((child for child in ear.children_recursive if child.type == "EMPTY"), key=lambda empty: empty.name)


def landmarks(ear):
    bpy.context.view_layer.update()
    return np.array([empty.matrix_world.translation for empty in empties(ear)])


def surface(obj):
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])


def height(ear):
    rim = landmarks(ear)[:20]
    return np.linalg.norm(rim[:, None] - rim, axis=2).max()


def through_camera(ear, size=(640, 720), view=0):
    """The landmarks' pixels, by Blender's own projection."""
    camera, scene = [child for child in ear.children if child.type == "CAMERA"][view], bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = size
    shares = np.array([world_to_camera_view(scene, camera, Vector(point))[:2] for point in landmarks(ear)])
    return (shares * [1, -1] + [0, 1]) * size


def texture(ear):
    (node,) = [node for node in ear.material_slots[0].material.node_tree.nodes if node.type == "TEX_IMAGE"]
    return node.image


def pixels(image):
    content = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(content)
    return content.reshape(image.size[1], image.size[0], 4)[..., :3]


def refusal(operator, **options):
    try:
        operator(**options)
    except RuntimeError as error:
        return str(error)
    return ""
