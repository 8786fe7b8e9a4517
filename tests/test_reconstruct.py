"""How reconstruction behaves. test_accuracy.py checks how true its ears are."""

import os
import subprocess
import sys

import numpy as np
import pytest
from conftest import mirrored
from hera_engine import HeraError, reconstruct, reconstruct_same_ear
from hera_engine.ear.bumps import without_folds
from hera_engine.ear.detail import detailed
from hera_engine.ear.ear import Ear
from hera_engine.ear.landmarks import landmark_error
from hera_engine.ear.untangling import folded_vertices, untangled
from hera_engine.geometry.intersections import crossing_triangles
from hera_engine.jobs.job import Job
from hera_engine.jobs.worker.client import Worker
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter
from scipy.spatial.distance import pdist


def test_the_sample_gives_its_right_ear(photo, sample_ear, truth):
    assert sample_ear.side == "right"
    assert sample_ear.confidence > 0.7
    assert sample_ear.box == pytest.approx(truth.box, abs=8)
    lobe = sample_ear.mesh.parts["Lobe"]
    column, row = truth.pixels[lobe].astype(int).T
    in_photo = np.median(np.asarray(photo)[row, column], axis=0)
    assert 255 * np.median(sample_ear.colours[lobe], axis=0) == pytest.approx(in_photo, abs=10)


@pytest.mark.parametrize("quality", ["best", "fast"])
@pytest.mark.parametrize("degrees", [45, 90, 180, 250])
def test_the_pose_follows_any_roll(photo, sample_ear, degrees, quality):
    ear = reconstruct(photo.rotate(-degrees, Image.Resampling.BILINEAR), quality=quality)[0]
    assert ear.side == "right"
    miss = ear.pose.roll - sample_ear.pose.roll - degrees
    assert abs((miss + 180) % 360 - 180) < 6


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (400, 300)])
def test_a_photo_without_an_ear_gives_none(blank, size):
    assert reconstruct(Image.open(blank).resize(size)) == []


def test_a_known_height_sizes_the_ear_but_not_its_landmarks(sample, sample_ear):
    (ear,) = reconstruct(sample, ear_height=70)
    pinna = ear.vertices[ear.mesh.pinna[::2]]
    assert pdist(pinna).max() == pytest.approx(70, abs=0.2)
    assert ear.landmarks == pytest.approx(sample_ear.landmarks, abs=0.01)
    assert ear.to_record()["scale"] == "measured"
    assert sample_ear.to_record()["scale"] == "assumed"


@pytest.mark.parametrize(
    "wrong",
    [{"box": (5, 5, 2, 90)}, {"box": (900, 0, 990, 90)}, {"ear_height": 6.2}, {"side": "up"}, {"device": "tpu"}],
)
def test_wrong_settings_are_refused(sample, wrong):
    with pytest.raises(HeraError):
        reconstruct(sample, **wrong)


def test_london_validation_profiles_are_found_on_the_correct_side(data):
    photos = sorted((data / "london" / "val").glob("*neutral_*_profile.jpg"))
    assert len(photos) == 34
    correct = []
    for path in photos:
        ears = reconstruct(path)
        if ears and ears[0].side in path.name:
            correct.append(path)
    assert len(correct) >= 30


def test_reconstruction_loads_no_training_library(sample):
    code = f"import sys, hera_engine; assert hera_engine.reconstruct({str(sample)!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"torch", "bpy", "embreex", "cv2"}.isdisjoint(loaded)


def test_the_worker_survives_a_bad_photo_and_is_replaced_when_it_dies(model, sample, sample_ear):
    worker = Worker()
    assert "not one of" in worker(Job([b"notes"])).outcomes[0].message
    worker._process.kill()
    with pytest.raises(HeraError, match="stopped"):
        worker.poll(wait=30)
    (record,) = worker(Job([sample.read_bytes()])).outcomes[0].ears
    assert Ear.from_record(record, model).vertices == pytest.approx(sample_ear.vertices, abs=0.02)
    process_id = worker._process.pid
    worker.stop()
    with pytest.raises(OSError, match="No such process"):
        os.kill(process_id, 0)


def test_a_loose_or_shifted_box_hardly_moves_the_landmarks(sample, sample_ear):
    size = np.tile(sample_ear.box[2:] - sample_ear.box[:2], 2)
    for step in ([1, -1, 1, -1], [-0.5, -0.5, 0.5, 0.5]):
        (ear,) = reconstruct(sample, box=tuple(sample_ear.box + 0.1 * size * step))
        assert landmark_error(ear.landmarks, sample_ear.landmarks) < 0.01


def test_photos_of_one_ear_share_a_shape_and_the_other_ear_is_left_out(photo, sample_ear, blank):
    photos = [photo, mirrored(photo), photo.rotate(30).reduce(2), blank]
    first, other_ear, turned, nothing = reconstruct_same_ear(photos, ear_height=66)
    assert other_ear is None
    assert nothing is None
    assert first.vertices == pytest.approx(turned.vertices)
    assert first.height == pytest.approx(66)
    assert first.pose.roll - turned.pose.roll == pytest.approx(30, rel=0.04)
    assert first.pose.scale / turned.pose.scale == pytest.approx(2, rel=0.04)
    assert landmark_error(first.landmarks, sample_ear.landmarks) < 0.01


def under_hair(photo):
    strands = ImageDraw.Draw(photo)
    for x, sway in np.random.default_rng(0).normal([270, -20], [45, 25], (420, 2)):
        strands.line([(x, 120), (x + sway / 3, 250), (x + sway, 370)], (45, 30, 20))
    return photo


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda photo: photo.reduce(9), "small"),
        (lambda photo: photo.filter(ImageFilter.GaussianBlur(9)), "blurred"),
        (under_hair, "hidden"),
        (lambda photo: photo.crop((0, 320, 640, 720)), "hidden"),
    ],
)
def test_a_poor_photo_lowers_the_confidence_and_gets_advice(photo, sample_ear, spoil, advice):
    ear = reconstruct(spoil(photo))[0]
    assert ear.confidence < 0.75 * sample_ear.confidence
    assert advice in ear.advice
    assert sample_ear.advice == ""


def test_an_ear_seen_from_the_front_is_called_edge_on(data):
    paths = sorted((data / "london" / "val").glob("*front.jpg"))[:4]
    ears = [ear for path in paths for ear in reconstruct(path)]
    assert len(ears) > 3
    assert all(ear.confidence < 0.6 and "edge-on" in ear.advice for ear in ears)


@given(st.integers(0, 2**31))
@settings(max_examples=8)
def test_no_bumps_however_wild_fold_the_surface(model, seed):
    wild = np.random.default_rng(seed).normal(0, 3, (200, 3))
    shape = np.zeros(40)
    assert len(crossing_triangles(detailed(model, shape, wild), model.mesh.triangles)) > 0
    tamed = without_folds(model, model.mean, wild)
    assert len(crossing_triangles(detailed(model, shape, tamed), model.mesh.triangles)) == 0


@given(st.integers(0, 2**31))
@settings(max_examples=4)
def test_a_cage_that_is_pushed_through_itself_is_mended_only_there(model, seed):
    site = model.mean[np.random.default_rng(seed).choice(model.mesh.parts["Scapha"])]
    distances = np.linalg.norm(model.cage.mean - site, axis=1)
    is_front = np.isin(np.arange(len(distances)), model.mesh.parts["Scapha"])
    wider = model.cage.mean * [1.1, 1, 1]
    pushed = wider.copy()
    pushed[is_front & (distances < 4)] += [-6, 0, -6]
    assert len(folded_vertices(model.cage, model.cage.subdivided(pushed))) > 0
    mended = untangled(model.cage, pushed, model.cage.mean)
    assert len(folded_vertices(model.cage, model.cage.subdivided(mended))) == 0
    assert np.abs(mended - wider)[distances > 22].max() < 0.1


def test_each_measure_has_an_error_bar_that_a_known_size_narrows(sample_ear):
    assumed = sample_ear.to_record()["errors"]
    measured = sample_ear.with_height(64).to_record()["errors"]
    assert assumed.keys() == measured.keys() == sample_ear.measures.keys()
    assert measured["d5"] == 0 < measured["d6"] < assumed["d6"] < assumed["d5"]
