"""Measures how often `hera find-face` is right, and how fast it is, on meshes that it was not trained on.

python -m benchmarks.faces DATA [POSES]
"""

import resource
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from engine.geometry.arrays import Array
from engine.heads.face_finding.finder import FaceFinder
from engine.inputs.mesh_files import read_mesh
from engine.learning.modelling import face_damage, face_props, face_styles
from engine.learning.modelling.face_decoys import OBJECTS
from engine.learning.modelling.face_props import Mesh

from .timing import seconds

# Forward and up, as read off renders of each file.
HEADS = {
    "tub_head.ply": ((1, 0, 0), (0, 0, 1)),
    "nefertiti-lowres.obj": ((0, 0, 1), (0, 1, 0)),
    "demosthenes-low-res.obj": ((0, 0, 1), (0, 1, 0)),
}
_MOST_DEGREES = 15  # of error in either axis, for a face to count as found
_MOST_MISS_MM = 25  # of the nose
_TIMED_TRIANGLE_COUNTS = (100_000, 1_400_000)

Change = Callable[[np.random.Generator, Mesh], Mesh]  # of a head, in the frame of its face


def _restyled(style: Callable[[np.random.Generator, Array], Array]) -> Change:
    return lambda rng, mesh: (style(rng, mesh[0]), mesh[1])


def _wearing(prop: Callable[[np.random.Generator], Mesh]) -> Change:
    return lambda rng, mesh: face_props.joined([mesh, prop(rng)])


CHANGES: dict[str, list[Change]] = {
    "open at the neck, one ear": [face_damage.open_at_the_neck, face_damage.without_an_ear],
    "front only, noisy, holed": [face_damage.front_only, face_damage.noisy, face_damage.holed],
    "coarse": [face_damage.coarse],
    "bearded": [_restyled(face_styles.with_beard)],
    "with hair": [_restyled(face_styles.with_hair)],
    "hair cards, glasses": [_wearing(face_props.hair_cards), _wearing(face_props.glasses)],
    "caricatured": [_restyled(partial(face_styles.caricatured, strength=1))],
    "bearded, with hair, open, coarse": [
        _restyled(face_styles.with_beard),
        _restyled(face_styles.with_hair),
        face_damage.open_at_the_neck,
        face_damage.coarse,
    ],
}


def posed(rng: np.random.Generator, vertices: Array) -> tuple[Array, Array]:
    """Turn, scale and move (V, 3) vertices at random. Return them, and the 3 x 3 rotation."""
    rotation = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    scale = 10 ** rng.uniform(-3, 3)
    shift = np.ptp(vertices) * rng.normal(size=3)
    return scale * (vertices + shift) @ rotation.T, rotation


def axis_errors(finder: FaceFinder, rng: np.random.Generator, path: Path) -> Array:
    """The errors of forward and of up, in degrees, for one random pose. Both are 180 if no face is found."""
    vertices, triangles = read_mesh(path)
    vertices, rotation = posed(rng, vertices)
    faces = finder(vertices, triangles)
    if not faces:
        return np.full(2, 180.0)
    true_axes = np.array(HEADS[path.name]) @ rotation.T
    found = faces[0].to_json()
    cosines = (true_axes * [found["forward"], found["up"]]).sum(1)
    return np.degrees(np.arccos(cosines))


def print_accuracy(finder: FaceFinder, rng: np.random.Generator, meshes: Path, poses: int) -> None:
    for name in HEADS:
        errors = np.array([axis_errors(finder, rng, meshes / "heads" / name) for _ in range(poses)])
        right = np.count_nonzero(errors.max(1) <= _MOST_DEGREES)
        print(f"{name}: right in {right} of {poses}; median errors {np.median(errors, 0).round(1)} degrees", flush=True)


def is_found(finder: FaceFinder, rng: np.random.Generator, head: Mesh, changes: list[Change]) -> bool:
    """Change a head that is in its face's frame, and pose it. Say whether the best face found has that frame."""
    for change in changes:
        head = change(rng, head)
    vertices, rotation = posed(rng, np.vstack([head[0], np.zeros(3)]))  # The last marks the nose.
    faces = finder(vertices, head[1])
    if not faces:
        return False
    frame = faces[0].frame
    is_at_the_nose = np.linalg.norm(frame.local(vertices[-1])) < _MOST_MISS_MM
    return bool(is_at_the_nose and np.diag(frame.axes @ rotation).min() > np.cos(np.radians(_MOST_DEGREES)))


def in_its_own_frame(finder: FaceFinder, path: Path) -> Mesh:
    vertices, triangles = read_mesh(path)
    return finder(vertices, triangles)[0].frame.local(vertices), triangles


def print_robustness(finder: FaceFinder, meshes: Path, poses: int) -> None:
    heads = [in_its_own_frame(finder, meshes / "heads" / name) for name in HEADS]
    for name, changes in CHANGES.items():
        found = [
            is_found(finder, np.random.default_rng(seed), head, changes) for seed, head in enumerate(heads * poses)
        ]
        print(f"{name}: right in {sum(found)} of {len(found)}", flush=True)


def print_false_alarms(finder: FaceFinder, rng: np.random.Generator, meshes: Path, poses: int) -> None:
    for path in sorted([*meshes.glob("not_faces/*.obj"), *meshes.glob("ears/*.stl")]):
        if path.name in OBJECTS:  # The finder was trained on these.
            continue
        vertices, triangles = read_mesh(path)
        alarms = 0
        for _ in range(poses):
            moved = posed(rng, vertices)[0]
            if finder(moved, triangles):
                alarms += 1
        print(f"{path.name}: a face in {alarms} of {poses}", flush=True)


def print_speed(finder: FaceFinder, meshes: Path) -> None:
    vertices, triangles = read_mesh(meshes / "heads" / "tub_head.ply")
    for count in _TIMED_TRIANGLE_COUNTS:
        while len(triangles) < count:
            splits_needed = (count - len(triangles)) // 3 + 1  # Each split turns one triangle into four.
            to_split = np.arange(min(len(triangles), splits_needed))
            vertices, triangles = trimesh.remesh.subdivide(vertices, triangles, to_split)[:2]
        duration = seconds(partial(finder, vertices, triangles), repeats=3, warm_ups=0)
        print(f"{len(triangles):,} triangles: {duration:.2f} s")


def main(data: Path, poses: int = 20) -> None:
    finder = FaceFinder.load()
    rng = np.random.default_rng(1)
    meshes = data / "meshes"
    print_accuracy(finder, rng, meshes, poses)
    print_robustness(finder, meshes, poses // 4)
    print_false_alarms(finder, rng, meshes, poses // 2)
    print_speed(finder, meshes)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
