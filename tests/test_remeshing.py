"""The remesher and the wrap, on shapes whose answers are known."""

import numpy as np
import pytest
import trimesh
from hera_engine.geometry.facets import Facets
from hera_engine.geometry.hinges import is_closed
from hera_engine.geometry.remeshing import Remesher
from hera_engine.geometry.wrapping import wrapped
from hypothesis import given, settings
from hypothesis import strategies as st

seeds = st.integers(0, 2**16)
RADIUS = 30


def ball():
    return trimesh.creation.icosphere(subdivisions=4, radius=RADIUS)


def as_mesh(result):
    return trimesh.Trimesh(result.vertices, result.triangles, process=False)


@given(seeds)
@settings(max_examples=10)
def test_facets_cover_each_triangle_exactly(seed):
    vertices = np.random.default_rng(seed).normal(0, 5, (12, 3))
    soup = trimesh.Trimesh(vertices, np.arange(12).reshape(4, 3), process=False)
    facets = Facets.of(vertices, soup.faces, longest=1.0)
    areas = np.linalg.norm(facets.areas, axis=1)
    assert areas.max() <= np.sqrt(3) / 4
    assert np.bincount(facets.triangles, areas) == pytest.approx(soup.area_faces)
    assert facets.normals == pytest.approx(soup.face_normals[facets.triangles])
    assert areas @ facets.centres == pytest.approx(soup.area_faces @ soup.triangles_center)


def test_an_open_or_miswound_mesh_is_not_closed():
    faces = ball().faces
    assert is_closed(faces)
    assert not is_closed(faces[1:])
    assert not is_closed(np.vstack([faces[1:], faces[0, ::-1]]))
    assert not is_closed(np.vstack([faces, faces]))


@given(seeds)
@settings(max_examples=4, deadline=None)
def test_a_remeshed_ellipsoid_keeps_its_shape_and_takes_the_wanted_sizes(seed):
    stretch = np.random.default_rng(seed).uniform(0.5, 1.5, 3)
    original = ball()

    def size_at(points):
        return np.interp(points[:, 0] / stretch[0], [-RADIUS, RADIUS], [1.2, 4])

    vertices = original.vertices * stretch
    remesher = Remesher(vertices, original.faces, size_at(vertices))
    remesher.run(rounds=6)
    mesh = as_mesh(remesher)
    assert mesh.is_volume
    assert mesh.euler_number == 2
    assert np.degrees(mesh.face_angles.min()) > 25
    assert np.linalg.norm(mesh.vertices / stretch, axis=1) == pytest.approx(RADIUS, abs=0.1)
    stretches = mesh.edges_unique_length / size_at(mesh.vertices[mesh.edges_unique].mean(1))
    assert np.percentile(stretches, [2, 50, 98]) == pytest.approx([0.85, 1.05, 1.25], abs=0.1)


def test_a_shape_smaller_than_its_edges_stays_a_solid():
    small = trimesh.creation.icosphere(subdivisions=2)
    remesher = Remesher(small.vertices, small.faces, np.full(len(small.vertices), 50.0))
    remesher.run(rounds=10)
    assert as_mesh(remesher).is_watertight
    assert 4 <= len(remesher.vertices) < 20


def test_focusing_refines_one_place_and_leaves_the_rest():
    original = ball()
    remesher = Remesher(original.vertices, original.faces, np.full(len(original.vertices), 3.0))
    remesher.run(rounds=4)
    before = remesher.vertices.copy()
    remesher.focus_on(before[:, 2].argmax()[None], share=0.4, least=0.5)
    remesher.run(rounds=3)
    after = remesher.vertices
    assert np.array_equal(after[after[:, 2] < 20], before[before[:, 2] < 20])
    assert (after[:, 2] > 29.5).sum() > 1.5 * (before[:, 2] > 29.5).sum()


@given(seeds, st.booleans())
@settings(max_examples=4, deadline=None)
def test_a_wrap_closes_holes_and_drops_inner_parts_and_scraps(seed, is_inside_out):
    hole = trimesh.unitize(np.random.default_rng(seed).normal(size=3))
    skin = ball()
    skin.update_faces(skin.face_normals @ hole < 0.9)
    eye = trimesh.creation.icosphere(subdivisions=2, radius=8)
    scrap = eye.copy().apply_translation([0, 0, 55])
    scan = trimesh.util.concatenate([skin, eye, scrap])
    wrap = wrapped(scan.vertices, scan.faces[:, ::-1] if is_inside_out else scan.faces, cell=2.0)
    mesh = as_mesh(wrap)
    assert mesh.is_volume
    assert mesh.euler_number == 2
    towards_hole = trimesh.unitize(wrap.vertices) @ hole
    assert np.linalg.norm(wrap.vertices[towards_hole < 0.8], axis=1) == pytest.approx(RADIUS, abs=0.15)
    assert wrap.is_on_scan[towards_hole < 0.8].all()
    assert not wrap.is_on_scan[towards_hole > 0.98].any()


def test_a_wrap_keeps_a_real_tunnel():
    ring = trimesh.creation.torus(major_radius=30, minor_radius=12)
    wrap = wrapped(ring.vertices, ring.faces, cell=2.0)
    mesh = as_mesh(wrap)
    assert mesh.euler_number == 0
    assert wrap.contains(np.array([30, 0, 0]))
    assert not wrap.contains(np.zeros(3))
    assert mesh.volume == pytest.approx(ring.volume, rel=0.03)


@given(seeds)
@settings(max_examples=4, deadline=None)
def test_the_wrap_of_any_heap_of_balls_is_one_manifold(seed):
    pebble = trimesh.creation.icosphere(subdivisions=1, radius=3)
    places = np.random.default_rng(seed).uniform(0, 28, (120, 3))
    heap = trimesh.util.concatenate([pebble.copy().apply_translation(place) for place in places])
    mesh = as_mesh(wrapped(heap.vertices, heap.faces, cell=2.0))
    assert mesh.is_volume
    assert mesh.body_count == 1
