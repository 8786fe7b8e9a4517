"""Each named slider does what it says, to its own part alone."""

import json
import struct
from dataclasses import replace

import numpy as np
import pytest
from hera_engine.ear.ear import KEY_NAMES, Ear
from hera_engine.ear.ear_model import SHAPE_NAMES, EarModel
from hera_engine.ear.mode_descriptions import describe_modes
from hera_engine.ear.named_sliders import NAMED_SLIDERS, random_values
from hera_engine.ear.shipped_tooltips import shipped_tooltips
from hera_engine.geometry.intersections import crossing_triangles
from hera_engine.geometry.mesh import triangulate, vertex_normals
from hera_engine.geometry.morph_normals import normal_changes
from hera_engine.outputs.asset import Asset
from hera_engine.outputs.gltf import glb
from hera_engine.outputs.low_poly import low_poly
from hera_engine.weight_files import EARLIER_MODELS
from hypothesis import given, settings
from hypothesis import strategies as st


def apart(first, second):
    return lambda ear: np.linalg.norm(np.subtract(*ear.surface[ear.mesh.landmarks[[first, second]]]))


def height_of(part, sign=1):
    return lambda ear: sign * ear.surface[ear.mesh.parts[part], 2].mean()


def measure(name):
    return lambda ear: ear.measures[name]


# What must grow from one end of each slider to the other, and by how many mm or degrees at least.
GROWTH = {
    "Protrusion": (measure("theta2"), 10),
    "Width": (measure("d6"), 6),
    "Pointed Tip": (measure("d5"), 18),
    "Helix Roll": (apart(4, 26), 2),
    "Helix Thickness": (apart(4, 26), 1.5),
    "Darwin's Tubercle": (apart(6, 28), 0.7),
    "Antihelix": (height_of("Antihelix"), 0.7),
    "Crura": (height_of("Superior Crus"), 0.4),
    "Fossa Depth": (height_of("Triangular Fossa", -1), 0.5),
    "Concha Size": (measure("d3"), 3),
    "Concha Depth": (measure("d8"), 2),
    "Tragus": (lambda ear: -apart(37, 44)(ear), 1.5),
    "Antitragus": (height_of("Antitragus"), 0.4),
    "Notch": (measure("d7"), 2),
    "Lobe Size": (apart(40, 16), 5),
    "Lobe Thickness": (height_of("Lobe"), 0.5),
    "Lobe Attachment": (lambda ear: np.subtract(*ear.surface[ear.mesh.landmarks[[15, 19]], 1]), 2),
}


def with_values(ear, values):
    return replace(ear, named_values=values)


def of_release_0_1(ear):
    return Ear.mean(EarModel.load(min(EARLIER_MODELS.glob("*.npz"))), "left")


def without_a_back_or_a_collar(ear):
    """As an imported model of the front alone may be."""
    mesh = ear.mesh
    lacking = {name: mesh.parts[name][:0] for name in ("Back", "Collar", "Canal", "Inferior Crus")}
    return replace(ear, mesh=replace(mesh, faces=triangulate(mesh.faces), parts=mesh.parts | lacking))


@pytest.mark.parametrize("slider", NAMED_SLIDERS, ids=lambda slider: slider.name)
def test_a_slider_does_what_it_says_without_crossing_the_surface(sample_ear, slider):
    read, least = GROWTH[slider.title]
    low, high = (with_values(sample_ear, {slider.title: value}) for value in (slider.low, slider.high))
    assert read(high) - read(low) > least
    for ear in (low, high):
        assert len(crossing_triangles(ear.surface, ear.mesh.triangles)) == 0


@pytest.mark.parametrize("derive", [replace, low_poly, of_release_0_1, without_a_back_or_a_collar])
def test_nothing_moves_outside_a_sliders_parts(sample_ear, derive):
    ear = derive(sample_ear)
    parts = ear.mesh.parts
    keys = dict(zip(KEY_NAMES, ear.key_moves, strict=True))
    for slider in NAMED_SLIDERS:
        own = np.setdiff1d(np.concatenate([parts[name] for name in slider.parts]), parts["Rim"])
        assert np.isfinite(keys[slider.title]).all()
        assert not np.delete(keys[slider.title], own, axis=0).any(), slider.title
        assert keys[slider.title].any(), slider.title


def test_the_sliders_grow_with_the_ear(sample_ear):
    doubled = sample_ear.stretched(2 * np.eye(3))
    assert np.abs(doubled.key_moves - 2 * sample_ear.key_moves).max() < 1e-3


@settings(max_examples=12)
@given(st.integers(0, 2**31))
def test_a_randomised_ear_does_not_cross_itself(sample_ear, seed):
    ear = with_values(sample_ear, random_values(seed))
    assert len(crossing_triangles(ear.surface, ear.mesh.triangles)) == 0


def test_the_shipped_tooltips_are_those_of_the_shipped_model(model):
    descriptions = describe_modes(model.mesh, model.modes)
    assert shipped_tooltips() == (model.id, dict(zip(SHAPE_NAMES, descriptions, strict=True)))


def test_a_tooltip_names_what_its_mode_changes(model):
    lobe_size = Ear.mean(model, "right").key_moves[KEY_NAMES.index("Lobe Size")]
    shorter, still = describe_modes(model.mesh, np.array([-lobe_size, 0 * lobe_size, *model.modes]))[:2]
    assert "a shorter lobe" in shorter
    assert "moves the lobe most" in shorter
    assert "nothing" in still


@settings(max_examples=10)
@given(st.integers(0, 2**31))
def test_the_normals_changes_are_those_of_the_moved_mesh(model, seed):
    triangles = model.mesh.triangles
    moves = model.modes[np.random.default_rng(seed).integers(0, 40, 2)]
    for move, change in zip(moves, normal_changes(model.mean, triangles, moves), strict=True):
        expected = vertex_normals(model.mean + move, triangles) - vertex_normals(model.mean, triangles)
        assert np.abs(change - expected).max() < 1e-3


def read_vectors(document, binary, number):
    """Read an accessor of a GLB file, which may be sparse."""

    def values(holder, dtype):
        view = document["bufferViews"][holder["bufferView"]]
        return np.frombuffer(binary[view["byteOffset"] :][: view["byteLength"]], dtype)

    accessor = document["accessors"][number]
    if "bufferView" in accessor:
        return values(accessor, "<f4").reshape(-1, 3)
    vectors = np.zeros((accessor["count"], 3), np.float32)
    sparse = accessor["sparse"]
    vectors[values(sparse["indices"], "<u2")] = values(sparse["values"], "<f4").reshape(-1, 3)
    return vectors


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_gltf_target_shades_as_the_ear_at_that_value_does(sample_ear, side):
    def read(ear):
        content = glb(Asset(replace(ear, side=side)))
        (length,) = struct.unpack_from("<I", content, 12)
        document = json.loads(content[20 : 20 + length])
        (primitive,) = document["meshes"][0]["primitives"]
        return [
            {name: read_vectors(document, content[28 + length :], each[name]) for name in ("POSITION", "NORMAL")}
            for each in (primitive["attributes"], primitive["targets"][KEY_NAMES.index("Pointed Tip")])
        ]

    base, target = read(sample_ear)
    elf, _ = read(with_values(sample_ear, {"Pointed Tip": 1}))
    assert np.abs(base["POSITION"] + target["POSITION"] - elf["POSITION"]).max() < 1e-6
    assert np.quantile(np.abs(base["NORMAL"] + target["NORMAL"] - elf["NORMAL"]), 0.99) < 0.05
    assert np.abs(target["NORMAL"]).max() > 0.5
