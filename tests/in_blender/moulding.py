"""The mould in parts of a plain ear."""

import bpy
import numpy as np
from helpers import SCRATCH, active, exported, hera, last_message, refusal, sample_ear, stl_corners

PARTS = ("tissue", "wedge", "cap")


def closed_volume(corners):
    """The volume within (3 T, 3) corners. Once they are merged by position, each edge must have just two faces."""
    _, numbers = np.unique(corners, axis=0, return_inverse=True)
    triangles = numbers.reshape(-1, 3)
    edges = list(zip(triangles.ravel().tolist(), np.roll(triangles, -1, 1).ravel().tolist(), strict=True))
    assert len(set(edges)) == len(edges)
    assert set(edges) == {edge[::-1] for edge in edges}
    return np.linalg.det(corners.reshape(-1, 3, 3).astype(float)).sum() / 6


def exported_parts():
    assert hera.export(filepath=str(SCRATCH / "parts" / "ear.stl"), format="MOULD_PARTS") == {"FINISHED"}
    assert sorted(path.name for path in (SCRATCH / "parts").iterdir()) == sorted(f"ear_{name}.stl" for name in PARTS)
    return [stl_corners(SCRATCH / "parts" / f"ear_{name}.stl") for name in PARTS]


def channels_volume(parts, cast_volume):
    """What the parts leave of their block, beside the cast."""
    block = np.prod(np.ptp(np.vstack(parts).astype(float), axis=0))
    return block - sum(map(closed_volume, parts)) - cast_volume


def data_counts():
    return [len(each) for each in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes)]


def check_a_plain_ear_has_a_mould_in_three_closed_parts():
    ear = sample_ear()
    before = data_counts()
    parts = exported_parts()
    assert "undercuts on" in last_message()
    assert data_counts() == before
    assert 100 < channels_volume(parts, closed_volume(exported("SOLID"))) < 500
    tissue, _, cap = parts
    assert cap[:, 2].min() == 0
    assert tissue[:, 2].max() > cap[:, 2].max()

    ear.scale = (20, 20, 20)
    assert "true size" in refusal(hera.export, filepath=str(SCRATCH / "huge.stl"), format="MOULD_PARTS")
    assert not list(SCRATCH.glob("huge*"))


def check_the_opened_mould_shows_its_undercuts():
    ear = sample_ear()
    before = data_counts()
    assert hera.show_mould() == {"FINISHED"}
    assert active() == ear
    faces = bpy.data.objects["Mould Cast"].data.polygons
    share = sum(face.area * face.material_index for face in faces) / sum(face.area for face in faces)
    assert 0.01 < share < 0.15
    assert f"{share:.1%}" in last_message()
    assert {f"Mould {name.title()}" for name in PARTS} < set(bpy.data.objects.keys())
    hera.hide_mould()
    assert data_counts() == before
