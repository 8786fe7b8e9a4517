"""Near cameras: the projection, the fitter, and the focal length in a photo's EXIF."""

import io
from dataclasses import replace

import numpy as np
import pytest
from conftest import hera
from hera_engine import reconstruct
from hera_engine.ear.ear import Ear
from hera_engine.fitting.evidence import FREE, Evidence
from hera_engine.fitting.fitter import Fit, fit
from hera_engine.fitting.map_evidence import MatchedCells, SurfaceMaps
from hera_engine.geometry.camera import SIDES, Pose, project, to_view, view_axes
from hera_engine.geometry.mesh import vertex_normals
from hera_engine.geometry.raster import rasterise
from hera_engine.inputs.photo import focal_length, read_photo
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

near_poses = st.builds(
    Pose,
    st.floats(-10, 45),
    st.floats(-20, 20),
    st.floats(-180, 180),
    st.just(200),
    st.just(190),
    st.floats(2, 3),
    st.floats(1 / 400, 1 / 90),
)
sides = st.sampled_from(SIDES)


def with_exif(photo, **tags):
    exif = Image.Exif()
    file = io.BytesIO()
    exif.get_ifd(ExifTags.IFD.Exif).update({ExifTags.Base[name]: value for name, value in tags.items()})
    photo.save(file, "JPEG", exif=exif, quality=95)
    return file.getvalue()


@given(near_poses, sides)
def test_the_camera_is_a_pinhole_that_looks_at_the_canal(pose, side):
    points = np.random.default_rng(0).normal(0, 15, (9, 3))
    distance = 1 / pose.inverse_distance
    turned = points @ view_axes(*pose.angles, side).T
    expected = [pose.x, pose.y] + pose.scale * distance * turned[:, :2] / (distance - turned[:, 2:])
    assert project(points, pose, side) == pytest.approx(expected)
    assert project(2 * points, pose.of_resized(2), side) == pytest.approx(expected)


@given(pose=near_poses, side=sides)
@settings(max_examples=10)
def test_the_fitter_finds_the_distance_of_a_known_ear(model, pose, side):
    points = model.encoded_points
    seen = Evidence.flat(side, points, project(model.mean[points], pose, side), np.full(len(points), 0.01))
    start = Fit(pose._replace(azimuth=pose.azimuth + 5, inverse_distance=0), np.zeros(40))
    found = fit(model.slider_basis, replace(seen, inverse_distance_spread=FREE), start, steps=12)
    assert found.pose.inverse_distance == pytest.approx(pose.inverse_distance, rel=0.02)


@given(pose=near_poses, side=sides, seed=st.integers(0, 2**31))
@settings(max_examples=5)
def test_true_maps_give_the_surface_that_they_show(model, pose, side, seed):
    basis = model.full_basis
    true = basis.at(np.random.default_rng(seed).normal(size=len(basis.modes)).clip(-2.5, 2.5))
    view = to_view(true, pose, side)
    cells = rasterise(view, model.mesh.triangles, 400, 400)
    normals = cells.interpolate(vertex_normals(true, model.mesh.triangles)) @ view_axes(*pose.angles, side).T
    errors = np.ones(len(normals))
    maps = SurfaceMaps(
        cells.interpolate(model.mesh.chart),
        cells.interpolate(view) + np.array([0, 0, 40]),
        normals,
        0.3 * errors,
        errors,
        0.1 * errors,
        0 * errors,
        1,
        pose[:2],
        0,
    )
    matched = MatchedCells.of(model, side, maps, pose.scale)
    found = Fit(pose, np.zeros(len(basis.modes)))

    def miss():
        offsets = (to_view(basis.at(found.shape), found.pose, side) - view)[np.unique(cells.corners)]
        return np.linalg.norm(offsets - [0, 0, offsets[:, 2].mean()], axis=1).mean() / pose.scale

    assert miss() > 0.8
    for _ in range(4):
        evidence = matched.evidence(basis.at(found.shape), found.pose)
        found = fit(basis, replace(evidence, inverse_distance=pose.inverse_distance, tilt_spread=0.001), found, steps=1)
    assert miss() < 0.25


@pytest.mark.parametrize(
    ("tags", "pixels"),
    [
        ({"FocalLengthIn35mmFilm": 26}, 300.4),
        ({"FocalLengthIn35mmFilm": 26, "ExifImageWidth": 3024, "ExifImageHeight": 4032}, 300.4),
        ({"FocalLength": 50.0, "FocalPlaneXResolution": 2540.0, "ExifImageWidth": 4000, "ExifImageHeight": 3000}, 500),
        ({"FocalLengthIn35mmFilm": 26, "ExifImageWidth": 4000, "ExifImageHeight": 2250}, None),
        ({"FocalLengthIn35mmFilm": 0, "FocalLength": 4.2}, None),
        ({}, None),
    ],
)
def test_the_focal_length_is_read_unless_the_photo_was_cropped(tags, pixels):
    assert focal_length(read_photo(with_exif(Image.new("RGB", (400, 300)), **tags))) == pytest.approx(pixels, abs=0.1)


@pytest.mark.parametrize("quality", ["best", "fast"])
def test_the_focal_length_sets_the_distance_unless_it_cannot_be_true(model, sample, quality):
    photo = Image.open(sample)
    (far,), (cropped,) = (
        reconstruct(with_exif(photo, FocalLengthIn35mmFilm=each), quality=quality) for each in (160, 10)
    )
    record = far.to_record()
    assert record["camera_distance"] == pytest.approx(160 / 43.27 * np.hypot(*photo.size) / far.pose.scale, rel=0.1)
    assert Ear.from_record(record, model).pixels == pytest.approx(far.pixels, abs=0.01)
    assert cropped.pose.inverse_distance < 1 / 120


def test_no_output_holds_the_focal_length(sample, tmp_path):
    (photo := tmp_path / "a.jpg").write_bytes(with_exif(Image.open(sample), FocalLengthIn35mmFilm=160))
    assert hera("reconstruct", photo, "-o", tmp_path / "out", "--format", "png,obj") == 0
    pictures = [Image.open(path) for path in (tmp_path / "out").glob("*.hera.*")]
    assert [(len(each.getexif()), focal_length(each)) for each in pictures] == [(0, None)] * 2
