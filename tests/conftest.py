"""The fixtures and helpers that several test files share."""

import json
import os
import shutil
from pathlib import Path

import hera_engine
import numpy as np
import pytest
from hera_engine.commands.main import main
from hera_engine.ear.ear_model import FILE_NAME, EarModel
from hera_engine.geometry.camera import turn
from hera_engine.inputs.pts import pts_text
from hera_engine.weight_files import SHIPPED_WEIGHTS
from hypothesis import settings
from PIL import Image
from truth import Truth

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
# Where `two_ears` has its mirrored copy of the sample, and how many times smaller.
SMALL_EAR_CORNER = (680, 250)
SMALL_EAR_SHRINK = 4
EXIF_ORIENTATION = 0x0112
TURN_CLOCKWISE = 6

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def need(condition, reason):
    """Skip on a machine that lacks something, but never in CI."""
    if condition:
        return
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def hera(*words):
    """Run the command line in this process, and return its exit code."""
    return main([str(word) for word in words])


def rows(folder):
    """Read the results of a batch from its output folder."""
    return [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]


def mirrored(photo):
    return photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT)


@pytest.fixture(scope="session")
def data():
    need((SHARED / "data").is_dir(), "needs the data of docs/data.md in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def released():
    need((SHARED / "released").is_dir(), "needs the files that release 0.1 stored, in ../shared/released")
    return SHARED / "released" / "9c06650"


@pytest.fixture(scope="session")
def model():
    return EarModel.load(SHIPPED_WEIGHTS / FILE_NAME)


@pytest.fixture(scope="session")
def sample():
    return ROOT / "docs" / "sample.jpg"


@pytest.fixture
def photo(sample):
    """The sample, as a picture that the test may change."""
    with Image.open(sample) as picture:
        return picture.copy()


@pytest.fixture(scope="session")
def truth(model):
    return Truth(model.mesh)


@pytest.fixture(scope="session")
def sample_ear(sample):
    (ear,) = hera_engine.reconstruct(sample)
    return ear


@pytest.fixture(scope="session")
def float_weights(tmp_path_factory):
    """The shipped weights without their 8-bit twins, as a GPU runs them."""
    folder = tmp_path_factory.mktemp("float") / "weights"
    return shutil.copytree(ROOT / "weights", folder, ignore=shutil.ignore_patterns("*.int8.onnx", "earlier"))


@pytest.fixture(scope="session")
def blank(tmp_path_factory):
    path = tmp_path_factory.mktemp("photos") / "blank.png"
    Image.linear_gradient("L").resize((400, 300)).save(path)
    return path


@pytest.fixture(scope="session")
def two_ears(sample, tmp_path_factory):
    """The sample's right ear, beside a smaller and softer mirror image of it."""
    photo = Image.open(sample)
    small_size = (photo.width // SMALL_EAR_SHRINK, photo.height // SMALL_EAR_SHRINK)
    canvas = Image.new("RGB", (860, 720), "grey")
    canvas.paste(photo)
    canvas.paste(mirrored(photo).resize(small_size), SMALL_EAR_CORNER)
    path = tmp_path_factory.mktemp("photos") / "two.png"
    canvas.save(path)
    return path


@pytest.fixture(scope="session")
def on_its_side(sample, tmp_path_factory):
    """The sample, stored as a phone stores an upright photo."""
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = TURN_CLOCKWISE
    path = tmp_path_factory.mktemp("photos") / "side.jpg"
    Image.open(sample).transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, quality=95)
    return path


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def labelled(sample, truth, tmp_path_factory):
    """A folder of the sample, whole, mirrored, cropped, and tilted and darkened, with its true landmarks as labels."""
    folder = tmp_path_factory.mktemp("labelled")

    def save(name, picture, landmarks):
        picture.save(folder / f"{name}.jpg")
        (folder / f"{name}.pts").write_text(pts_text(landmarks))

    photo = Image.open(sample)
    points = truth.landmarks
    middle = np.array(photo.size) / 2
    save("whole", photo, points)
    save("left", mirrored(photo), points * [-1, 1] + [photo.width, 0])
    save("cropped", photo.crop((150, 190, 430, 550)), points - [150, 190])
    save("dark", photo.rotate(-25).point(lambda level: level * 0.6), (points - middle) @ turn(25).T + middle)
    return folder
