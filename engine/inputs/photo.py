"""Reads a photo as upright 8-bit sRGB."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, TiffImagePlugin, UnidentifiedImageError

from ..errors import HeraError
from ..geometry.arrays import Array
from .exif import exif_focal_length
from .heif import register_heif_opener
from .suffixes import RAW_SUFFIXES

PhotoSource = str | PathLike[str] | bytes | Image.Image | Array
_MOST_MEGAPIXELS = 250
_TOO_LARGE = f"The photo is over the limit of {_MOST_MEGAPIXELS} megapixels."
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF", "GIF", "PPM", "TGA")
_BEHIND_TRANSPARENCY = (128, 128, 128)
_FOCAL_KEY = "hera focal length"  # in the image's `info`
_UPRIGHT = 1  # as an EXIF orientation
_ORIENTATIONS = range(1, 9)
_QUARTER_TURNS = range(5, 9)  # the orientations that swap width and height
_DRAFT_FACTORS = (2, 4, 8)
_IS_PREVIEW = 1  # the bit of a TIFF page's NewSubfileType that marks a reduced copy
_DEVELOP_FIRST = "This is a RAW file, or only its preview. Develop it first, and save it as a JPEG or a TIFF."
_SIXTEEN_BIT_STEP = 257  # 65535 / 255
# A colour profile can be applied in these of Pillow's modes, if it is for this ICC colour space.
_COLOUR_SPACE_OF_MODE = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}

register_heif_opener()
# Pillow's own limit is below what phones take.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, _MOST_MEGAPIXELS * 10**6)


def read_photo(source: PhotoSource) -> Image.Image:
    """Read from a path, a file's bytes, a Pillow image or a uint8 array."""
    return read_with_orientation(source)[0]


def read_with_orientation(source: PhotoSource) -> tuple[Image.Image, int]:
    """Return the upright photo, and the EXIF orientation in which it was stored."""
    if isinstance(source, Image.Image):
        with _naming_the_cause():
            _check_developed(source)
            return _normalise(source.copy()), _UPRIGHT
    if isinstance(source, np.ndarray):
        return _normalise(_from_array(source)), _UPRIGHT
    with _opened(source) as image:
        orientation = _orientation(image)
        return _normalise(image), orientation


def read_draft(source: PhotoSource, least_side: int) -> tuple[Image.Image, int]:
    """Decode a JPEG at a half, a quarter or an eighth of its size, which is quicker, but no shorter than `least_side`.

    Return it, and the photo's own pixels for each of its. Any other source comes whole.
    """
    if isinstance(source, Image.Image | np.ndarray):
        return read_photo(source), 1
    with _opened(source) as image:
        width, height = image.size
        # A part of a pixel that is left over would shift a picture that is then turned.
        is_turned = _orientation(image) != _UPRIGHT
        factors = [factor for factor in _DRAFT_FACTORS if not (is_turned and (width % factor or height % factor))]
        factor = max((each for each in factors if max(width, height) >= each * least_side), default=1)
        image.draft(None, (max(width // factor, 1), max(height // factor, 1)))
        factor = round(max(width, height) / max(image.size))
        return _normalise(image), factor


def upright_size(path: Path) -> tuple[int, int]:
    """Return the width and height that `read_photo` would give, from the file's header."""
    with _opened(path) as image:
        # Pillow gives a TIFF's size upright already.
        is_on_its_side = _orientation(image) in _QUARTER_TURNS and image.format != "TIFF"
        return (image.height, image.width) if is_on_its_side else image.size


def reduced(photo: Image.Image, factor: int) -> Image.Image:
    """Average squares of `factor` pixels a side in a photo that was read here."""
    if factor == 1:
        return photo
    smaller = photo.reduce(factor)
    focal = focal_length(photo)
    smaller.info = {_FOCAL_KEY: focal / factor} if focal else {}
    return smaller


def read_one_of_many(path: Path) -> Image.Image:
    """Read a photo, with an error that says which file is at fault."""
    try:
        return read_photo(path)
    except HeraError as error:
        raise HeraError(f"{path}: {error}") from error


def focal_length(photo: Image.Image) -> float | None:
    """Return the focal length in pixels of a photo that was read here, or None if its file did not tell it."""
    return photo.info.get(_FOCAL_KEY)


def _from_array(array: Array) -> Image.Image:
    has_photo_shape = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))
    if array.dtype != np.uint8 or array.size == 0 or not has_photo_shape:
        raise HeraError(
            f"A photo as an array is (H, W), (H, W, 3) or (H, W, 4) uint8, not {array.shape} {array.dtype}."
        )
    return Image.fromarray(array)


@contextmanager
def _opened(file: str | PathLike[str] | bytes) -> Iterator[Image.Image]:
    if not isinstance(file, bytes) and Path(file).suffix.lower() in RAW_SUFFIXES:
        raise HeraError(_DEVELOP_FIRST)
    with (
        _naming_the_cause(),
        Image.open(io.BytesIO(file) if isinstance(file, bytes) else file, formats=_FORMATS) as image,
    ):
        if image.width * image.height > _MOST_MEGAPIXELS * 10**6:
            raise HeraError(_TOO_LARGE)
        _check_developed(image)
        _drop_damaged_exif(image)
        yield image


@contextmanager
def _naming_the_cause() -> Iterator[None]:
    """Pillow decodes a file only once its pixels are needed, so any step may meet a fault."""
    try:
        yield
    except Image.DecompressionBombError as error:
        raise HeraError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise HeraError(f"The file is empty, cut off, or not one of these: {', '.join(_FORMATS)}.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        cause = getattr(error, "strerror", None) or f"it is cut off or damaged ({str(error).strip()})"
        raise HeraError(f"The photo cannot be read: {cause}.") from error


def _check_developed(image: Image.Image) -> None:
    """Most RAW files are TIFFs, of which Pillow would read the first page: a small preview."""
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        is_preview = image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _IS_PREVIEW
        if is_preview or ExifTags.Base.DNGVersion in image.tag_v2:
            raise HeraError(_DEVELOP_FIRST)


def _drop_damaged_exif(image: Image.Image) -> None:
    """It is no reason to refuse the pixels."""
    try:
        Image.Exif().load(image.info.get("exif", b""))
    except (SyntaxError, struct.error):
        del image.info["exif"]


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation, _UPRIGHT)
    return orientation if orientation in _ORIENTATIONS else _UPRIGHT


def _normalise(image: Image.Image) -> Image.Image:
    """Settle orientation, bit depth, colour profile and alpha, and drop all metadata but the focal length.

    It may change `image`.
    """
    focal = exif_focal_length(image)
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    image = _in_eight_bits(image)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    image = _in_srgb(image, profile)
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, _BEHIND_TRANSPARENCY), alpha)
    if image.format == "WEBP":
        image = image.copy()  # Pillow's reader looks into `info` again whenever the pixels are asked for.
    image.info = {_FOCAL_KEY: focal} if focal else {}
    return image


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow itself reduces deep colour images, but would clip deep grey ones."""
    if image.mode == "F":
        scale = 255.0
    elif image.mode.startswith("I"):
        scale = 1 / _SIXTEEN_BIT_STEP
    else:
        return image
    levels = np.asarray(image, np.float32) * scale
    return Image.fromarray(np.clip(levels + 0.5, 0, 255).astype(np.uint8))


def _in_srgb(image: Image.Image, icc_profile: bytes | None) -> Image.Image:
    if image.mode in ("1", "L", "LA"):
        image = _in_mode(image, "L")
    elif image.mode != "CMYK":
        image = _in_mode(image, "RGB")
    if icc_profile:
        with suppress(OSError, ValueError, ImageCms.PyCMSError):  # A damaged profile counts as none, as in browsers.
            image = _with_profile_applied(image, icc_profile)
    return _in_mode(image, "RGB")


def _with_profile_applied(image: Image.Image, icc_profile: bytes) -> Image.Image:
    stored = ImageCms.ImageCmsProfile(io.BytesIO(icc_profile))
    # Editors leave a colour profile on a picture that they have turned grey.
    suits_the_image = stored.profile.xcolor_space.strip() == _COLOUR_SPACE_OF_MODE[image.mode]
    if not suits_the_image or (stored.profile.profile_description or "").startswith("sRGB"):
        return image
    return ImageCms.profileToProfile(image, stored, ImageCms.createProfile("sRGB"), outputMode="RGB") or image


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    """Unlike `convert`, this makes no copy of an image that is in that mode already."""
    return image if image.mode == mode else image.convert(mode)
