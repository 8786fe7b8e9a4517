"""The skin as a glTF material."""

from .gltf_buffer import Buffer, Json
from .skin import PLAIN_ROUGHNESS, THICKEST_MM, Skin

# Light that passes through the ear.
_SHARE_LET_IN = 0.25
_COLOUR_LET_THROUGH = [0.7, 0.16, 0.08]  # what is left of white after `_ATTENUATION_MM` of flesh
_ATTENUATION_MM = 2.0


def material_fields(skin: Skin | None, buffer: Buffer) -> Json:
    """The document's fields for its one material. The maps go into the buffer."""
    shading: Json = {"metallicFactor": 0, "roughnessFactor": PLAIN_ROUGHNESS}
    material: Json = {"name": "Skin", "doubleSided": True, "pbrMetallicRoughness": shading}
    fields: Json = {"materials": [material]}
    if skin is None:
        return fields

    fields["images"] = [
        {"name": f"Skin {name}", "bufferView": buffer.add_buffer_view(jpeg), "mimeType": "image/jpeg"}
        for name, jpeg in skin.jpegs.items()
    ]
    fields["textures"] = [{"source": number} for number in range(len(skin.maps))]
    textures = {name: {"index": number} for number, name in enumerate(skin.maps)}
    shading["baseColorTexture"] = textures["colour"]
    if skin.normal:
        material["normalTexture"] = textures["normal"]
    if skin.roughness:
        shading["metallicRoughnessTexture"] = textures["roughness"]
        shading["roughnessFactor"] = 1
    if skin.thickness:
        material["extensions"] = translucency(textures["thickness"])
        material["doubleSided"] = False  # A volume has an inside.
        fields["extensionsUsed"] = list(material["extensions"])
    return fields


def translucency(thickness: Json) -> Json:
    """A viewer that knows neither extension shows an opaque ear."""
    return {
        "KHR_materials_diffuse_transmission": {"diffuseTransmissionFactor": _SHARE_LET_IN},
        "KHR_materials_volume": {
            "thicknessTexture": thickness,
            "thicknessFactor": THICKEST_MM / 1000,
            "attenuationColor": _COLOUR_LET_THROUGH,
            "attenuationDistance": _ATTENUATION_MM / 1000,
        },
    }
