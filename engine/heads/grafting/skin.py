"""Fades an ear's skin into a head's at its root. Colours are linear RGB, unless said otherwise."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ...geometry.arrays import LUMA, Array, linear_to_srgb, row_dots, single, smoothstep, srgb_to_linear, unit
from ...geometry.images import resized, sampled
from ...geometry.mesh import vertex_normals
from ...geometry.tangents import tangents
from .graft import Graft
from .root_band import RootBand

_TONE_FADE_MM = (12.0, 2.0)  # into the pinna, over which it takes the head's tone at the nearest part of the root
_TONE_BLUR_MM = 4.0
_MOST_LOCAL_GAIN = 1.35  # Hair at the root must not darken the ear.
_TONE_SAMPLES = 250
_LIKE_SKIN = 0.4  # the most by which the logarithm of a colour differs from the skin's
_BLACK_LEVEL = 0.003  # added to a tone, so that it can be divided by
_GAINS_SIZE = 256  # texels
_NEW_MAP_SIZE = 512  # texels across a map that the head has, and the ear lacks
_FLAT = (128, 128, 255)


@dataclass(frozen=True)
class HeadShading:
    """How the head's materials shade a `RootBand`. Each map is an (S, S, C) atlas of it."""

    colour: Array
    roughness: Array | float
    normal: Array | None  # in the ear's model frame, and of either sign


class SkinBlend:
    """Takes each of the ear's maps, and gives it as the joined ear has it."""

    def __init__(self, graft: Graft, band: RootBand, head: HeadShading) -> None:
        self._mesh = graft.ear.mesh
        self._depths = graft.root.depths
        self._loop = graft.root.loop
        self._points = graft.points[: len(self._depths)]
        self._band = band
        self._band_texels = cache(band.texels)
        self._head = head

    def colour(self, picture: Image.Image, match: float) -> Image.Image:
        """`match` says how far the whole ear takes the head's tone, from 0 to 1. The pictures are sRGB."""
        colours = srgb_to_linear(single(np.arange(256) / 255))[np.asarray(_squared(picture.convert("RGB")))]
        at_vertices = self._at_vertices(colours)
        ear_tone = np.median(at_vertices[self._depths > 0], 0) + _BLACK_LEVEL
        head_tone = _skin_tone(self._band.at_middles(self._head.colour)) + _BLACK_LEVEL
        # On a grey or pale head, the skin's own changes of hue would look like stains.
        hue_kept = min(1, _saturation(head_tone) / (_saturation(ear_tone) + 1e-3)) ** match
        toning = (hue_kept * np.eye(3) + (1 - hue_kept) * LUMA[:, None]) * head_tone / ear_tone[:, None]

        nearness = smoothstep(*_TONE_FADE_MM, self._depths)[:, None]
        gains = self._local_gains(at_vertices @ toning) ** nearness
        gains *= (ear_tone / head_tone) ** ((1 - match) * (1 - nearness))
        texels = self._mesh.texels(_GAINS_SIZE)
        gains_map = resized(texels.image(texels.interpolate(gains), background=1), len(colours))
        colours = (colours.reshape(-1, 3) @ single(toning)).reshape(colours.shape) * gains_map
        return _picture(linear_to_srgb(self._faded(colours, self._of_head(self._head.colour, len(colours)))))

    def vertex_colours(self, picture: Image.Image) -> Array:
        return srgb_to_linear(self._at_vertices(np.asarray(picture)) / 255)

    def roughness(self, picture: Image.Image | None) -> Image.Image | None:
        """The ear keeps its variation, round the head's level. Two that are both even need no map."""
        head = self._head.roughness
        if picture is None and isinstance(head, float):
            return None
        values = _values(picture.convert("L") if picture else Image.new("L", (_NEW_MAP_SIZE,) * 2))
        at_root = head if isinstance(head, float) else self._of_head(head, len(values))
        values += np.median(at_root) - np.median(self._at_vertices(values)[self._depths > 0])
        return _picture(self._faded(values, at_root))

    def normal(self, picture: Image.Image | None) -> Image.Image | None:
        head = self._head.normal
        if picture is None and head is None:
            return None
        values = _values(picture.convert("RGB") if picture else Image.new("RGB", (_NEW_MAP_SIZE,) * 2, _FLAT))
        if head is None:
            return _picture(self._faded(values, np.array(_FLAT) / 255))
        return _picture(self._faded(values, self._in_tangent_space(head, len(values)) / 2 + 0.5))

    def thickness(self, picture: Image.Image | None) -> Image.Image | None:
        """No light comes through the head."""
        return _picture(self._faded(_values(picture.convert("L")), 1.0)) if picture else None

    def _local_gains(self, ear_colours: Array) -> Array:
        """The (V, 3) factors that give the ear's (V, 3) colours the head's tone at the nearest part of the root."""
        chosen = np.random.default_rng(0).permutation(self._band.own_count)[:_TONE_SAMPLES]
        faces = self._mesh.faces[self._band.faces[chosen]]
        of_head = self._band.at_middles(self._head.colour)[chosen]
        ratios = np.log((of_head + _BLACK_LEVEL) / (ear_colours[faces].mean(1) + _BLACK_LEVEL))
        ratios = np.clip(ratios, -np.log(_MOST_LOCAL_GAIN), np.log(_MOST_LOCAL_GAIN))
        closeness = 1 / (_TONE_BLUR_MM**2 + cdist(self._points, self._points[faces].mean(1), "sqeuclidean"))
        weights = closeness * closeness * closeness
        return np.exp(weights @ ratios / weights.sum(1, keepdims=True))

    def _in_tangent_space(self, atlas: Array, size: int) -> Array:
        """The head's (N, 3) normals at the band's texels, as the ear's normal map holds them."""
        fragments = self._band_texels(size).fragments
        at_vertices = vertex_normals(self._points, self._mesh.triangles)
        along_u = fragments.interpolate(tangents(self._points, self._mesh.triangles, at_vertices, self._mesh.uvs))
        outwards = unit(fragments.interpolate(at_vertices))
        along_v = np.cross(outwards, along_u[:, :3]) * along_u[:, 3:]
        normals = self._of_head(atlas, size)
        # The pinna shows the head's skin mirrored, so its normals lean the other way across the root.
        across = unit(np.cross(outwards, fragments.interpolate(self._along_root())))
        is_on_pinna = fragments.interpolate(self._depths[:, None]) > 0
        normals -= 2 * is_on_pinna * row_dots(normals, across)[:, None] * across
        normals = np.stack([row_dots(normals, axis) for axis in (along_u[:, :3], along_v, outwards)], 1)
        return unit(normals * np.sign(normals[:, 2:]))

    def _along_root(self) -> Array:
        """The (V, 3) direction of the root at its nearest to each vertex."""
        loop = self._points[self._loop]
        _, nearest = cKDTree(loop).query(self._points)
        return unit(np.roll(loop, -1, 0) - np.roll(loop, 1, 0))[nearest]

    def _of_head(self, atlas: Array, size: int) -> Array:
        """Read an atlas at the band's texels in a map of this size."""
        return sampled(atlas, self._band_texels(size).places)

    def _faded(self, values: Array, of_head: Array | float) -> Array:
        """Fade an (S, S, C) map into the head's values at the band's texels."""
        texels = self._band_texels(len(values))
        rows = values.reshape(-1, values.shape[2])
        rows[texels.fragments.pixels] += texels.shares * (of_head - rows[texels.fragments.pixels])
        return rows.reshape(values.shape)

    def _at_vertices(self, values: Array) -> Array:
        return sampled(values, (self._mesh.uvs * [1, -1] + [0, 1]) * len(values))


def _skin_tone(colours: Array) -> Array:
    """The typical colour of the skin among (N, 3) colours. Some may be hair, which is duller, be it dark or grey."""
    richness = np.ptp(colours, axis=1) + 0.1 * colours @ LUMA
    rough_tone = np.median(colours[richness >= np.median(richness)], 0)
    differences = np.abs(np.log((colours + _BLACK_LEVEL) / (rough_tone + _BLACK_LEVEL))).max(1)
    is_skin = differences < _LIKE_SKIN
    return np.median(colours[is_skin], 0) if is_skin.any() else rough_tone


def _saturation(colour: Array) -> float:
    return float(np.ptp(colour) / (colour.max() + 1e-3))


def _squared(picture: Image.Image) -> Image.Image:
    return picture.resize((max(picture.size),) * 2)


def _values(picture: Image.Image) -> Array:
    """The (S, S, C) values, from 0 to 1."""
    return np.atleast_3d(single(np.asarray(_squared(picture)))) / 255


def _picture(values: Array) -> Image.Image:
    levels = (255 * np.clip(values, 0, 1) + 0.5).astype(np.uint8)
    return Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)
