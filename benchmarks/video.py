"""Times a 1080p video through the command line, with its default files, and watches the memory.

python -m benchmarks.video [SECONDS...]

The clip is the tests' orbit, enlarged and played to and fro at 30 frames a second, under a sensor's noise. It is coded
in the two ways that phones use most, at their bit rates. The clips are kept in build/clips.
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageChops

from .memory import run_watching_memory
from .studio import Coding, write_clip

_ORBIT = Path(__file__).resolve().parents[1] / "tests" / "data" / "orbit.mp4"
_FOLDER = Path(__file__).resolve().parents[1] / "build" / "clips"
_CODINGS = {
    "H.264": Coding("libx264", "yuv420p", {"b": "17M"}),
    "HEVC HLG": Coding(
        "libx265",
        "yuv420p10le",
        {"b": "12M", "preset": "ultrafast", "x265-params": "transfer=arib-std-b67:colorprim=bt2020:log-level=error"},
    ),
}
_SIZE = (1920, 1080)
_RATE = 30
_SWEEP_SECONDS = 10
_NOISE_LEVELS = 8
_NOISE_PICTURES = 7


def pictures(seconds: int) -> Iterator[Image.Image]:
    with av.open(_ORBIT) as container:
        orbit = [frame.to_image() for frame in container.decode(video=0)]
    width, height = _SIZE
    frames = [Image.new("RGB", _SIZE, "grey") for _ in orbit]
    for frame, small in zip(frames, orbit, strict=True):
        frame.paste(small.resize((height, height)), ((width - height) // 2, 0))
    frames += reversed(frames)
    rng = np.random.default_rng(0)
    noises = [
        Image.fromarray(rng.integers(0, _NOISE_LEVELS, (height, width, 3), np.uint8)) for _ in range(_NOISE_PICTURES)
    ]
    for number in range(seconds * _RATE):
        shown = number * len(orbit) // (_SWEEP_SECONDS * _RATE) % len(frames)
        yield ImageChops.add(frames[shown], noises[number % len(noises)])


def main(*lengths: str) -> None:
    _FOLDER.mkdir(parents=True, exist_ok=True)
    for seconds, name in product(map(int, lengths or [_SWEEP_SECONDS]), _CODINGS):
        clip = _FOLDER / f"{name} {seconds}.mp4"
        if not clip.exists():
            write_clip(pictures(seconds), clip, _RATE, _CODINGS[name])
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            code, peak = run_watching_memory([sys.executable, "-m", "engine", "reconstruct", str(clip), "-o", folder])
            taken = time.perf_counter() - started
            megabits = 8e-6 * clip.stat().st_size / seconds
        print(f"{seconds} s of {name} at {megabits:.1f} Mbit/s: {taken:.1f} s, {peak / 1e6:.0f} MB, exit code {code}")


if __name__ == "__main__":
    main(*sys.argv[1:])
