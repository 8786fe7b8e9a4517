"""A prosthesis and its mould, on a round head. manifold3d stands in for Blender, which `in_blender/` covers."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
import pytest
import trimesh
from hera_engine import HeraError
from hera_engine.ear.ear import Ear
from hera_engine.geometry import solids
from hera_engine.geometry.alignment import rigid_fit
from hera_engine.geometry.arrays import unit
from hera_engine.geometry.height_maps import Grid, filled
from hera_engine.geometry.solids import Solid
from hera_engine.geometry.transforms import affine, transformed
from hera_engine.inputs.scan import Scan
from hera_engine.outputs.moulding.channels import air_traps
from hera_engine.outputs.moulding.files import part_paths
from hera_engine.outputs.moulding.mould import mould_of
from hera_engine.outputs.moulding.undercut import Undercut
from hera_engine.outputs.prosthesis.body import fitted_prosthesis
from hera_engine.outputs.prosthesis.recesses import Marker
from hera_engine.outputs.solid import plain_cast
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from benchmarks.mould_checks import as_manifold, as_solid, ball, judged
from benchmarks.patients import with_remnant

HEAD_RADIUS = 110
HEAD_CENTRE = np.array([0, 0, -HEAD_RADIUS - 2])
Z = np.array([0.0, 0, 1])


class Modeller:
    def union(self, operands):
        return Solid(*as_solid(reduce(add, map(as_manifold, operands)))).without_specks()

    def difference(self, solid, cutter):
        return Solid(*as_solid(as_manifold(solid) - as_manifold(cutter))).without_specks()


@pytest.fixture(scope="module")
def head():
    sphere = trimesh.creation.icosphere(subdivisions=6, radius=HEAD_RADIUS)
    return Scan(sphere.vertices + HEAD_CENTRE, np.array(sphere.faces))


@pytest.fixture(scope="module")
def ear(model):
    return Ear.mean(model, "right")


@pytest.fixture(scope="module")
def prosthesis(ear, head):
    return fitted_prosthesis(ear, head, [], Modeller())


def over_skin(points):
    return np.linalg.norm(points - HEAD_CENTRE, axis=1) - HEAD_RADIUS


def shared_volume(cast, head):
    return (as_manifold(cast.solid) ^ as_manifold((head.vertices, head.triangles))).volume()


def test_the_back_is_the_skin_and_the_margin_is_feathered(prosthesis):
    cast = prosthesis.cast
    vertices, triangles = cast.solid
    assert prosthesis.notes == []
    assert np.abs(over_skin(vertices[cast.is_on_back])).max() < 0.02
    edge = np.unique(triangles[cast.is_on_back[triangles].any(1)])
    thickness = over_skin(vertices[edge])
    assert np.median(thickness[thickness > 0.02]) == pytest.approx(0.3, abs=0.03)
    assert thickness.max() < 0.35


def test_the_pinna_keeps_its_shape_and_size(prosthesis, ear):
    pinna = ear.surface[ear.mesh.pinna]
    standing_out = pinna[over_skin(pinna) > 4]
    assert len(standing_out) > len(pinna) / 2
    assert cKDTree(prosthesis.cast.solid.vertices).query(standing_out)[0].max() < 2e-3


@pytest.mark.parametrize("centre", [(-4, 4, 0), (21, -20, -4)], ids=["in the concha", "beyond the collar"])
def test_an_overhanging_remnant_is_followed_and_covered(ear, head, centre):
    patient = with_remnant(head, centre, semi_axes=(5, 8, 6))
    fitted = fitted_prosthesis(ear, patient, [], Modeller())
    assert "remnant" in fitted.notes[0]
    assert shared_volume(fitted.cast, patient) < 0.5
    just_outside = as_solid(ball().scale((5.3, 8.3, 6.3)).translate(centre)).vertices
    just_outside = just_outside[over_skin(just_outside) > 0.3]
    assert all(as_manifold(fitted.cast.solid).winding_number(just_outside))


def test_a_recess_has_its_size_and_a_wall_round_it(ear, head):
    marker = Marker("Magnet", np.array([0.0, 0, 30]), diameter=6, depth=4)
    fitted = fitted_prosthesis(ear, head, [marker], Modeller())
    assert "too thin at Magnet" in fitted.notes[0]
    body = as_manifold(fitted.cast.solid)
    # The skin is at z = -2 there.
    assert not any(body.winding_number([(0, 0, 1.9), (2.9, 0, 0), (0, -2.9, 1.9)]))
    assert all(body.winding_number([(0, 0, 2.1), (0, 0, 3.4), (3.1, 0, 0), (0, -4.4, 1)]))
    with pytest.raises(HeraError, match="Magnet is not wholly under the prosthesis"):
        fitted_prosthesis(ear, head, [marker._replace(place=np.array([30.0, 0, 0]))], Modeller())


def test_an_open_unwelded_scan_that_is_wound_any_way_gives_the_same_prosthesis(prosthesis, ear, head, rng):
    corners = head.within(np.zeros(3), 70)
    corners = corners.vertices[corners.triangles]
    is_flipped = rng.random(len(corners)) < 0.6
    corners[is_flipped] = corners[is_flipped, ::-1]
    soup = Scan(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3))
    fitted = fitted_prosthesis(ear, soup, [], Modeller())
    assert fitted.notes == []
    assert fitted.cast.solid.volume == pytest.approx(prosthesis.cast.solid.volume, rel=1e-3)


def test_a_small_hole_in_the_scan_is_spanned_and_a_large_one_is_refused(ear, head):
    def with_hole(radius):
        return Scan(head.vertices, head.triangles[np.linalg.norm(head.vertices[head.triangles[:, 0]], axis=1) > radius])

    fitted = fitted_prosthesis(ear, with_hole(5), [], Modeller())
    assert "guessed" in fitted.notes[0]
    misses = np.abs(over_skin(fitted.cast.solid.vertices[fitted.cast.is_on_back]))
    assert np.median(misses) < 0.03
    assert misses.max() < 0.3
    with pytest.raises(HeraError, match="Scan that side again"):
        fitted_prosthesis(ear, with_hole(22), [], Modeller())
    with pytest.raises(HeraError, match="off the skin"):
        fitted_prosthesis(ear, head.moved(affine(np.eye(3), -20 * Z)), [], Modeller())


@pytest.mark.parametrize(("seed", "side", "is_plain"), [(0, "left", True), (1, "right", False), (2, "left", False)])
def test_the_parts_of_a_mould_leave_just_the_cast_and_draw_apart(ear, head, seed, side, is_plain, tmp_path):
    ear = replace(ear, shape=np.random.default_rng(seed).normal(size=40))
    cast = plain_cast(ear) if is_plain else fitted_prosthesis(ear, head, [], Modeller()).cast
    mould = mould_of(cast, Modeller())
    verdict = judged(mould, side, tmp_path)
    assert verdict.overlap < 0.05
    assert verdict.misfit < 1
    assert verdict.collision < 0.1
    assert mould.vents
    heights = cast.solid.vertices[:, 2]
    assert min(abs(vent.start[2] - heights.min()) for vent in mould.vents) < 0.05, "air leaves where it rises to"
    wedge_file = trimesh.load_mesh(tmp_path / "mould_wedge.stl")
    assert (wedge_file.centroid[0] < 0) == (side == "right")
    without_wedge = Undercut.of(cast.solid, np.where(cast.is_back, 0, 1), [-Z, Z])
    assert 0 < mould.undercut.share < without_wedge.share / 2

    tissue, wedge, cap = map(as_manifold, mould.parts)
    for sideways in [(0, 0.5, 0), (0, -0.5, 0), (0.5, 0, 0), (-0.5, 0, 0)]:
        assert (cap.translate(sideways) ^ tissue).volume() > 5, "the keys hold"
    assert (wedge.translate((0, 0.5, 0)) ^ tissue).volume() > 5


def test_the_undercut_of_a_mushroom_is_its_underside_and_its_stalk():
    mushroom = solids.turned(np.zeros(3), Z, [(0, 2), (5, 2), (5.001, 6), (7, 6)])
    is_foot = (mushroom.vertices[mushroom.triangles, 2] == 0).all(1)
    undercut = Undercut.of(mushroom, np.where(is_foot, 0, 1), [-Z, Z])
    stalk, underside, rim, ends = 2 * 2 * 5, 6**2 - 2**2, 2 * 6 * 2, 6**2 + 2**2  # areas over pi
    assert undercut.share == pytest.approx((stalk + underside) / (stalk + underside + rim + ends), abs=0.01)
    assert undercut.reach == pytest.approx(4, abs=0.01)


def test_air_is_trapped_only_under_summits_that_are_high_enough():
    grid = Grid(np.zeros(2), (81, 41), 0.5)
    bumps = {(8, 10): 3.0, (20, 10): 1.0, (32, 10): 0.2, (26, 4): -2.0}
    ceiling = sum(rise * np.exp(-np.square(grid.nodes - place).sum(2) / 4) for place, rise in bumps.items())
    cavity = solids.solid_to(*grid.surface(-ceiling, tolerance=0.001), level=10)  # Air rises along -z.
    traps = air_traps(cavity, cavity.vertices[:, 2])
    assert cavity.vertices[traps, :2].tolist() == [[8, 10], [20, 10]]


@pytest.mark.parametrize("name", ["ear.stl", "ear", "ear_cap.stl", "ear_wedge.STL"])
def test_any_part_names_all_three(tmp_path, name):
    assert [path.name for path in part_paths(tmp_path / name)] == ["ear_tissue.stl", "ear_wedge.stl", "ear_cap.stl"]


@pytest.mark.parametrize("seed", range(5))
def test_a_height_map_survives_being_a_solid(seed):
    rng = np.random.default_rng(seed)
    grid = Grid(rng.normal(size=2), tuple(rng.integers(30, 70, 2)), 0.5)
    heights = 8 * grid.blurred(rng.normal(size=grid.shape), sigma=3) + grid.nodes @ rng.normal(size=2) / 3
    for level in (-50, 50):
        solid = solids.solid_to(*grid.surface(heights, tolerance=0.03), level)
        assert solid.is_closed
        assert solid.volume == pytest.approx(abs(level - heights.mean()) * np.prod(grid.high - grid.low), rel=0.01)
        layers = grid.crossings(*solid)
        assert np.abs((layers.highest if level < 0 else layers.lowest) - heights)[1:-1, 1:-1].max() < 0.15
    assert not Solid(solid.vertices, solid.triangles[1:]).is_closed

    slope = grid.nodes @ rng.normal(size=2)
    holed = np.where(np.linalg.norm(grid.nodes - (grid.low + grid.high) / 2, axis=2) < 3, np.inf, slope)
    assert filled(holed) == pytest.approx(slope, abs=0.3)


@pytest.mark.parametrize("seed", range(5))
def test_a_solid_with_specks_is_still_closed_once_its_corners_are_merged_by_position(seed):
    rng = np.random.default_rng(seed)
    vertices, triangles = as_solid(ball().scale((40, 40, 40)))
    kept, moved = triangles[rng.choice(len(triangles), 60), :2].T
    vertices[moved] = vertices[kept] + 1e-7
    for solid in (Solid(vertices, triangles), Solid(vertices, triangles).without_specks()):
        assert trimesh.Trimesh(*solid.storable()).is_volume
    assert len(solid.vertices) < len(vertices) - 40


@pytest.mark.parametrize("seed", range(5))
def test_a_rigid_fit_undoes_a_small_move_despite_outliers(seed):
    rng = np.random.default_rng(seed)
    axes = np.array([30, 20, 10])
    directions = unit(rng.normal(size=(20_000, 3)))
    surface, normals = directions * axes, unit(directions / axes)
    tree = cKDTree(surface)
    move = affine(Rotation.from_rotvec(rng.normal(0, 0.05, 3)).as_matrix(), rng.normal(size=3))
    points = transformed(surface[:300], move)
    points[:30] += 12

    def matches(moved):
        _, nearest = tree.query(moved)
        return surface[nearest], normals[nearest]

    assert rigid_fit(points, matches, np.geomspace(5, 0.5, 15)) @ move == pytest.approx(np.eye(4), abs=0.03)
