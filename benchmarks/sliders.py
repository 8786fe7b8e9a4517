"""Measures the named sliders and the pins on real ears: London's validation profiles and the validation scans.

python -m benchmarks.sliders DATA
"""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine import fit_scan, reconstruct
from engine.ear.ear import Ear
from engine.ear.landmarks import CHAINS, COUNT
from engine.ear.named_sliders import NAMED_SLIDERS, NamedSlider, random_values
from engine.fitting.pins import PinnedView, correction
from engine.geometry.arrays import Array
from engine.geometry.camera import project
from engine.geometry.intersections import crossing_triangles

_MIXES_OF_AN_EAR = 4
_DRAGS_OF_AN_EAR = 4
_DRAGS_MM = (2, 5, 8, 12)
_FAR_MM = 15
_STIFFNESS = 0.5
_SUPERIOR_CRUS = 53  # a landmark


def real_ears(data: Path) -> list[Ear]:
    photos = sorted((data / "london" / "val").glob("*neutral_left_profile.jpg"))
    scans = sorted((data / "scans" / "val").glob("*.ply"))
    found = [reconstruct(photo) for photo in photos] + [list[Ear](fit_scan(scan)) for scan in scans]
    return [ears[0] for ears in found if ears]


def crossed(surfaces: Iterable[Array], triangles: Array) -> str:
    results = [len(crossing_triangles(surface, triangles)) > 0 for surface in surfaces]
    return f"{sum(results)} of {len(results)} cross themselves"


def report_slider(ears: list[Ear], slider: NamedSlider) -> None:
    mesh = ears[0].mesh
    low, high = (
        np.array([replace(ear, named_values={slider.title: value}).surface for ear in ears])
        for value in (slider.low, slider.high)
    )
    moves = np.linalg.norm(high - low, axis=2)
    leak = np.delete(moves, np.concatenate([mesh.parts[name] for name in slider.parts]), axis=1).max()
    ends = [*low, *high] if slider.low else high
    print(
        f"{slider.title:18} moves {moves.max(1).mean():4.1f} mm, the rest {leak:.2f}; {crossed(ends, mesh.triangles)}"
    )


def report_mixes(ears: list[Ear], rng: np.random.Generator) -> None:
    kinds = {
        "Randomise": lambda: random_values(int(rng.integers(2**31))),
        "Evenly over every range": lambda: {each.title: rng.uniform(each.low, each.high) for each in NAMED_SLIDERS},
        "Every slider at an end": lambda: {each.title: rng.choice([each.low, each.high]) for each in NAMED_SLIDERS},
    }
    for kind, draw in kinds.items():
        surfaces = (replace(ear, named_values=draw()).surface for ear in ears * _MIXES_OF_AN_EAR)
        print(f"{kind}: {crossed(surfaces, ears[0].mesh.triangles)}")


def dragged(ear: Ear, landmark: int, millimetres: float, rng: np.random.Generator) -> tuple[Array, float]:
    """Drag a landmark in a random direction. Return the (V, 3) moves, and the mm by which the pin is missed."""
    vertex = ear.landmark_vertices[landmark]
    angle = rng.uniform(0, 2 * np.pi)
    pixel = ear.pixels[vertex] + millimetres * ear.pose.scale * np.array([np.cos(angle), np.sin(angle)])
    moves = correction(ear, [PinnedView(ear.pose, ear.landmark_vertices.tolist(), {landmark: pixel})], _STIFFNESS)
    reached = project(ear.surface[vertex] + moves[vertex], ear.pose, ear.side)
    return moves, float(np.linalg.norm(reached - pixel) / ear.pose.scale)


def report_pins(ears: list[Ear], rng: np.random.Generator) -> None:
    for millimetres in _DRAGS_MM:
        misses, leaks, surfaces = [], [], []
        for ear in ears * _DRAGS_OF_AN_EAR:
            landmark = int(rng.integers(COUNT))
            moves, miss = dragged(ear, landmark, millimetres, rng)
            is_far = np.linalg.norm(ear.surface - ear.surface[ear.landmark_vertices[landmark]], axis=1) > _FAR_MM
            misses.append(miss)
            leaks.append(np.linalg.norm(moves[is_far], axis=1).max())
            surfaces.append(ear.surface + moves)
        print(
            f"Drags of {millimetres} mm: missed by {max(misses):.2f} mm at most; beyond {_FAR_MM} mm,",
            f"{np.count_nonzero(leaks)} move anything, by up to {max(leaks):.2f} mm;",
            crossed(surfaces, ears[0].mesh.triangles),
        )
    on_outline = [dragged(ear, _SUPERIOR_CRUS, 2, rng)[0][ear.landmark_vertices[CHAINS["outer rim"]]] for ear in ears]
    print(f"Landmark 53 by 2 mm moves the outer rim by {np.linalg.norm(on_outline, axis=2).max():.2f} mm at most")


def main(data: Path) -> None:
    ears = real_ears(data)
    rng = np.random.default_rng(0)
    for slider in NAMED_SLIDERS:
        report_slider(ears, slider)
    report_mixes(ears, rng)
    report_pins(ears, rng)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
