"""Draws docs/prosthesis.jpg: the mean ear's prosthesis on the average head, its back, and its mould. It needs bpy.

python -m scripts.draw_prosthesis
"""

import numpy as np
from PIL import Image

from benchmarks.prostheses import IMPLANTS, blenders_modeller
from engine.ear.ear import Ear
from engine.ear.ear_model import FILE_NAME, EarModel
from engine.geometry.arrays import Array, unit
from engine.geometry.camera import Pose, to_view, view_axes
from engine.geometry.mesh import face_normals, vertex_normals
from engine.geometry.raster import rasterise
from engine.geometry.solids import Solid
from engine.inputs.scan import Scan
from engine.outputs.hrtf.average_head import AverageHead
from engine.outputs.moulding.mould import mould_of
from engine.outputs.prosthesis.body import fitted_prosthesis
from engine.weight_files import SHIPPED_WEIGHTS

from .environment import ROOT

_WIDTH = 640  # pixels of one panel, before the sheet is halved
_HEIGHT = 800
_PIXELS_PER_MM = 6.2
_MIDDLE_MM = (-8, 3, 0)
_BACKGROUND = 0.17
_TO_LAMP = (-0.35, -0.55, 0.76)  # in the view frame
_SHARP_COSINE = 0.9  # between a corner's normal and its face's
# sRGB.
_HEAD = (0.75, 0.75, 0.75)
_SILICONE = (0.95, 0.72, 0.62)
_PARTS = ((0.6, 0.7, 0.9), (0.6, 0.82, 0.62), (0.9, 0.87, 0.7))


def draw(things: list[tuple[Solid, tuple[float, ...]]], azimuth: float, elevation: float = 0) -> Array:
    """Draw meshes of one colour each as RGB bytes."""
    pose = Pose(azimuth, elevation, roll=0, x=_WIDTH / 2, y=_HEIGHT / 2, scale=_PIXELS_PER_MM)
    corners = []
    colours = []
    for (vertices, triangles), colour in things:
        flat = unit(face_normals(vertices, triangles))[:, None]
        smooth = vertex_normals(vertices, triangles)[triangles]
        normals = np.where((smooth * flat).sum(2, keepdims=True) > _SHARP_COSINE, smooth, flat).reshape(-1, 3)
        light = 0.25 + 0.75 * np.maximum(normals @ view_axes(*pose.angles).T @ _TO_LAMP, 0)
        corners.append(vertices[triangles].reshape(-1, 3) - _MIDDLE_MM)
        colours.append(light[:, None] * colour)
    in_view = to_view(np.vstack(corners), pose)
    fragments = rasterise(in_view, np.arange(len(in_view)).reshape(-1, 3), _HEIGHT, _WIDTH)
    return (255 * fragments.image(fragments.interpolate(np.vstack(colours)), _BACKGROUND)).astype(np.uint8)


def main() -> None:
    modeller = blenders_modeller(solver=None)
    ear = Ear.mean(EarModel.load(SHIPPED_WEIGHTS / FILE_NAME), "right")
    average = AverageHead.load()
    head = Scan(average.vertices, average.triangles.astype(int)).moved(np.linalg.inv(average.right_placement))
    cast = fitted_prosthesis(ear, head, IMPLANTS, modeller).cast
    tissue, wedge, cap = zip(mould_of(cast, modeller).parts, _PARTS, strict=True)
    prosthesis = (cast.solid, _SILICONE)
    panels = [
        draw([(Solid(head.vertices, head.triangles), _HEAD), prosthesis], azimuth=15),
        draw([prosthesis], azimuth=-140),
        draw([tissue, wedge], azimuth=25, elevation=10),
        draw([tissue, wedge, prosthesis], azimuth=25, elevation=10),
        draw([cap], azimuth=165, elevation=10),
    ]
    Image.fromarray(np.hstack(panels)).reduce(2).save(ROOT / "docs" / "prosthesis.jpg", quality=88)


if __name__ == "__main__":
    main()
