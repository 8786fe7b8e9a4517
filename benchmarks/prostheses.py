"""Measures how a prosthesis lies on the TU Berlin head, and the moulds of random ears. It needs bpy.

python -m benchmarks.prostheses DATA [--ears 30] [--solver EXACT]
"""

import argparse
import importlib
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine import fit_scan
from engine.ear.ear import Ear
from engine.ear.ear_model import FILE_NAME, PARAMETER_COUNT, EarModel
from engine.ear.frames import canal_position, model_to_head
from engine.geometry.alignment import rigid_fit
from engine.geometry.arrays import Array, unit
from engine.geometry.mesh import face_normals, scatter
from engine.geometry.solids import Modeller, Solid, border_edges
from engine.geometry.transforms import affine, transformed
from engine.heads.face_finding.finder import FaceFinder
from engine.heads.grafting.placement import mirrored
from engine.inputs.mesh_files import read_mesh
from engine.inputs.scan import Scan
from engine.outputs.cast import Cast
from engine.outputs.moulding.mould import mould_of
from engine.outputs.prosthesis.body import fitted_prosthesis
from engine.outputs.prosthesis.mirroring import mirrored_placement
from engine.outputs.prosthesis.recesses import Marker
from engine.outputs.solid import plain_cast
from scripts.environment import ROOT

from .mould_checks import as_manifold, judged
from .patients import smoothed_off, with_remnant

_POINT_COUNT = 3000
_LEAST_FACING = 0.1  # the z of a normal on the front, and not on the upright edge
_SIZES = (0.88, 1.12)
IMPLANTS = [Marker("upper", np.array([-10.0, 14, 0]), 5, 3), Marker("lower", np.array([-7.0, -10, 0]), 5, 3)]


class Surface:
    """Exact nearest points, from Blender's own tree."""

    def __init__(self, vertices: Array, triangles: Array) -> None:
        from mathutils.bvhtree import BVHTree

        self._tree: Any = BVHTree.FromPolygons(vertices.tolist(), triangles.tolist())

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """The (N, 3) points and normals."""
        hits = np.array([self._tree.find_nearest(point)[:2] for point in points.tolist()])
        return hits[:, 0], hits[:, 1]

    def distances(self, points: Array) -> Array:
        return np.linalg.norm(self.nearest(points)[0] - points, axis=1)


class Patient(NamedTuple):
    healthy: Ear
    head: Scan  # in the prosthesis's model frame


def blenders_modeller(solver: str | None) -> Modeller:
    """Import the extension's module from the checkout, where the engine is not inside it, without enabling anything."""
    package = type(sys)("hera")
    package.__path__ = [str(ROOT / "hera_blender"), str(ROOT)]
    sys.modules[package.__name__] = package
    modelling: Any = importlib.import_module("hera.scene.modelling")
    modelling.SOLVER = solver or modelling.SOLVER
    return modelling


def points_on(vertices: Array, triangles: Array) -> Array:
    vertices = vertices.astype(float)
    areas = np.linalg.norm(face_normals(vertices, triangles), axis=1)
    return scatter(np.random.default_rng(0), vertices, triangles, areas, _POINT_COUNT)[0]


def fit_to_skin(cast: Cast, head: Scan) -> tuple[float, Array]:
    """The most mm from the back to the skin, and the thickness of the margin at each of its vertices."""
    vertices, triangles = cast.solid
    skin = Surface(head.vertices, head.triangles)
    back = triangles[cast.is_back]
    faces_out = unit(face_normals(vertices.astype(float), triangles))[:, 2] > _LEAST_FACING
    margin = Surface(vertices, triangles[faces_out & ~cast.is_on_back[triangles].any(1)])
    thickness = margin.distances(vertices[border_edges(back)[:, 0]])
    return float(skin.distances(points_on(vertices, back)).max()), thickness


def measure_placing(path: Path, modeller: Modeller) -> list[Patient]:
    """Take each ear off in turn, and make its prosthesis from the other."""
    head = Scan(*read_mesh(path))
    ears = fit_scan(path)
    placements = [ear.to_scan @ affine(model_to_head(ear.side), canal_position(ear.side)) for ear in ears]
    patients = []
    for healthy, removed, on_head, gone in zip(ears, ears[::-1], placements, placements[::-1], strict=True):
        patient = smoothed_off(head, removed, gone)
        started = time.process_time()
        face, *_ = FaceFinder.load()(patient.vertices, patient.triangles)
        placement = mirrored_placement(healthy, on_head, patient, face)
        patient = patient.moved(np.linalg.inv(placement))
        cast = fitted_prosthesis(healthy, patient, [], modeller).cast
        print(f"The {removed.side} ear's prosthesis, in {time.process_time() - started:.1f} s of CPU")

        mesh = removed.mesh
        pinna = points_on(removed.surface, mesh.triangles[np.isin(mesh.triangles, mesh.pinna).all(1)])
        pinna = transformed(pinna, np.linalg.inv(placement) @ gone)
        is_outside = np.array(as_manifold(Solid(patient.vertices, patient.triangles)).winding_number(pinna)) == 0
        mirror_image = Surface(healthy.surface, healthy.mesh.triangles)
        best_aligned = rigid_fit(pinna, mirror_image.nearest, tolerances=[100] * 15)
        unseated = np.linalg.inv(mirrored(on_head, face.centre, face.frame.axes[0])) @ placement
        print(f"  Mean mm from the removed pinna: all of it, and the {is_outside.mean():.0%} outside the smoothed head")
        for name, distances in {
            "to the best-aligned mirror image": mirror_image.distances(transformed(pinna, best_aligned)),
            "to the mirror image in the plane": mirror_image.distances(transformed(pinna, unseated)),
            "to that, seated on the skin": mirror_image.distances(pinna),
            "to the prosthesis": Surface(*cast.solid).distances(pinna),
        }.items():
            print(f"    {name:36}{distances.mean():6.2f}{distances[is_outside].mean():6.2f}")
        gap, margin = fit_to_skin(cast, patient)
        print(f"  Back at most {gap:.4f} mm from the skin; margin {margin.min():.2f} to {margin.max():.2f} mm thick")
        patients.append(Patient(healthy, patient))
    return patients


def measure_moulds(patients: list[Patient], count: int, modeller: Modeller, folder: Path) -> None:
    """Mould each random ear plain, and as a prosthesis. A third of those have a remnant, and a third have recesses."""
    model = EarModel.load(ROOT / "weights" / FILE_NAME)
    rng = np.random.default_rng(0)
    rows: dict[str, list[dict[str, float]]] = {"plain ears": [], "prostheses": []}
    for number in range(count):
        healthy, head = patients[number % 2]
        ear = replace(Ear.mean(model, healthy.side), shape=rng.normal(size=PARAMETER_COUNT), size=rng.uniform(*_SIZES))
        if number % 3 == 1:
            head = with_remnant(head, rng.uniform([-10, -15, -2], [5, 15, 0]), rng.uniform([4, 6, 5], [7, 14, 7]))
        markers = IMPLANTS if number % 3 == 2 else []
        prosthesis = fitted_prosthesis(ear, head, markers, modeller).cast
        for kind, cast in zip(rows, (plain_cast(ear), prosthesis), strict=True):
            started = time.process_time()
            mould = mould_of(cast, modeller)
            row = {"s of CPU": time.process_time() - started, "vents": len(mould.vents)}
            row |= {"undercut, %": 100 * mould.undercut.share, "its reach, mm": mould.undercut.reach}
            row |= {f"{name}, mm³": value for name, value in judged(mould, ear.side, folder)._asdict().items()}
            if cast is prosthesis and not markers:
                gap, margin = fit_to_skin(cast, head)
                row |= {"back, mm": gap, "thinnest margin": margin.min(), "thickest margin": margin.max()}
            rows[kind].append(row)
    for kind, of_kind in rows.items():
        print(f"Moulds of {count} {kind}, all in three closed parts: the least, the median and the most")
        for name in of_kind[0]:
            values = [row[name] for row in of_kind if name in row]
            print(f"  {name:20}" + "".join(f"{value:9.3f}" for value in np.quantile(values, [0, 0.5, 1])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--ears", type=int, default=30)
    parser.add_argument("--solver", choices=["EXACT", "MANIFOLD"], help="EXACT is what Blender has before 4.5")
    arguments = parser.parse_args()
    modeller = blenders_modeller(arguments.solver)
    patients = measure_placing(arguments.data / "meshes" / "heads" / "tub_head.ply", modeller)
    with tempfile.TemporaryDirectory() as folder:
        measure_moulds(patients, arguments.ears, modeller, Path(folder))


if __name__ == "__main__":
    main()
