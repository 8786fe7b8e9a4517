"""Finds how a head's own materials shade the root of each ear, by Cycles' baking, so that any material will do.

All of it happens in a scene of its own, on copies, so the user's scene, materials and render settings stay as they are.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..engine.errors import HeraError
from ..engine.geometry.arrays import Array, unit
from ..engine.geometry.transforms import transformed
from ..engine.heads.grafting.graft import Graft
from ..engine.heads.grafting.root_band import ATLAS_SIZE, RootBand
from ..engine.heads.grafting.skin import HeadShading
from .arrays import image_pixels
from .attributes import Attribute, Elements, mesh_with, write_attribute
from .head_mesh import keep_texture_space
from .material import material_in_slot
from .mesh_colours import rendered_uv_layer
from .stand_ins import SCALAR_INPUTS, StandIn

_TARGET_UVS = "HERA Bake"
_MOST_UV_MAPS = 8  # that Blender allows
_BLACK = 1e-4
_COLOUR_PASSES = ("DIFFUSE", "EMIT", "GLOSSY")  # A scan is often unlit, and a bust may be a bare mirror.


class Root(NamedTuple):
    graft: Graft
    to_object: Array  # 4 x 4, from the ear's model frame to the head's coordinates
    attributes: dict[str, Attribute]  # the head's, carried over to the graft


class Baked(NamedTuple):
    band: RootBand
    shading: HeadShading
    inputs: dict[str, Any]  # the Principled BSDF's values round the ear, by name
    material: bpy.types.Material | None  # the head's commonest there


class _Maps(NamedTuple):
    """Each is (H, W, 3), from the bottom row up. The last two are baked only if some material varies them."""

    colour: Any
    normal: Array | None  # in the object's coordinates, from 0 to 1
    scalars: Array | None  # the `SCALAR_INPUTS`


def bake_roots(head: bpy.types.Object, roots: Sequence[Root]) -> list[Baked]:
    """The roots go side by side into one image, since a bake is slow to start."""
    if "cycles" not in bpy.context.preferences.addons:
        raise HeraError("Cycles reads the head's colours, and it is switched off. Enable it in the preferences.")
    bands = [RootBand(root.graft) for root in roots]
    slots = [root.attributes["material_index"].values[band.faces, 0] for root, band in zip(roots, bands, strict=True)]
    with _discarded() as made:
        image = bpy.data.images.new("Bake", len(roots) * ATLAS_SIZE, ATLAS_SIZE, float_buffer=True, is_data=True)
        made.append(image)
        obj = _object_like(head, _mesh_of(head.data, roots, bands), made)
        used = np.unique(np.hstack(slots)).tolist()
        stand_ins = {slot: StandIn(material_in_slot(head, slot), obj.data, image, made) for slot in used}
        for slot in range(max(used) + 1):
            obj.data.materials.append(stand_ins[slot].material if slot in used else None)
        maps = _bake_all(_Oven(obj, image, made), list(stand_ins.values()))

    baked = []
    for number, (root, band) in enumerate(zip(roots, bands, strict=True)):
        own = _Maps(*(None if each is None else np.hsplit(each, len(roots))[number] for each in maps))
        slot = int(np.bincount(slots[number]).argmax())
        baked.append(_baked(own, root, band, stand_ins[slot].inputs, material_in_slot(head, slot)))
    return baked


def _baked(maps: _Maps, root: Root, band: RootBand, inputs: dict[str, Any], material: Any) -> Baked:
    if maps.scalars is not None:
        inputs = inputs | dict(zip(SCALAR_INPUTS, np.median(band.at_middles(maps.scalars), 0), strict=True))
    shading = HeadShading(
        colour=maps.colour.clip(0, 1),
        roughness=float(inputs["Roughness"]) if maps.scalars is None else maps.scalars[..., :1],
        normal=None if maps.normal is None else unit((2 * maps.normal - 1) @ root.to_object[:3, :3]),
    )
    return Baked(band, shading, inputs, material)


def _bake_all(oven: "_Oven", stand_ins: list[StandIn]) -> _Maps:
    normal = oven.bake("NORMAL") if any(each.is_bumpy for each in stand_ins) else None
    for each in stand_ins:
        each.show_base_colour()
    for kind in _COLOUR_PASSES:
        colour = oven.bake(kind)
        if colour.max() > _BLACK:
            break
    if not any(each.has_varying_scalars for each in stand_ins):
        return _Maps(colour, normal, None)
    for each in stand_ins:
        each.show_scalars()
    return _Maps(colour, normal, oven.bake("EMIT"))


class _Oven:
    def __init__(self, obj: Any, image: Any, made: list[Any]) -> None:
        self._obj = obj
        self._image = image
        self._scene: Any = bpy.data.scenes.new("Bake")
        made.append(self._scene)
        self._scene.render.engine = "CYCLES"  # type: ignore[assignment]
        self._scene.cycles.samples = 1
        self._scene.cycles.use_denoising = False
        self._scene.collection.objects.link(obj)

    def bake(self, kind: str) -> Array:
        obj = self._obj
        layer = self._scene.view_layers[0]
        objects = {"object": obj, "active_object": obj, "selected_objects": [obj], "selected_editable_objects": [obj]}
        with bpy.context.temp_override(scene=self._scene, view_layer=layer, **objects):
            layer.update()
            obj.select_set(True, view_layer=layer)
            layer.objects.active = obj
            bake: Any = bpy.ops.object.bake
            try:
                bake(type=kind, pass_filter={"COLOR"}, normal_space="OBJECT", margin=1, margin_type="EXTEND")
            except RuntimeError as error:
                raise HeraError(f"Cycles could not read the head's colours. {error}") from error
        return image_pixels(self._image)[..., :3]


@contextmanager
def _discarded() -> Iterator[list[Any]]:
    """Give a list, and afterwards delete the data that has been put in it."""
    made: list[Any] = []
    try:
        yield made
    finally:
        bpy.data.batch_remove(made)


def _object_like(head: Any, mesh: bpy.types.Mesh, made: list[Any]) -> Any:
    """Make an object that stands where the head does, and has its properties, since a material may read those."""
    obj = head.copy()
    obj.data = mesh
    made += [obj, mesh]
    obj.animation_data_clear()
    obj.modifiers.clear()
    obj.constraints.clear()
    obj.parent = None
    obj.matrix_world = head.matrix_world
    obj.hide_render = obj.hide_viewport = obj.hide_select = False
    for slot in obj.material_slots:
        slot.link = "DATA"
    return obj


def _mesh_of(head: Any, roots: Sequence[Root], bands: Sequence[RootBand]) -> Any:
    """Make a mesh of the bands alone, with the head's attributes, and a UV map for their atlases."""
    points: list[Array] = []
    corners, sizes, atlas_uvs, pieces = [], [], [], []
    for number, ((graft, to_object, attributes), band) in enumerate(zip(roots, bands, strict=True)):
        faces = graft.ear.mesh.faces
        own_corners = np.arange(faces.size).reshape(faces.shape)[band.faces]
        baked = Elements(np.arange(len(graft.points)), own_corners.ravel(), band.faces)
        corners.append(~graft.corners[baked.corners] + sum(len(each) for each in points))
        points.append(transformed(graft.points, to_object))
        sizes.append(graft.sizes[band.faces])
        uvs = band.uvs[:, ::-1] if graft.is_inside_out else band.uvs
        atlas_uvs.append((uvs.reshape(-1, 2) + np.array([number, 0])) / [len(roots), 1])
        pieces.append({name: each.at(baked) for name, each in attributes.items() if name != "custom_normal"})
    stacked = {name: np.vstack([piece[name].values for piece in pieces]) for name in pieces[0]}
    together = {name: each._replace(values=stacked[name]) for name, each in pieces[0].items()}
    mesh = mesh_with("Bake", np.vstack(points), np.hstack(corners), np.hstack(sizes), together)
    mesh.shade_smooth()

    if not head.uv_layers:
        mesh.uv_layers.new(do_init=False)
    rendered = rendered_uv_layer(head if head.uv_layers else mesh).name
    if len(mesh.uv_layers) == _MOST_UV_MAPS:
        mesh.uv_layers.remove(next(layer for layer in reversed(mesh.uv_layers) if layer.name != rendered))
    write_attribute(mesh, _TARGET_UVS, Attribute("FLOAT2", "CORNER", np.vstack(atlas_uvs)))
    mesh.uv_layers[rendered].active_render = True
    mesh.uv_layers.active = mesh.uv_layers[_TARGET_UVS]
    mesh.color_attributes.active_color_name = head.color_attributes.active_color_name
    mesh.color_attributes.default_color_name = head.color_attributes.default_color_name
    keep_texture_space(head, mesh)
    return mesh
