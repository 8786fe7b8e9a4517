"""The recipe's picture operations, which are written in torch, against OpenCV, libjpeg and the NumPy rasteriser."""

import io

import cv2
import numpy as np
import pytest
import torch
from hera_engine.geometry.camera import Pose, to_view, turn
from hera_engine.geometry.mesh import vertex_normals
from hera_engine.geometry.raster import facing_viewer, rasterise
from hera_engine.learning.training import renderer
from hera_engine.learning.training.drafts import as_tensors
from hera_engine.learning.training.shipped import filters, scenes
from hera_engine.learning.training.shipped.cuts import Cut, Cuts
from hera_engine.learning.training.shipped.jpeg import through_jpeg
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

SIZE = (48, 32)
NOISE = np.random.default_rng(0).integers(256, size=(*SIZE, 3)).astype(np.float32)


def as_batch(image):
    return torch.tensor(image).float().permute(2, 0, 1)[None].contiguous()


def as_image(batch):
    return batch[0].permute(1, 2, 0).numpy()


def developed(cut, bends=None):
    return as_image(as_tensors(Cuts.of([cut])).pictures(SIZE, bends))


@given(
    roll=st.floats(0, 360),
    scale=st.floats(0.2, 3),
    corner=st.tuples(st.floats(-200, 400), st.floats(-200, 400)),
    border=st.sampled_from(["zeros", "border", "reflection"]),
)
def test_a_patch_holds_all_that_its_cut_reads(roll, scale, corner, border):
    image = np.random.default_rng(0).integers(256, size=(150, 200, 3), dtype=np.uint8)
    matrix = np.c_[scale * turn(roll), corner]
    from_whole_image = developed(Cut(image, matrix, border))
    assert np.abs(developed(Cut.of(image, matrix, SIZE, border)) - from_whole_image).max() < 0.5


@given(roll=st.floats(0, 360), scale=st.floats(0.5, 3.9), seed=st.integers(0, 99))
def test_labels_follow_a_picture_that_is_cut_shrunk_and_bent(roll, scale, seed):
    places = np.dstack(np.meshgrid(np.arange(256), np.arange(256))).astype(np.uint8)  # Each pixel holds its x and y.
    linear = scale * turn(roll)
    matrix = np.c_[linear, 128 - linear @ SIZE[::-1] / 2]
    bends = torch.tensor(scenes.random_bend(np.random.default_rng(seed), reach=1.5))[None]
    picture = developed(Cut.of(places, matrix, SIZE, "border").antialiased(), bends)
    point = np.array([14.0, 27.0])
    x, y = scenes.bent(torch.tensor(point).float()[None, None], bends, SIZE)[0, 0].tolist()
    seen = [cv2.getRectSubPix(channel, (1, 1), (x - 0.5, y - 0.5))[0, 0] + 0.5 for channel in cv2.split(picture)]
    assert seen == pytest.approx(matrix @ [*point, 1], abs=0.5 + 0.25 * scale)


@given(height=st.integers(8, SIZE[0]), width=st.integers(8, SIZE[1]))
def test_shrinking_and_enlarging_are_opencvs(height, width):
    sizes = torch.tensor([[height, width]]).float()
    small = filters.shrunk(as_batch(NOISE), sizes)
    expected = cv2.resize(NOISE, (width, height), interpolation=cv2.INTER_AREA)
    assert np.abs(as_image(small)[:height, :width] - expected).max() < 0.3
    assert np.abs(as_image(filters.enlarged(small, sizes)) - cv2.resize(expected, SIZE[::-1])).max() < 0.3


@given(across=st.floats(0.4, 3), down=st.floats(0.4, 3))
def test_blurring_is_opencvs(across, down):
    expected = cv2.GaussianBlur(NOISE, (0, 0), sigmaX=across, sigmaY=down)
    found = filters.blurred(as_batch(NOISE), torch.tensor([[across, down]]), reach=12)
    assert np.abs(as_image(found) - expected).max() < 0.1


@pytest.mark.parametrize("quality", [35, 60, 80])
def test_jpeg_loses_what_libjpeg_does(photo, quality):
    ear = photo.resize((128, 144))
    file = io.BytesIO()
    ear.save(file, "JPEG", quality=quality)
    expected = np.asarray(Image.open(file), float)
    found = as_image(through_jpeg(as_batch(np.array(ear)), torch.tensor([quality])))
    loss = np.abs(np.array(ear) - expected).mean()
    assert np.abs(np.array(ear) - found).mean() == pytest.approx(loss, rel=0.05)
    assert np.abs(found - expected).mean() < loss / 2  # libjpeg also rounds between its steps.


@pytest.mark.parametrize("azimuth", [-80, 20])
def test_target_maps_are_those_of_the_numpy_rasteriser(model, azimuth):
    triangles = model.mesh.triangles
    in_view = to_view(model.mean, Pose(azimuth, 10, 5, x=18, y=26, scale=0.6))
    fragments = rasterise(in_view, facing_viewer(in_view, triangles), *SIZE)
    expected = fragments.image(fragments.interpolate(vertex_normals(model.mean, triangles)))
    corners = torch.tensor(triangles).long()
    normals = renderer.vertex_normals(torch.tensor(model.mean)[None], corners)
    found = renderer.render_fronts(torch.tensor(in_view)[None], normals, corners, SIZE)
    assert np.abs(as_image(found) - expected).max() < 1e-3
