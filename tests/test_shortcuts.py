"""The quicker ways to a result give what the plain ways do."""

import io
import shutil

import numpy as np
import pytest
from hera_engine import reconstruct
from hera_engine.ear.untangling import folded_vertices
from hera_engine.geometry.images import resized
from hera_engine.geometry.intersections import crossing_triangles
from hera_engine.geometry.linear_algebra import gram, product, solve
from hera_engine.inputs.photo import read_draft, read_photo
from hera_engine.learning.quantising import quantise
from hera_engine.reconstruction.quantised import PROBE_FILE, file_for_cpu, quantised_file
from hera_engine.weight_files import DETECTOR_FILE, ENCODER_FILE, SHIPPED_WEIGHTS
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

seeds = st.integers(0, 2**31)


def jpeg(picture, orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=92, exif=exif)
    return file.getvalue()


@given(seeds, st.booleans(), st.booleans(), st.sampled_from([np.float32, np.float64]))
@settings(max_examples=10)
def test_large_products_are_numpys(seed, turn_left, turn_right, kind):
    rng = np.random.default_rng(seed)
    left = rng.normal(size=(210, 160)).astype(kind, order="F" if turn_left else "C")
    right = rng.normal(size=(160, 130)).astype(kind, order="F" if turn_right else "C")
    assert np.abs(product(left, right) - left @ right).max() < 1e-3
    assert np.abs(gram(left) - left.T @ left).max() < 1e-2
    square = left.T.astype(float) @ left
    assert np.abs(square @ solve(square, right[:, 0]) - right[:, 0]).max() < 1e-6


@given(seeds, st.integers(2, 20), st.integers(21, 70))
def test_enlarging_is_pillows(seed, side, size):
    picture = np.random.default_rng(seed).random((side, side + 1), np.float32)[:, :side]
    expected = Image.fromarray(picture.copy()).resize((size, size), Image.Resampling.BILINEAR)
    assert np.abs(resized(picture[..., None], size)[..., 0] - expected).max() < 1e-4


@given(seeds)
@settings(max_examples=6)
def test_no_crossing_is_lost_by_judging_patches_first(model, seed):
    cage = model.cage
    surface = cage.subdivided(cage.points(2.5 * np.random.default_rng(seed).normal(size=len(cage.all_modes))))
    crossing = cage.fine_triangles[crossing_triangles(surface, cage.fine_triangles)]
    assert np.isin(crossing, folded_vertices(cage, surface)).all()


@given(st.integers(60, 400), st.integers(60, 400), st.integers(1, 8))
def test_a_draft_is_the_photo_reduced(width, height, orientation):
    across = Image.linear_gradient("L").resize((width, height))
    content = jpeg(Image.merge("RGB", [across, across.rotate(180), across.rotate(90)]), orientation)
    draft, factor = read_draft(content, least_side=40)
    expected = read_photo(content).reduce(factor)
    assert draft.size == expected.size
    assert max(draft.size) >= 40
    assert np.abs(np.asarray(draft, int) - expected).mean() < 3


@pytest.mark.parametrize("zoom", [0.9, 4])
def test_an_ear_in_a_large_jpeg_lies_where_its_whole_picture_has_it(sample, zoom):
    photo = Image.new("RGB", (3200, 4000), "grey")
    photo.paste(Image.open(sample).resize((round(640 * zoom), round(720 * zoom))), (300, 500))
    (from_file,) = reconstruct(jpeg(photo.rotate(90, expand=True), orientation=6), quality="fast")
    (from_pixels,) = reconstruct(photo, quality="fast")
    ear_length = from_pixels.height * from_pixels.pose.scale
    assert np.linalg.norm(from_file.landmarks - from_pixels.landmarks, axis=1).mean() < 0.012 * ear_length
    assert from_file.confidence == pytest.approx(from_pixels.confidence, abs=0.1)


def test_the_shipped_twins_belong_to_the_shipped_networks():
    twins = {quantised_file(SHIPPED_WEIGHTS / name) for name in (DETECTOR_FILE, ENCODER_FILE)}
    assert set(SHIPPED_WEIGHTS.glob("*.int8.onnx")) == {*twins, SHIPPED_WEIGHTS / PROBE_FILE}


def test_new_twins_find_the_ear_that_their_networks_do(sample, float_weights, tmp_path):
    plain = float_weights
    quick = shutil.copytree(plain, tmp_path / "quick")
    quantise(quick, [sample])
    assert quantised_file(quick / ENCODER_FILE).stat().st_size < 1e6, "the large kernels are shared"
    assert file_for_cpu(plain / ENCODER_FILE) == plain / ENCODER_FILE
    (expected,), (found,) = (reconstruct(sample, quality="fast", weights=folder) for folder in (plain, quick))
    assert np.linalg.norm(found.landmarks - expected.landmarks, axis=1).mean() < 2
