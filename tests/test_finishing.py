"""What is made of a fitted ear: measures, solids and the table."""

import csv
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hera_engine.ear.ear import Ear
from hera_engine.ear.ear_frame import EarFrame
from hera_engine.geometry.intersections import crossing_triangles
from hera_engine.geometry.transforms import affine, transformed
from hera_engine.outputs.solid import mould, solid
from hera_engine.outputs.table import measures_csv
from hypothesis import given
from hypothesis import strategies as st

# The mean and the standard deviation of each measure, in mm or degrees.
CIPIC = {
    "d1": (18.9, 2.0),
    "d2": (6.8, 1.3),
    "d3": (15.5, 2.6),
    "d4": (14.8, 3.5),
    "d5": (64.0, 5.6),
    "d6": (29.1, 2.7),
    "d7": (5.4, 1.5),
    "d8": (9.8, 1.8),
    "theta1": (23.3, 7.6),
    "theta2": (27.8, 7.4),
}


def test_the_mean_ears_measures_are_within_one_sd_of_cipics(model):
    assert Ear.mean(model, "left").measures == {name: pytest.approx(mean, abs=sd) for name, (mean, sd) in CIPIC.items()}


def test_lengths_grow_with_the_ear_and_angles_do_not(sample_ear):
    doubled = sample_ear.with_height(2 * sample_ear.height).measures
    for name, value in sample_ear.measures.items():
        assert doubled[name] == pytest.approx(value * (2 if name.startswith("d") else 1), rel=1e-3)


@given(st.integers(0, 2**31))
def test_an_ears_frame_is_found_after_any_transform_and_some_sculpting(model, seed):
    rng = np.random.default_rng(seed)
    first_turn, second_turn = np.linalg.qr(rng.normal(size=(2, 3, 3)))[0]
    lengths = rng.uniform(0.5, 2, 3) * rng.choice([-1, 1], 3) * 10 ** rng.uniform(-4, 1)
    applied = affine(first_turn * lengths @ second_turn, 100 * lengths)
    distances = np.linalg.norm(model.mean - rng.choice(model.mean), axis=1)
    brush = np.clip(1 - distances / np.quantile(distances, 0.25), 0, 1)
    sculpted = model.mean + brush[:, None] * rng.normal(0, 5, 3)

    frame = EarFrame.fitted(model.mean, transformed(sculpted, applied), np.eye(4), likely=np.eye(4))
    assert np.linalg.inv(applied) @ frame.to_world == pytest.approx(np.eye(4), abs=0.01)
    assert frame.side == ("right" if np.linalg.det(applied) > 0 else "left")
    axes = frame.placement[:3, :3] / frame.scale
    assert axes.T @ axes == pytest.approx(np.eye(3), abs=1e-6)


def check_printable(vertices, triangles):
    mesh = trimesh.Trimesh(vertices.astype(np.float32), triangles)
    assert mesh.is_volume
    assert mesh.euler_number == 2
    assert mesh.bounds[0, 2] == 0, "it stands on Z = 0"
    assert mesh.area_faces.min() > 1e-6
    assert len(crossing_triangles(mesh.vertices, mesh.faces)) == 0
    return mesh


def test_solids_of_100_random_ears_are_watertight_and_clear_of_themselves(model, rng):
    for side in ["left", "right"] * 50:
        ear = replace(Ear.mean(model, side), shape=rng.normal(size=40))
        check_printable(*solid(ear))


def test_an_ear_that_passes_through_itself_is_mended_for_printing(model, rng):
    shapes = (rng.normal(0, 2, 40).clip(-3, 3) for _ in range(20))
    shape = next(each for each in shapes if len(crossing_triangles(model.vertices(each), model.mesh.triangles)))
    check_printable(*solid(replace(Ear.mean(model, "right"), shape=shape)))


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_mould_is_a_block_less_the_solid(sample_ear, side):
    ear = replace(sample_ear, side=side)
    block = check_printable(*mould(ear))
    cast = check_printable(*solid(ear))
    assert block.volume + cast.volume == pytest.approx(np.prod(block.extents), rel=1e-4)
    helix = cast.vertices[cast.vertices[:, 2].argmax()]
    assert (helix[0] < 0) == (side == "right"), "seen from above, a right ear's helix is on the left"


@pytest.mark.parametrize("name", ["=1+1.jpg", "+1.jpg", "-1.jpg", "@a.jpg", "\t=1.jpg"])
def test_a_name_in_the_table_is_never_a_formula(sample_ear, name):
    table = b"".join(measures_csv([(name, sample_ear.to_record())])).decode()
    _header, row = csv.reader(table.splitlines())
    assert row[0] == f"./{name}"
