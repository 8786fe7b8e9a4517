"""How near the baked base colour comes to the true one, on Cycles renders of validation scans with a known skin.

python -m benchmarks.skin DATA

The error is the root mean square in sRGB levels over the pinna, as the camera saw it. A photo does not say how bright
its light was, so the error is also given after the best gain. The renders are kept in build/skin.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

import engine
from engine.ear.ear import Ear
from engine.geometry.arrays import Array
from engine.geometry.camera import to_view
from engine.geometry.images import sampled
from engine.geometry.raster import rasterise
from engine.outputs.texture import bake

from .painted_head import LAMPS, TONES, render_lit_and_true
from .scans import ValidationEar

_AZIMUTH = 15
_EVERY_NTH_EAR = 3
_FOLDER = Path(__file__).resolve().parents[1] / "build" / "skin"


def errors(texture: Image.Image, ear: Ear, true: Image.Image) -> tuple[float, float]:
    """The error as it stands, and after the best gain."""
    baked, wanted = _seen_colours(texture, ear, true)
    gain = wanted.mean() / baked.mean()
    return float(np.sqrt(np.square(baked - wanted).mean())), float(np.sqrt(np.square(gain * baked - wanted).mean()))


def _seen_colours(texture: Image.Image, ear: Ear, true: Image.Image) -> tuple[Array, Array]:
    """The (N, 3) baked and true colours of the pixels that show the pinna."""
    fragments = rasterise(to_view(ear.surface, ear.pose, ear.side), ear.mesh.triangles, true.height, true.width)
    on_pinna = np.isin(fragments.corners, ear.mesh.pinna).all(1)
    uvs = fragments.interpolate(ear.mesh.uvs)[on_pinna]
    baked = sampled(np.asarray(texture), (uvs * [1, -1] + [0, 1]) * texture.width)
    return baked, np.asarray(true.convert("RGB"), float).reshape(-1, 3)[fragments.pixels[on_pinna]]


def main(data: str) -> None:
    paths = sorted(Path(data, "scans", "val").glob("*.ply"))[::-_EVERY_NTH_EAR]
    _FOLDER.mkdir(parents=True, exist_ok=True)
    scores = defaultdict(list)
    for number, path in enumerate(paths):
        stem = _FOLDER / path.stem
        if not Path(f"{stem}_true.png").exists():
            render_lit_and_true(*ValidationEar.load(path).facing_camera(_AZIMUTH), TONES[number % len(TONES)], stem)
        for lamp in LAMPS:
            photo = Image.open(f"{stem}_{lamp}.png").convert("RGB")
            ear = engine.reconstruct(photo)[0]
            scores[lamp].append(errors(bake([(photo, ear)]).colour, ear, Image.open(f"{stem}_true.png")))
    for lamp, each in scores.items():
        plain, after_gain = np.mean(each, 0)
        print(f"Lamp {lamp}: {plain:.1f} levels, {after_gain:.1f} after the best gain")


if __name__ == "__main__":
    main(*sys.argv[1:])
