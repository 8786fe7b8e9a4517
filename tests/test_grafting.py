"""The maths of joining an ear to a head."""

import numpy as np
import pytest
from hera_engine.geometry.loops import swept_areas
from hera_engine.geometry.mesh import triangulate
from hera_engine.heads.grafting.bridge import bridge_of_quads
from hera_engine.heads.grafting.pointing import upright_on
from hera_engine.heads.grafting.polygons import Polygons
from hera_engine.heads.grafting.quad_shapes import corner_cost
from hera_engine.heads.grafting.skin_finder import SkinFinder
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import check_grad
from scipy.spatial.transform import Rotation

seeds = st.integers(0, 2**31)


def oval(rng, count, radii, roughness=0.0):
    angles = rng.uniform(0, 7) + (np.arange(count) + rng.uniform(-0.2, 0.2, count)) * 2 * np.pi / count
    return np.c_[np.cos(angles), np.sin(angles)] * (np.array(radii) + rng.uniform(0, roughness, (count, 1)))


def area(loop):
    return swept_areas(loop, np.zeros(2)).sum()


def grid(count, spacing):
    """A flat square of quads round the origin."""
    x, y = np.indices((count + 1, count + 1)).reshape(2, -1)
    first = np.flatnonzero((x < count) & (y < count))
    quads = first[:, None] + [0, count + 1, count + 2, 1]
    vertices = np.c_[x - count / 2, y - count / 2, 0 * x] * spacing
    return Polygons(
        vertices, quads.ravel(), np.full(len(quads), 4), triangulate(quads), np.arange(len(quads)).repeat(2)
    )


@settings(max_examples=10)
@given(seed=seeds, rim_count=st.sampled_from([56, 112]), border_count=st.integers(12, 300))
def test_a_bridge_of_quads_covers_the_gap_just_once(seed, rim_count, border_count):
    rng = np.random.default_rng(seed)
    rim = oval(rng, rim_count, (20, 32))
    border = oval(rng, border_count, (27, 40), roughness=100 / border_count)
    bridge = bridge_of_quads(rim, border, np.zeros(2))
    places = np.vstack([rim, bridge.places, border])
    areas = [area(places[face]) for face in bridge.faces]
    assert min(areas) > 0
    assert sum(areas) == pytest.approx(area(border) - area(rim))
    assert sum(len(face) != 4 for face in bridge.faces) == border_count % 2


@given(seed=seeds)
def test_the_gradient_of_the_corners_cost(seed):
    rng = np.random.default_rng(seed)
    corners = np.array([rng.permutation(6)[:3] for _ in range(8)])

    def cost(places):
        return corner_cost(places.reshape(-1, 2), corners, np.full(8, 2.0))

    start = rng.normal(size=12)
    error = check_grad(lambda places: cost(places)[0], lambda places: cost(places)[1].ravel(), start)
    assert error < 1e-4 * np.linalg.norm(cost(start)[1])


@settings(max_examples=15)
@given(seed=seeds, spacing=st.floats(0.7, 8))
def test_new_faces_take_the_uvs_under_them_and_keep_to_one_side_of_a_seam(seed, spacing):
    head = grid(2 * int(15 / spacing + 1), spacing)
    is_right = np.bincount(head.polygon_of_corner, head.vertices[head.corners, 0]) > 0
    uvs = head.vertices[head.corners, :2] / 100 + is_right[head.polygon_of_corner, None]
    new = grid(8, 2.0)
    rng = np.random.default_rng(seed)
    places = Rotation.from_euler("z", rng.uniform(0, 7)).apply(new.vertices)[:, :2] + rng.uniform(-2, 2, 2)

    finder = SkinFinder(head, head.samples(np.full(3, -50), np.full(3, 50)), [uvs])
    vertex_mix, corner_mix, polygon_mix = finder.mixes(places, new.corners, new.sizes)
    assert vertex_mix.of(head.vertices)[:, :2] == pytest.approx(places, abs=0.01)
    on_right = polygon_mix.of(is_right)[new.polygon_of_corner]
    shown = 100 * (corner_mix.of(uvs) - on_right[:, None])
    is_across = (places[new.corners, 0] > 0) != on_right
    assert shown[~is_across] == pytest.approx(places[new.corners][~is_across], abs=0.01)
    assert shown[is_across] == pytest.approx(places[new.corners][is_across], abs=2)


@given(seed=seeds, is_left=st.booleans())
def test_an_ear_stands_on_a_surface_as_upright_as_it_can(seed, is_left):
    rng = np.random.default_rng(seed)
    axes = Rotation.random(random_state=seed).as_matrix()
    normal = Rotation.random(random_state=seed + 1).as_matrix()[0]
    linear = upright_on(np.zeros(3), normal, axes, is_left, per_mm=1)[:3, :3]
    assert linear.T @ linear == pytest.approx(np.eye(3))
    assert linear[:, 2] == pytest.approx(normal)
    assert (np.linalg.det(linear) < 0) == is_left

    def uprightness(turned):
        return turned[:, 0] @ axes[2] + turned[:, 1] @ axes[1]

    assert uprightness(linear) >= uprightness(Rotation.from_rotvec(rng.normal() * normal).as_matrix() @ linear) - 1e-9
