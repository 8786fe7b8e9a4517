"""The named sliders, and the tooltips of the 40."""

import json
import struct

import bpy
import numpy as np
from helpers import (
    SCRATCH,
    active,
    exported,
    hera,
    keys,
    landmarks,
    measures,
    pixels,
    sample_ear,
    surface,
    texture,
)


def members(ear, *group_names):
    groups = {ear.vertex_groups[name].index for name in group_names}
    return np.array([any(each.group in groups for each in vertex.groups) for vertex in ear.data.vertices])


def named_values(ear):
    return {key.name: key.value for key in keys(ear)[42:]}


def check_a_slider_moves_its_part_and_its_measure():
    ear = sample_ear()
    fitted = surface(ear)
    before = measures()
    for name, measure in (("width", "d6_mm"), ("concha_size", "d3_mm"), ("notch", "d7_mm"), ("lobe_size", "d5_mm")):
        setattr(ear.hera, name, 3)
        assert float(measures()[measure]) > float(before[measure]) + 1, name
        hera.reset_shape(to="FIT")
    assert (surface(ear) == fitted).all()

    for each in (ear, hera.low_poly() and active(), hera.mirror() and active()):
        each.hera.lobe_size = -2
        small = surface(each)
        each.hera.lobe_size = 2
        moves = np.linalg.norm(surface(each) - small, axis=1)
        assert moves[members(each, "Lobe")].max() > 0.004
        assert moves[~members(each, "Lobe", "Back", "Collar")].max() < 1e-7


def check_an_elfs_ear_keeps_its_skin_its_size_and_its_shape():
    ear = sample_ear()
    skin = pixels(texture(ear))
    top = landmarks(ear)[:, 2].max()
    ear.hera.pointed_tip = 1
    assert landmarks(ear)[:, 2].max() > top + 0.008
    hera.bake()
    assert np.abs(pixels(texture(ear)) - skin).mean() < 0.005

    hera.set_size(millimetres=90)
    assert (measures()["d5_mm"], measures()["scale"]) == ("90.0", "measured")
    ear.hera.protrusion = 2
    assert measures()["scale"] == "measured"
    before = exported()
    bpy.ops.object.shape_key_remove(all=True, apply_mix=True)
    assert np.abs(exported() - before).max() < 0.05


def check_randomise_repeats_and_gives_each_selected_ear_its_own():
    ear = sample_ear()
    hera.randomise(seed=7)
    seventh = named_values(ear)
    assert seventh["Pointed Tip"] == 0
    assert np.std(list(seventh.values())) > 0.4
    hera.mirror()
    other = active()
    ear.select_set(True)
    hera.randomise(seed=6)
    assert named_values(ear) == seventh != named_values(other)
    assert (other.hera.seed, ear.hera.seed) == (6, 7)


def check_the_40_have_tooltips():
    ear = sample_ear()
    tooltips = [ear.hera.bl_rna.properties[f"shape_{number:02}"].description for number in range(1, 41)]
    assert len(set(tooltips)) == 40
    ear.hera.shape_03 = 1.5
    assert keys(ear)["Shape 03"].value == 1.5


def normals(ear):
    shown = ear.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    return np.array([vertex.normal for vertex in shown.vertices])


def fbx_shapes(path):
    from io_scene_fbx import parse_fbx

    root, _ = parse_fbx.parse(str(path))
    (objects,) = (each for each in root.elems if each.id == b"Objects")
    shapes = (each for each in objects.elems if each.id == b"Geometry" and each.props[-1] == b"Shape")
    return {each.props[1].split(b"\0")[0].decode(): {child.id: child.props for child in each.elems} for each in shapes}


def check_morph_targets_carry_normals():
    ear = sample_ear()
    names = keys(ear).keys()[1:]
    hera.export(filepath=str(SCRATCH / "ear.glb"))
    content = (SCRATCH / "ear.glb").read_bytes()
    (length,) = struct.unpack_from("<I", content, 12)
    (mesh,) = json.loads(content[20 : 20 + length])["meshes"]
    assert mesh["extras"]["targetNames"] == names

    hera.export(filepath=str(SCRATCH / "ear.fbx"))
    shapes = fbx_shapes(SCRATCH / "ear.fbx")
    assert list(shapes) == names
    before = normals(ear)
    tip = shapes["Pointed Tip"]
    written = before[tip[b"Indexes"][0]] + np.reshape(tip[b"Normals"][0], (-1, 3))
    ear.hera.pointed_tip = 1
    cosines = (written * normals(ear)[tip[b"Indexes"][0]]).sum(1)
    assert np.quantile(cosines, 0.05) > 0.98
