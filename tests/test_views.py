"""Several photos of one ear, or of one person."""

from types import SimpleNamespace

import numpy as np
import pytest
from clips import orbit_frames
from conftest import hera, mirrored, rows
from hera_engine import reconstruct, reconstruct_same_ear, reconstruct_same_person
from hera_engine.ear import coverage
from hera_engine.ear.landmarks import landmark_error
from hera_engine.geometry.gaussian import Gaussian
from hera_engine.outputs.texture import bake
from hera_engine.reconstruction.strangers import agreeing_groups
from hera_engine.reconstruction.views import MOST_FITTED, thinned
from hypothesis import given
from hypothesis import strategies as st

QUICK = ["--quality", "fast", "--format", "pts,stl", "--jobs", 1]
seeds = st.integers(0, 2**31)


@pytest.fixture(scope="module")
def frames():
    """The sample's ear, from 60 degrees behind to 65 in front, 4 degrees apart."""
    return orbit_frames()


@pytest.fixture
def london(data):
    folder = data / "london" / "val"
    sitters = sorted({path.name.partition("_")[0] for path in folder.glob("*.jpg")})
    return lambda sitter, view: folder / f"{sitters[sitter]}_{view}.jpg"


def saved(folder, pictures):
    folder.mkdir(parents=True)
    for number, picture in enumerate(pictures):
        picture.save(folder / f"{number:02}.png")
    return folder


def test_three_views_of_scans_are_truer_than_one(data):
    from benchmarks.scans import ValidationEar

    scans = [ValidationEar.load(path) for path in sorted((data / "scans" / "val").glob("*.ply"))[::2]]
    one = [scan.distance(reconstruct(scan.render("side"))[0])[0] for scan in scans]
    views = [[scan.render(view) for view in ("side", "front", "behind")] for scan in scans]
    three = [scan.distance(reconstruct_same_ear(each)[0])[0] for scan, each in zip(scans, views, strict=True)]
    assert np.mean(three) < 0.9 * np.mean(one)


def test_a_view_from_well_behind_counts_only_beside_others(frames):
    ears = reconstruct_same_ear([frames[20], frames[12], frames[3]])
    assert [ear.pose.azimuth for ear in ears] == pytest.approx([21, -12, -48], abs=10)


def test_any_number_of_photos_is_thinned_and_each_keeps_its_own_pose(frames, tmp_path):
    photos = saved(tmp_path / "in", frames[12:30])
    assert hera("reconstruct", photos, "-o", tmp_path / "out", "--same-ear", *QUICK) == 0
    ears = [row["ears"][0] for row in rows(tmp_path / "out")]
    assert sum(not ear.get("thinned") for ear in ears) <= MOST_FITTED < len(ears)
    assert all(ear["shape"] == ears[0]["shape"] and ear["files"]["stl"] == "00_right.stl" for ear in ears)
    assert np.corrcoef([ear["pose"][0] for ear in ears], range(len(ears)))[0, 1] > 0.97
    for ear, frame in zip(ears, frames[12:30], strict=True):
        if ear.get("thinned"):
            assert landmark_error(np.array(ear["landmarks"]), reconstruct(frame)[0].landmarks) < 0.03


def test_a_stranger_is_left_out_and_two_that_disagree_are_named(london, tmp_path):
    stranger = london(1, "neutral_left_profile")
    own = [london(0, "neutral_left_profile"), london(0, "smiling_left_3quarter")]
    assert hera("reconstruct", stranger, *own, "-o", tmp_path / "three", "--same-ear", *QUICK) == 1
    left_out, *kept = rows(tmp_path / "three")
    assert not left_out["ears"]
    assert "same left ear as the rest" in left_out["message"]
    assert [len(row["ears"][0]["angles"]) for row in kept] == [2, 2]

    assert hera("reconstruct", own[0], stranger, "-o", tmp_path / "two", "--same-ear", *QUICK) == 1
    first, second = rows(tmp_path / "two")
    assert first["status"] == "ok"
    assert f"and {own[0].name} do not show the same" in second["message"]


def test_one_person_gives_two_ears_of_one_size_and_tone(frames, two_ears):
    dim = mirrored(frames[22]).point(lambda level: 0.7 * level)
    (right,), (left,) = reconstruct_same_person([frames[19], dim])
    assert (right.side, left.side) == ("right", "left")
    assert right.height == pytest.approx(left.height, abs=0.02)
    assert np.abs(right.shape - left.shape).max() > 0.1, "each is its own"
    tones = [np.asarray(bake([view], size=128).colour).mean((0, 1)) for view in ((frames[19], right), (dim, left))]
    assert tones[0] == pytest.approx(tones[1], rel=0.06)
    # The small mirrored profile beside the sample cannot be on the same head.
    assert [ear.side for ear in reconstruct_same_person([two_ears], quality="fast")[0]] == ["right"]


def test_each_subfolder_is_a_person_and_only_a_changed_one_is_done_again(frames, tmp_path, capsys):
    study = tmp_path / "study"
    saved(study / "ann", [frames[18], mirrored(frames[18]), frames[22]])
    saved(study / "bo" / "monday", [frames[20]])
    frames[20].save(study / "loose.png")
    out = tmp_path / "out"

    def run():
        assert hera("reconstruct", study, "-o", out, "--by-folder", *QUICK) == 0
        return {path.relative_to(out).as_posix(): path.stat().st_mtime_ns for path in out.rglob("*.stl")}

    before = run()
    assert sorted(before) == ["ann/00_right.stl", "ann/01_left.stl", "bo/monday/00_right.stl"]
    assert "loose.png" in capsys.readouterr().err
    ann = rows(out)[:3]
    mirrored(frames[20]).save(study / "bo" / "left.png")
    after = run()
    assert "bo/left_left.stl" in after
    assert before.items() <= after.items()
    assert rows(out)[:3] == ann


def test_views_in_another_exposure_leave_no_seam(frames):
    pictures = [frames[8], frames[18], frames[28]]
    ears = reconstruct_same_ear(pictures)
    even = np.asarray(bake(list(zip(pictures, ears, strict=True)), size=128).colour, float)
    pictures[0] = pictures[0].point(lambda level: 0.7 * level)
    uneven = np.asarray(bake(list(zip(pictures, ears, strict=True)), size=128).colour, float)
    assert np.percentile(np.abs(uneven / even - 1), 99) < 0.05


def test_the_row_says_what_was_covered_and_what_to_add(sample_ear):
    assert sample_ear.to_record()["next_angle"] == [45, 0]
    said = coverage.in_words([(-19, 0), (14, 3), (43, 0)])
    assert said == "Seen from 20° behind to 45° in front. One more view, from 55° behind, would help most."


@given(st.tuples(st.floats(-80, 85), st.floats(-45, 45)))
def test_following_the_advice_comes_to_an_end(first):
    angles = [first]
    while wanted := coverage.next_angle(angles):
        assert wanted not in angles
        angles.append(wanted)
    assert "No view is missing" in coverage.in_words(angles)


class View(SimpleNamespace):
    __hash__ = object.__hash__


@given(seeds, st.integers(40, 200))
def test_thinning_leaves_no_wide_gap(seed, count):
    rng = np.random.default_rng(seed)
    views = [View(angle=(azimuth, 0), quality=rng.uniform(0.4, 1)) for azimuth in rng.uniform(-60, 60, count)]
    chosen = [view.angle[0] for view in thinned(views)]
    assert len(chosen) <= MOST_FITTED
    assert max(np.abs(np.subtract(chosen, view.angle[0])).min() for view in views) < 15


@given(seeds)
def test_loosening_a_gaussian_adds_variance_and_keeps_its_mean(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(8, 5))
    mean = rng.normal(size=5)
    variances = rng.uniform(0, 2, 5)
    information = root.T @ root
    loose = Gaussian(information, information @ mean).loosened(variances)
    covariance = np.linalg.inv(loose.information)
    assert covariance == pytest.approx(np.linalg.inv(information) + np.diag(variances), abs=1e-6)
    assert covariance @ loose.pull == pytest.approx(mean, abs=1e-6)


@given(seeds, st.lists(st.integers(0, 2), min_size=1, max_size=7))
def test_views_are_grouped_by_their_ear_with_the_commonest_first(seed, owners):
    rng = np.random.default_rng(seed)
    shapes = rng.normal(size=(3, 40))
    units = [[Gaussian.about(shapes[owner] + rng.normal(0, 0.1, 40)).weighted(10)] for owner in owners]
    groups = agreeing_groups(units)
    assert sorted(groups) == sorted([n for n, each in enumerate(owners) if each == owner] for owner in set(owners))
    assert len(groups[0]) == max(map(owners.count, owners))
