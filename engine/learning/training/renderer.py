"""The differentiable renderer, in plain torch. It runs on a CPU or a GPU, back to Python 3.9 and torch 2.0.

Pixel (row, column) is sampled at (column + 0.5, row + 0.5). Gradients reach the colours, and the vertices through the
barycentric weights. Which triangle a pixel shows is not differentiated, as with PyTorch3D's hard rasteriser.

Shapes: B pictures of H x W pixels, V vertices, T triangles, C channels, and N covered pixels in all the pictures.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ...geometry.backend import Backend
from ...geometry.raster import barycentric, is_anticlockwise, nearest_triangles

Renderer = Callable[[Tensor, Tensor, Tensor, int], tuple[Tensor, Tensor]]  # a function like `render`
Size = tuple[int, int]  # height and width
_CPU_CHUNK = 8  # pictures at a time, which then stay in the processor's cache


class _Torch(Backend):
    xp = torch

    def count_to(self, like: Tensor) -> Tensor:
        return torch.arange(len(like), device=like.device)

    def owners(self, counts: Tensor) -> Tensor:
        return torch.repeat_interleave(counts)

    def whole(self, values: Tensor) -> Tensor:
        return values.long()

    def real(self, values: Tensor, like: Tensor) -> Tensor:
        return values.to(like.dtype)

    def take(self, vector: Tensor, indices: Tensor) -> Tensor:
        return vector.index_select(0, indices)

    def greatest_at(self, places: Tensor, values: Tensor, size: int) -> Tensor:
        return values.new_full((size,), -1).scatter_reduce_(0, places, values, "amax")


TORCH = _Torch()


class _Fragments(NamedTuple):
    """What the covered pixels show."""

    mask: Tensor  # (B H W,) whether each pixel is covered
    pixels: Tensor  # (N,) the places where the mask is true
    corners: Tensor  # (3, N) the vertices of the nearest triangle


def render(in_view: Tensor, colours: Tensor, triangles: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Draw (B, V, 3) vertices in the view frame, with (B, V, C) colours and (T, 3) triangles.

    Returns square (B, C, H, W) pictures, black where the mesh is not, and the (B, 1, H, W) mask of where it is.
    """
    return _render_in_chunks(in_view, colours, triangles, (size, size), fronts_only=False)


def render_fronts(in_view: Tensor, values: Tensor, triangles: Tensor, size: Size) -> Tensor:
    """As `render`, without the mask, and without the triangles whose inside shows."""
    return _render_in_chunks(in_view, values, triangles, size, fronts_only=True)[0]


def vertex_normals(vertices: Tensor, triangles: Tensor) -> Tensor:
    """The (B, V, 3) unit normals of (B, V, 3) vertices, to which each triangle adds by its area."""
    by_vertex = vertices.permute(1, 2, 0).contiguous()  # (V, 3, B), so that a lookup fetches every mesh's at once
    first, second, third = (by_vertex.index_select(0, corner) for corner in triangles.T)
    face_normals = torch.linalg.cross(second - first, third - first, dim=1)
    sums = torch.zeros_like(by_vertex)
    for corner in triangles.T:
        sums.index_add_(0, corner, face_normals)
    return (sums / sums.square().sum(1, keepdim=True).sqrt().clamp(min=1e-12)).permute(2, 0, 1)


def _render_in_chunks(
    in_view: Tensor, colours: Tensor, triangles: Tensor, size: Size, fronts_only: bool
) -> tuple[Tensor, Tensor]:
    chunk_size = len(in_view) if in_view.is_cuda else _CPU_CHUNK
    images = []
    masks = []
    for start in range(0, len(in_view), chunk_size):
        chunk = slice(start, start + chunk_size)
        chunk_images, chunk_masks = _render_as_one_mesh(in_view[chunk], colours[chunk], triangles, size, fronts_only)
        images.append(chunk_images)
        masks.append(chunk_masks)
    return torch.cat(images), torch.cat(masks)


def _render_as_one_mesh(
    in_view: Tensor, colours: Tensor, triangles: Tensor, size: Size, fronts_only: bool
) -> tuple[Tensor, Tensor]:
    """The meshes are packed end to end, with a row for each axis and each channel."""
    count, _, channels = colours.shape
    height, width = size
    packed_xyz = in_view.permute(2, 0, 1).reshape(3, -1)  # (3, B V)
    packed_colours = colours.permute(2, 0, 1).reshape(channels, -1)  # (C, B V)

    fragments = _rasterise(packed_xyz, triangles, count, size, fronts_only)
    weights = _barycentric_weights(packed_xyz[:2], fragments, size)
    shaded = (_at_corners(packed_colours, fragments.corners) * weights).sum(1)  # (C, N)

    black = shaded.new_zeros(channels, count * height * width)
    images = black.scatter(1, fragments.pixels.expand(channels, -1), shaded)
    return images.view(channels, count, *size).transpose(0, 1), fragments.mask.view(count, 1, *size)


@torch.no_grad()
def _rasterise(packed_xyz: Tensor, triangles: Tensor, count: int, size: Size, fronts_only: bool) -> _Fragments:
    pictures = torch.arange(count, device=packed_xyz.device)
    first_vertices = packed_xyz.shape[1] // count * pictures  # (B,) where each picture's mesh starts
    corners = (triangles.T[:, None] + first_vertices[:, None]).reshape(3, -1)  # (3, B T)
    picture_of_triangle = pictures.repeat_interleave(len(triangles))
    if fronts_only:
        fronts = is_anticlockwise(*_at_corners(packed_xyz[:2], corners)).nonzero()[:, 0]
        corners = corners.gather(1, fronts.expand(3, -1))
        picture_of_triangle = picture_of_triangle.index_select(0, fronts)
    x, y, z = _at_corners(packed_xyz, corners)
    nearest = nearest_triangles(x, y, z, picture_of_triangle, (count, *size), TORCH)

    mask = nearest >= 0
    pixels = mask.nonzero()[:, 0]
    shown = nearest.index_select(0, pixels)
    return _Fragments(mask, pixels, corners.gather(1, shown.expand(3, -1)))


def _barycentric_weights(packed_xy: Tensor, fragments: _Fragments, size: Size) -> Tensor:
    """Return the (3, N) weights of its triangle's corners at the centre of each covered pixel."""
    corner_x, corner_y = _at_corners(packed_xy, fragments.corners)
    rows, columns = (torch.arange(length, dtype=packed_xy.dtype, device=packed_xy.device) + 0.5 for length in size)
    grid_x, grid_y = torch.meshgrid(columns, rows, indexing="xy")
    within_picture = fragments.pixels % grid_x.numel()
    pixel_x = grid_x.reshape(-1).index_select(0, within_picture)
    pixel_y = grid_y.reshape(-1).index_select(0, within_picture)
    return torch.stack(barycentric((corner_x - pixel_x).unbind(), (corner_y - pixel_y).unbind()))


def _at_corners(values: Tensor, corners: Tensor) -> Tensor:
    """Look up (C, B V) vertex values at (3, N) corners, which gives (C, 3, N)."""
    channels = len(values)
    return values.gather(1, corners.reshape(1, -1).expand(channels, -1)).view(channels, 3, -1)
