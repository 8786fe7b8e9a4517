"""A throw-away copy of one of a head's materials, which can be rewired to show what a bake is to read."""

from collections.abc import Iterator
from typing import Any

import bpy

from .material import shader_of

SCALAR_INPUTS = ("Roughness", "Specular IOR Level", "Subsurface Weight")  # baked as red, green and blue
# With these inputs, the diffuse colour of a Principled BSDF is its base colour.
_MATT = {
    "Metallic": 0,
    "Specular IOR Level": 0,
    "Transmission Weight": 0,
    "Coat Weight": 0,
    "Sheen Weight": 0,
    "Subsurface Weight": 0,
    "Alpha": 1,
}
_PLAIN_SCALARS = dict(zip(SCALAR_INPUTS, (0.5, 0.5, 0.0), strict=True))


class StandIn:
    def __init__(self, material: Any, mesh: Any, target: bpy.types.Image, made: list[Any]) -> None:
        """The bakes go to `target`. All new data is added to `made`, for the caller to delete."""
        has_nodes = material and material.node_tree and (bpy.app.version >= (5, 0, 0) or material.use_nodes)
        self.material = material.copy() if has_nodes else _with_nodes(material, mesh)
        made.append(self.material)
        tree = self.material.node_tree
        tree.animation_data_clear()
        nodes = list(_own_nodes(tree, made))
        self._shaders = [node for node in nodes if node.type == "BSDF_PRINCIPLED" and node.outputs[0].is_linked]
        self._scalars = [[_source_of(node.inputs[name]) for name in SCALAR_INPUTS] for node in self._shaders]
        self.has_varying_scalars = any(node.inputs[name].is_linked for node in self._shaders for name in SCALAR_INPUTS)
        self.is_bumpy = any(
            socket.is_linked and socket.name in ("Normal", "Displacement") for node in nodes for socket in node.inputs
        )
        self.inputs = _PLAIN_SCALARS | (_plain_inputs(self._shaders[0]) if self._shaders else {})

        target_node = tree.nodes.new("ShaderNodeTexImage")
        target_node.image = target
        tree.nodes.active = target_node

    def show_base_colour(self) -> None:
        for shader in self._shaders:
            for name, value in _MATT.items():
                _feed(shader.inputs[name], value)

    def show_scalars(self) -> None:
        """Emit the `SCALAR_INPUTS`."""
        for shader, sources in zip(self._shaders, self._scalars, strict=True):
            colour = shader.id_data.nodes.new("ShaderNodeCombineColor")
            for socket, source in zip(colour.inputs, sources, strict=True):
                _feed(socket, source)
            _feed(shader.inputs["Emission Color"], colour.outputs[0])
            _feed(shader.inputs["Emission Strength"], 1)


def _with_nodes(material: Any, mesh: Any) -> Any:
    """A head with no material, such as a scan, shows its colour attribute. A material with no nodes is one colour."""
    plain: Any = bpy.data.materials.new("Bake")
    if bpy.app.version < (5, 0, 0):
        plain.use_nodes = True
    shader = shader_of(plain)
    if material:
        shader.inputs["Base Color"].default_value = material.diffuse_color
        shader.inputs["Roughness"].default_value = material.roughness
    elif mesh.color_attributes:
        colours = plain.node_tree.nodes.new("ShaderNodeVertexColor")
        colours.layer_name = mesh.color_attributes.active_color_name or mesh.color_attributes[0].name
        _feed(shader.inputs["Base Color"], colours.outputs["Color"])
    return plain


def _own_nodes(tree: Any, made: list[Any]) -> Iterator[Any]:
    """List a tree's nodes and those of its groups, which are copied so that they can be changed."""
    for node in tree.nodes:
        yield node
        if node.type == "GROUP" and node.node_tree:
            node.node_tree = node.node_tree.copy()
            made.append(node.node_tree)
            yield from _own_nodes(node.node_tree, made)


def _plain_inputs(shader: Any) -> dict[str, Any]:
    """The values of the inputs that nothing is linked to. A colour or a vector is copied, as its node will go."""
    sockets = [socket for socket in shader.inputs if not socket.is_linked and hasattr(socket, "default_value")]
    return {
        each.identifier: each.default_value[:] if each.type in ("RGBA", "VECTOR") else each.default_value
        for each in sockets
    }


def _source_of(socket: Any) -> Any:
    return socket.links[0].from_socket if socket.is_linked else socket.default_value


def _feed(socket: Any, source: Any) -> None:
    """Give an input a value, or link it to an output."""
    links = socket.id_data.links
    if isinstance(source, bpy.types.NodeSocket):
        links.new(source, socket)
        return
    for link in socket.links:
        links.remove(link)
    socket.default_value = source
