"""Times `hera fit-scan`, start-up included, on one scanned ear and on a head of a million triangles.

python -m benchmarks.fit_scan DATA
"""

import sys
import tempfile
import time
from pathlib import Path

import trimesh

from .memory import run_watching_memory

_HEAD_TRIANGLES = 1_000_000


def main(data: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        head = trimesh.load_mesh(Path(data, "meshes", "heads", "tub_head.ply"))
        while len(head.faces) < _HEAD_TRIANGLES:
            head = head.subdivide()
        head.export(Path(folder, "head.ply"))
        scans = {
            "One ear": min(Path(data, "scans", "val").glob("*.ply")),
            f"A head of {len(head.faces):,} triangles": Path(folder, "head.ply"),
        }
        for number, (name, scan) in enumerate(scans.items()):
            started = time.perf_counter()
            command = [sys.executable, "-m", "engine", "fit-scan", str(scan), "-o", f"{folder}/{number}"]
            code, peak = run_watching_memory(command)
            print(f"{name}: {time.perf_counter() - started:.1f} s, {peak / 1e6:.0f} MB, exit code {code}")


if __name__ == "__main__":
    main(*sys.argv[1:])
