"""How much nearer to a scanned ear its reconstruction is than the mean ear, from renders made in Cycles.

python -m benchmarks.scans DATA [WEIGHTS]

The renders are kept in build/scans. Distances run both ways between the pinna and the scan, after iterated closest
points with a free scale.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

import engine
from engine.geometry.arrays import Array
from engine.geometry.camera import Pose, to_view
from engine.geometry.mesh import face_normals
from engine.heads.surface import read_mesh, scatter
from engine.importing.alignment import similarity

# Each scan's file, the matrix that makes it a right ear in the model frame, and that ear's middle.
SCANS: dict[str, tuple[str, list[list[float]], list[float]]] = {
    "TUB right": ("heads/tub_head.ply", [[1, 0, 0], [0, 0, 1], [0, -1, 0]], [-3, 4, 80]),
    "TUB left": ("heads/tub_head.ply", [[1, 0, 0], [0, 0, 1], [0, 1, 0]], [-3, 4, 80]),
    "OpenBinaural": ("ears/openbinaural_ear_left.stl", [[-0.94, 0, 0.342], [0, 1, 0], [0.342, 0, 0.94]], [5, 0, 15]),
}
_AZIMUTHS, _SIZE, _PIXELS_PER_MM = (0, 20, 40), 480, 3.2
_FOLDER = Path(__file__).resolve().parents[1] / "build" / "scans"


def render(view: Array, triangles: Array, path: Path) -> None:
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    scene, mesh, skin = bpy.context.scene, bpy.data.meshes.new("Scan"), bpy.data.materials.new("Skin")
    mesh.from_pydata(((view - [_SIZE / 2, _SIZE / 2, 0]) * [1, -1, 1] / _SIZE).tolist(), [], triangles.tolist())
    mesh.shade_smooth()
    mesh.materials.append(skin)
    skin.use_nodes = True
    skin.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (0.6, 0.33, 0.24, 1)  # type: ignore[attr-defined]
    camera, sun = bpy.data.cameras.new("Camera"), bpy.data.lights.new("Sun", "SUN")
    camera.type, camera.ortho_scale, sun.energy, sun.angle = "ORTHO", 1, 2.2, 0.5  # type: ignore[attr-defined]
    objects = [bpy.data.objects.new(each.name, each) for each in (mesh, camera, sun)]
    for obj in objects:
        scene.collection.objects.link(obj)
    scene.camera, objects[1].location.z, objects[2].rotation_euler = objects[1], 5, (-0.5, 0.3, 0)
    scene.world = bpy.data.worlds.new("Room")
    scene.world.color = (0.4, 0.4, 0.42)
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"  # type: ignore[assignment]
    scene.cycles.samples, scene.cycles.use_denoising, scene.render.filepath = 24, False, str(path)
    scene.render.resolution_x = scene.render.resolution_y = _SIZE
    bpy.ops.render.render(write_still=True)


def distance(ear: Array, scan: Array) -> float:
    tree, few = cKDTree(scan), scan[: len(scan) // 8]
    for _ in range(30):
        on_scan, on_ear = tree.query(ear[::8])[1], cKDTree(ear).query(few)[1]
        ear = similarity(np.vstack([ear[::8], ear[on_ear]]), np.vstack([scan[on_scan], few]))(ear)
    return float(tree.query(ear)[0].mean() + cKDTree(ear).query(scan)[0].mean()) / 2 / _PIXELS_PER_MM


def main(data: Path, weights: Path | None = None) -> None:
    distances = []
    for name, (file, axes, middle) in SCANS.items():
        vertices, triangles = read_mesh(data / "meshes" / file)
        vertices = vertices @ np.transpose(axes) - middle
        triangles = triangles if np.linalg.det(axes) > 0 else np.fliplr(triangles)
        near = triangles[np.linalg.norm(vertices[triangles[:, 0]], axis=1) < 50]
        areas = np.linalg.norm(face_normals(vertices, near), axis=1)
        points = scatter(np.random.default_rng(0), vertices, near, areas, 40000)[0]
        for azimuth in _AZIMUTHS:
            pose, path = Pose(azimuth, 0, 0, _SIZE / 2, _SIZE / 2, _PIXELS_PER_MM), _FOLDER / f"{name} {azimuth}.png"
            if not path.exists():
                render(to_view(vertices, pose), triangles, path)
            if not (ears := engine.reconstruct(path, weights=weights)):
                print(f"{name} from {azimuth} degrees: not found")
                continue
            ear, scan = ears[0], to_view(points, pose)
            own, mean = (to_view(each[ear.model.pinna], ear.pose, ear.side) for each in (ear.surface, ear.model.mean))
            mean, tree = similarity(mean, own)(mean), cKDTree(scan)
            depth = min(range(-90, 90, 6), key=lambda step: tree.query(own[::60] + np.array([0, 0, step]))[0].mean())
            own, mean = own + np.array([0, 0, depth]), mean + np.array([0, 0, depth])
            # The scan's ear is whatever lies near either of the two.
            scan = scan[cKDTree(np.vstack([own, mean])).query(scan)[0] < 3 * _PIXELS_PER_MM]
            distances.append([distance(each, scan) for each in (own, mean)])
            print(f"{name} from {azimuth} degrees: {distances[-1][0]:.2f} mm; the mean ear {distances[-1][1]:.2f} mm")
    own_distance, mean_distance = np.mean(distances, 0)
    print(f"All: {own_distance:.2f} mm against {mean_distance:.2f} mm, a ratio of {own_distance / mean_distance:.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
