import io

import numpy as np
import pytest
from hera_engine import HeraError
from hera_engine.pipeline import photo as photo_module
from hera_engine.pipeline.crop import Window
from hera_engine.pipeline.photo import crop, read_photo
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

T = Image.Transpose
STORED_AS = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.fixture
def picture(rng):
    return Image.fromarray(rng.integers(0, 256, (6, 9, 3), np.uint8))


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_exif_orientation_is_applied_and_dropped(picture, orientation, kind):
    exif = Image.Exif()
    exif[0x0112] = orientation
    photo = read_photo(saved(picture.transpose(STORED_AS[orientation]), kind, exif=exif, lossless=True))
    assert np.array_equal(photo, picture)
    assert photo.info == {}


def test_sixteen_bits_keep_their_tones(picture):
    grey = np.asarray(picture.convert("L"))
    assert np.array_equal(read_photo(saved(Image.fromarray(grey.astype(np.uint16) * 257))), np.dstack([grey] * 3))


def test_what_transparency_hides_stays_hidden(picture):
    picture.putalpha(0)
    assert (np.asarray(read_photo(saved(picture))) == 128).all()


def test_bad_files_name_their_cause(sample, tmp_path, monkeypatch):
    for source, cause in [
        (b"", "empty"),
        (b"notes", "not one of"),
        (sample.read_bytes()[:9000], "truncated"),
        (tmp_path / "gone.jpg", "No such file"),
        (np.zeros((9, 9, 3)), "uint8"),
    ]:
        with pytest.raises(HeraError, match=cause):
            read_photo(source)
    monkeypatch.setattr(photo_module, "MAX_MEGAPIXELS", 0.1)
    with pytest.raises(HeraError, match="megapixels"):
        read_photo(sample)


@given(st.floats(150, 900), st.floats(-180, 180), st.sampled_from(["left", "right"]))
def test_a_crop_puts_a_spot_where_its_window_says(length, roll, side):
    photo = Image.new("RGB", (700, 600))
    ImageDraw.Draw(photo).rectangle((310, 260, 349, 299), "white")
    window = Window(350, 300, length, roll, side)
    brightness = crop(photo, window)[..., 0].astype(float)
    rows, columns = np.indices(brightness.shape) + 0.5
    centre = [np.average(columns, weights=brightness), np.average(rows, weights=brightness)]
    assert centre == pytest.approx(window.to_crop(np.array([330, 280])), abs=0.3)
