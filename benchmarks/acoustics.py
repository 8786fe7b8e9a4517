"""Puts HERA's heads through the real Mesh2HRTF: whether NumCalc converges, and the acoustic error of a photo's ear.

python -m benchmarks.acoustics DATA MESH2HRTF WORK [--ears N] [--sized] [--report]

MESH2HRTF is the `mesh2hrtf` folder of github.com/Any2HRTF/Mesh2HRTF, with NumCalc built. The projects go in WORK,
and a run that was stopped carries on from there. It takes about 40 minutes on one core.
`--report` only prints what is solved.
`--sized` also compares the photo's ear and the mean ear when both are given the scan's height.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import engine
from engine.geometry.arrays import Array
from engine.geometry.camera import Side
from engine.outputs.hrtf.settings import AVERAGE_WIDTH_MM
from scripts import extension

# One validation ear of each person. The first few are compared with their scans.
_EARS = (
    *("hutubs_06_left", "hutubs_45_left", "sonicom_039_left", "hutubs_09_left", "hutubs_47_left"),
    *("hutubs_49_right", "hutubs_71_right", "hutubs_82_right", "sonicom_081_right"),
)
_WIDTHS_MM = (125.0, 170.0, 135.0, 160.0)  # in turn, for the ears that are not compared
_CONVERGENCE_KHZ = (4, 10, 16)
_SPECTRUM_KHZ = tuple(range(4, 13))
# From 45 degrees below the front, over the top, to 45 below the back. Any lower, and the neck is in the way.
_POLAR_ANGLES = np.radians(np.arange(-45, 226, 5))
_DISTANCE_M = 1.5
_FIRST_NODE = 200_000  # A grid's numbers must lie above the head's.
_LARGEST_RESIDUAL = 1e-9  # NumCalc's own limit


@dataclass(frozen=True)
class Case:
    name: str
    source: str  # a render or a scan
    side: Side
    width: float = AVERAGE_WIDTH_MM
    height: float | None = None  # of the ear, if it is given
    is_mean: bool = False  # whether the ear's sliders and detail are set to 0
    is_whole_head: bool = False


@dataclass(frozen=True)
class Comparison:
    """One ear in five ways, all on the same head."""

    scan: Case
    photo: Case
    mean: Case
    sized_photo: Case  # at the scan's height
    sized_mean: Case


class Projects:
    def __init__(self, mesh2hrtf: Path, work: Path) -> None:
        self._mesh2hrtf = mesh2hrtf.resolve()
        self._work = work.resolve()

    def export(self, cases: list[Case]) -> None:
        missing = {str(self._work / case.name): vars(case) for case in cases if not self._run(case).is_dir()}
        if not missing:
            return
        archive = extension.build_zip(extension.this_machine(Path(sys.executable)), self._work)
        options = {
            "archive": str(archive),
            "mesh2hrtf": str(self._mesh2hrtf),
            "grid": str(self._grid()),
            "cases": missing,
        }
        script = Path(__file__).with_name("acoustics_in_blender.py")
        environment = os.environ | {"BLENDER_USER_RESOURCES": str(self._work / "blender")}
        subprocess.run([sys.executable, "-P", script, json.dumps(options)], env=environment, check=True)

    def solve(self, case: Case, kilohertz: int) -> None:
        """A project's frequencies are numbered by their kHz."""
        if self.convergence(case, kilohertz) is None:
            command = [self._mesh2hrtf / "NumCalc/bin/NumCalc", "-istart", str(kilohertz), "-iend", str(kilohertz)]
            subprocess.run(list(map(str, command)), cwd=self._run(case), stdout=subprocess.DEVNULL, check=True)

    def convergence(self, case: Case, kilohertz: int) -> tuple[int, float] | None:
        """The solver's iterations and relative residual, or None if it has not run to its end."""
        log = self._run(case) / f"NC{kilohertz}-{kilohertz}.out"
        text = log.read_text() if log.is_file() else ""
        found = re.search(r"number of iterations = (\d+), relative error = (\S+).*End time", text, re.DOTALL)
        return (int(found[1]), float(found[2])) if found else None

    def median_plane(self, case: Case) -> Array | None:
        """The (frequencies, directions) levels in dB, for a source of unit area, or None if any is not solved."""
        if not all(self.convergence(case, kilohertz) for kilohertz in _SPECTRUM_KHZ):
            return None
        folder = self._work / case.name
        (area,) = json.loads((folder / "parameters.json").read_text())["sourceArea"]
        files = [self._run(case) / f"be.out/be.{kilohertz}/pEvalGrid" for kilohertz in _SPECTRUM_KHZ]
        pressures = np.array([np.loadtxt(file, skiprows=3)[:, 1:] for file in files])  # real and imaginary
        return 20 * np.log10(np.linalg.norm(pressures, axis=2) / area)

    def triangle_count(self, case: Case) -> int:
        return int((self._work / case.name / "ObjectMeshes/Reference/Elements.txt").read_text().split(maxsplit=1)[0])

    def _grid(self) -> Path:
        """Write the median plane as an evaluation grid. Every node must be in an element."""
        folder = self._work / "MedianPlane"
        folder.mkdir(exist_ok=True)
        places = _DISTANCE_M * np.c_[np.cos(_POLAR_ANGLES), np.sin(_POLAR_ANGLES)]
        nodes = [f"{number} {x:.6f} 0 {z:.6f}" for number, (x, z) in enumerate(places, _FIRST_NODE)]
        elements = [f"{n} {n} {n + 1} {n + 2} 2 0 1" for n in range(_FIRST_NODE, _FIRST_NODE + len(nodes) - 2)]
        for name, lines in (("Nodes.txt", nodes), ("Elements.txt", elements)):
            (folder / name).write_text("\n".join([str(len(lines)), *lines, ""]))
        return folder

    def _run(self, case: Case) -> Path:
        return self._work / case.name / "NumCalc/source_1"


def photo_case(data: Path, ear: str) -> Case:
    side: Side = "left" if ear.endswith("left") else "right"
    return Case(f"{ear}_photo", str(data / f"scans/val/renders/{ear}_side.jpg"), side)


def comparison(data: Path, ear: str) -> Comparison:
    photo = photo_case(data, ear)
    scan = replace(photo, name=f"{ear}_scan", source=str(data / f"scans/val/{ear}.ply"))
    height = engine.fit_scan(scan.source)[0].height
    return Comparison(
        scan=scan,
        photo=photo,
        mean=replace(photo, name=f"mean_{photo.side}", is_mean=True),
        sized_photo=replace(photo, name=f"{ear}_sized_photo", height=height),
        sized_mean=replace(photo, name=f"{ear}_sized_mean", height=height, is_mean=True),
    )


def different_ears(data: Path, compared: int) -> list[Case]:
    """Nine people's ears from one render each, and the TU Berlin head with its own."""
    cases = [photo_case(data, ear) for ear in _EARS]
    others = [replace(case, width=_WIDTHS_MM[n % len(_WIDTHS_MM)]) for n, case in enumerate(cases[compared:])]
    own_scan = Case("tub_head", str(data / "meshes/heads/tub_head.ply"), "left", is_whole_head=True)
    return [*cases[:compared], own_scan, *(replace(case, name=f"{case.name}_{case.width:g}") for case in others)]


def report_convergence(projects: Projects, cases: list[Case]) -> None:
    for case in cases:
        words = []
        for kilohertz in _CONVERGENCE_KHZ:
            if solved := projects.convergence(case, kilohertz):
                iterations, residual = solved
                verdict = "converged" if residual < _LARGEST_RESIDUAL else "DID NOT CONVERGE"
                words.append(f"{kilohertz} kHz {verdict} in {iterations}")
        print(f"{case.name}, {projects.triangle_count(case):,} triangles: {', '.join(words)}")


def report_errors(projects: Projects, title: str, rows: list[tuple[Case, Case, Case]]) -> None:
    """Each row has a scan, its photo's ear and the mean ear."""
    errors = []
    for row in rows:
        scan, photo, mean = map(projects.median_plane, row)
        if scan is not None and photo is not None and mean is not None:
            errors.append([np.sqrt(np.square(levels - scan).mean()) for levels in (photo, mean)])
            print(f"  {row[0].name}: {errors[-1][0]:.2f} dB from the photo, {errors[-1][1]:.2f} dB for the mean ear")
    if errors:
        ours, means = np.mean(errors, axis=0)
        print(f"{title}, {len(errors)} ears: {ours:.2f} dB against {means:.2f} dB, which is {ours / means:.2f} of it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "mesh2hrtf", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--ears", type=int, default=3, choices=range(1, len(_EARS) + 1))
    parser.add_argument("--sized", action="store_true")
    parser.add_argument("--report", action="store_true")
    given = parser.parse_args()
    projects = Projects(given.mesh2hrtf, given.work)
    ten = different_ears(given.data.resolve(), given.ears)
    comparisons = [comparison(given.data.resolve(), ear) for ear in _EARS[: given.ears]]
    unsized = [(each.scan, each.photo, each.mean) for each in comparisons]
    sized = [(each.scan, each.sized_photo, each.sized_mean) for each in comparisons if given.sized]

    solves = [(case, kilohertz) for case in ten for kilohertz in _CONVERGENCE_KHZ]
    solves += [(case, kilohertz) for row in unsized + sized for case in row for kilohertz in _SPECTRUM_KHZ]
    if not given.report:
        projects.export([case for case, _ in solves])
        for solve in solves:
            projects.solve(*solve)

    report_convergence(projects, ten)
    results = {(case.name, kilohertz): projects.convergence(case, kilohertz) for case, kilohertz in solves}
    converged = [result[0] for result in results.values() if result and result[1] < _LARGEST_RESIDUAL]
    print(f"Of {len(results)} solves, {len(converged)} converged, in at most {max(converged, default=0)} iterations")
    report_errors(projects, "With no height given", unsized)
    report_errors(projects, "Both at the true height", sized)


if __name__ == "__main__":
    main()
