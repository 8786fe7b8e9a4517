"""Pins are met, and what they do stays near them."""

from dataclasses import replace

import numpy as np
from hera_engine.ear.ear import Ear
from hera_engine.fitting.pins import PinnedView, correction
from hera_engine.geometry.camera import Pose, project
from hera_engine.geometry.intersections import crossing_triangles
from hypothesis import given
from hypothesis import strategies as st

POSE = Pose(azimuth=20, elevation=5, roll=-10, x=300, y=200, scale=4, inverse_distance=1 / 300)


def dragged(ear, offsets_mm, pose=POSE):
    pixels = project(ear.surface[ear.mesh.landmarks], pose, ear.side)
    pins = {landmark: pixels[landmark] + pose.scale * np.array(offset) for landmark, offset in offsets_mm.items()}
    return PinnedView(pose, ear.mesh.landmarks, pins)


def worst_miss_mm(ear, moves, view):
    reached = project((ear.surface + moves)[ear.mesh.landmarks], view.pose, ear.side)
    return max(np.linalg.norm(reached[landmark] - pixel) for landmark, pixel in view.pins.items()) / view.pose.scale


@given(st.lists(st.integers(0, 54), min_size=1, max_size=4, unique=True), st.integers(0, 2**31), st.floats(0, 1))
def test_any_pins_are_met_and_nothing_moves_beyond_15_mm(model, pinned, seed, stiffness):
    rng = np.random.default_rng(seed)
    ear = replace(Ear.mean(model, "left"), shape=rng.normal(size=40))
    view = dragged(ear, {landmark: rng.uniform(-3.5, 3.5, 2) for landmark in pinned})
    moves = correction(ear, [view], stiffness)
    assert worst_miss_mm(ear, moves, view) < 0.02
    distances = np.linalg.norm(ear.surface[:, None] - ear.surface[ear.mesh.landmarks[pinned]], axis=2)
    assert not moves[distances.min(1) > 15.01].any()


def test_a_pin_on_the_superior_crus_leaves_the_outer_helix(model):
    ear = Ear.mean(model, "right")
    moves = correction(ear, [dragged(ear, {53: (-2, 0)})], stiffness=0.5)
    assert np.linalg.norm(moves[ear.mesh.landmarks[:20]], axis=1).max() < 0.2


def test_a_fold_that_is_dragged_into_another_pushes_it_aside(model):
    ear = Ear.mean(model, "right")
    moves = correction(ear, [dragged(ear, {44: (-12, 0)})], stiffness=0.5)
    assert len(crossing_triangles(ear.surface + moves, ear.mesh.triangles)) == 0


def test_pins_in_two_photos_give_depth_unless_their_angles_are_alike(model):
    ear = Ear.mean(model, "right")
    vertex = ear.mesh.landmarks[8]
    true_move = np.array([-1, 1, 2.0])
    poses = [POSE, POSE._replace(azimuth=60)]
    views = [
        PinnedView(pose, ear.mesh.landmarks, {8: project(ear.surface[vertex] + true_move, pose)}) for pose in poses
    ]
    assert np.abs(correction(ear, views, stiffness=0.5)[vertex] - true_move).max() < 0.05
    at_odds = [dragged(ear, {8: (1, 0)}), dragged(ear, {8: (-1, 0)}, POSE._replace(azimuth=21))]
    assert np.abs(correction(ear, at_odds, stiffness=0.5)).max() < 3
