"""Attaching ears to heads that the checks make themselves."""

import bmesh
import bpy
import numpy as np
from helpers import active, hera, reconstruct, refusal, surface

EAR_VERTICES = 6889
ON_A_BALL = (-0.072, 0, 0)
FOLDED_BACK = 2.6  # radians between the normals of two faces that share an edge


def head_from(vertices, faces, name="Head"):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(vertices, float).tolist(), [], np.asarray(faces).tolist())
    mesh.shade_smooth()
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def faults(obj):
    """Count the open edges, the edges that are not between two faces wound alike, and the creases that fold back."""
    mesh = bmesh.new()
    mesh.from_object(obj, bpy.context.evaluated_depsgraph_get())
    mesh.normal_update()
    inner = [edge for edge in mesh.edges if not edge.is_boundary]
    open_edges = len(mesh.edges) - len(inner)
    badly_wound = [edge for edge in inner if not edge.is_contiguous]
    folded = [edge for edge in inner if edge.calc_face_angle(0) > FOLDED_BACK]
    return np.array([open_edges, len(badly_wound), len(folded)])


def attached(head, **options):
    """Attach the sample's ear. The head must not change, and its copy must have no new faults."""
    before = surface(head)
    counts = faults(head)
    reconstruct().location = ON_A_BALL
    assert hera.attach(head=head.name, **options) == {"FINISHED"}
    result = active()
    assert result != head
    assert (surface(head) == before).all()
    assert (faults(result) <= counts).all(), (faults(result), counts)
    return result


def check_a_creature_takes_an_ear_placed_by_hand():
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.075, segments=16, ring_count=12)
    ball = active()
    ear = reconstruct()
    counts = len(bpy.data.objects)
    assert "No human face" in refusal(hera.attach, head=ball.name)
    ear.location.x = -0.5
    assert "too little" in refusal(hera.attach, head=ball.name, place=False)
    assert len(bpy.data.objects) == counts
    assert len(surface(attached(ball, place=False, mirror=True))) > 2 * EAR_VERTICES


def check_an_unwelded_head_and_half_a_head():
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.075, segments=48, ring_count=32)
    ball = active()
    mesh = bmesh.new()
    mesh.from_mesh(ball.data)
    bmesh.ops.delete(mesh, geom=[vertex for vertex in mesh.verts if vertex.co.x > 1e-6])
    bmesh.ops.split_edges(mesh, edges=list(mesh.edges))
    mesh.to_mesh(ball.data)
    ball.modifiers.new("Mirror", "MIRROR")
    ball.modifiers.new("Weld", "WELD").merge_threshold = 1e-6
    assert faults(ball)[0] == 0
    assert 2 * EAR_VERTICES < len(surface(attached(ball, place=False, mirror=True))) < 3 * EAR_VERTICES


def check_bad_heads_are_named():
    reconstruct()
    for cause, vertices, faces in (
        ("empty", [], []),
        ("flat", np.eye(3), [[0, 1, 2]]),
        ("finite", np.eye(3) * np.nan, [[0, 1, 2]]),
    ):
        assert cause in refusal(hera.attach, head=head_from(vertices, faces).name)
    assert "no object" in refusal(hera.attach, head="Nobody")
