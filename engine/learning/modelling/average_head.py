"""Builds the bundled average head from ICT-FaceKit's."""

import numpy as np

from ...ear.ear import Ear
from ...ear.ear_model import EarModel
from ...ear.frames import canal_position, model_to_head
from ...geometry.arrays import Array, smoothstep
from ...geometry.mesh import triangulate
from ...geometry.remeshing import Remesher
from ...geometry.transforms import affine, transformed
from ...geometry.wrapping import wrapped
from ...heads.face_finding.finder import FaceFinder
from ...heads.true_size import place_at_true_size
from ...inputs.scan import Scan
from ...outputs.hrtf.average_head import AverageHead
from ...outputs.hrtf.bare_head import as_polygons, before_tragus
from .ict import IctHead

_TO_HEAD = affine(model_to_head("right"), canal_position("right"))
_EARLESS_WITHIN = (1.15, 1.0)  # of `IctHead.ear_distance`: where the skin starts to be levelled, and where it is level
# ICT's head has the start of a pair of shoulders. It is cut square across the neck, which leans forwards.
_ALONG_NECK = np.array([0.3, 0, 0.954])
_NECK_END_MM = -118.0
_CHIN = 8  # of the 68 landmarks
_CELL_MM = 3.0
_EDGE_MM = 4.0
_REMESHING_ROUNDS = 10
_PRECISION_MM = 1 / 64  # Rounded coordinates compress better.


def build_average_head(ict: IctHead, model: EarModel) -> AverageHead:
    mesh = _earless(ict)
    ear = Ear.mean(model, "right")
    face = FaceFinder.load()(mesh.vertices, mesh.triangles)[0]
    placement = place_at_true_size(ear, "right", as_polygons(mesh), face, per_mm=1)
    beside_ear = transformed(before_tragus(ear), placement)

    above_shoulders = mesh.part((mesh.vertices[mesh.triangles] @ _ALONG_NECK > _NECK_END_MM).all(1))
    wrap = wrapped(above_shoulders.vertices, above_shoulders.triangles, _CELL_MM)
    remesher = Remesher(wrap.vertices, wrap.triangles, np.full(len(wrap.vertices), _EDGE_MM))
    remesher.run(_REMESHING_ROUNDS)
    return AverageHead(
        vertices=(np.round(remesher.vertices / _PRECISION_MM) * _PRECISION_MM).astype(np.float32),
        triangles=remesher.triangles.astype(np.uint16),
        right_placement=placement,
        width=np.array(-2 * beside_ear[1]),
        growth=_growth(ict, beside_ear),
    )


def _earless(ict: IctHead) -> Scan:
    """ICT's mean head in the head frame: its right half with the ear levelled, and that half's mirror image."""
    vertices = ict.vertices.astype(float)
    levelling = smoothstep(*_EARLESS_WITHIN, ict.ear_distance())
    at_ear = levelling > 0
    vertices[at_ear, 2] += levelling[at_ear] * (ict.skin_height(vertices[at_ear, :2]) - vertices[at_ear, 2])
    whole = Scan(vertices, triangulate(ict.quads)).moved(_TO_HEAD)
    right = whole.part(whole.vertices[whole.triangles, 1].mean(1) < 0)
    left = right.moved(affine(np.diag([1.0, -1, 1])))
    triangles = np.vstack([right.triangles, left.triangles + len(right.vertices)])
    return Scan(np.vstack([right.vertices, left.vertices]), triangles)


def _growth(ict: IctHead, beside_ear: Array) -> Array:
    """Regress the logarithms of the head's length and height on that of its width, over ICT's people."""
    vertices = transformed(ict.vertices, _TO_HEAD)
    modes = ict.modes @ _TO_HEAD[:3, :3].T
    right, left = (np.linalg.norm(vertices - beside_ear * [1, sign, 1], axis=1).argmin() for sign in (1, -1))
    x, _, z = vertices.T
    back = np.where(z > 0, x, np.inf).argmin()
    ends = [(x.argmax(), back), (left, right), (z.argmax(), ict.face_landmarks[_CHIN])]
    # (3, 100) the share by which each mode changes each extent. The modes' weights are independent, with variance 1.
    shares = np.array(
        [
            (modes[:, high, axis] - modes[:, low, axis]) / (vertices[high, axis] - vertices[low, axis])
            for axis, (high, low) in enumerate(ends)
        ]
    )
    return shares @ shares[1] / (shares[1] @ shares[1])
