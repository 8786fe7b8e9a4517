"""Copy just what `hera train --preset shipped --init shipped` reads, recompressed to travel to a GPU machine.

python -m scripts.pack_training_data DATA FOLDER [WHEEL...]

The wheels are of any libraries that the machine lacks. `train_packed` reads the folder there.
"""

import shutil
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from engine.learning.modelling.photo_fits import FILE_NAME, load_fits
from engine.learning.modelling.real_ears import SCANNED_FILE
from engine.learning.training.shipped.real_photos import WHOLE_SIZE, photos_in
from engine.weight_files import SHIPPED_WEIGHTS

from .train_packed import LIBRARIES_FILE

_AVIF_QUALITY = 45
_AVIF_SPEED = 7
_MODE_STEPS_PER_MM = 256  # Rounded values compress better.


def main(data: Path, folder: Path, *wheels: Path) -> None:
    _pack_photos(data, folder)
    _pack_head(data, folder)
    # The scans travel registered, which is a fortieth of their size.
    shutil.copy(SHIPPED_WEIGHTS / SCANNED_FILE, folder)
    if wheels:
        _pack_libraries(wheels, folder)
    size = sum(path.stat().st_size for path in folder.rglob("*.*"))
    print(f"{size / 2**20:.1f} MiB")


def _pack_photos(data: Path, folder: Path) -> None:
    labelled = {data / fit.photo for fit in load_fits(SHIPPED_WEIGHTS / FILE_NAME)}
    half_of_the_faces = photos_in(data, "fairface/other")[::2]
    for path in [*labelled, *photos_in(data, "backgrounds"), *half_of_the_faces]:
        copy = folder / path.relative_to(data)
        copy.parent.mkdir(parents=True, exist_ok=True)
        photo = Image.open(path)
        photo.thumbnail((WHOLE_SIZE, WHOLE_SIZE))
        photo.save(copy.with_suffix(".avif"), quality=_AVIF_QUALITY, speed=_AVIF_SPEED)


def _pack_head(data: Path, folder: Path) -> None:
    with np.load(data / "ict" / "head.npz") as file:
        head = dict(file)
    rounded = np.round(head["identity_modes"] * _MODE_STEPS_PER_MM) / _MODE_STEPS_PER_MM
    head["identity_modes"] = rounded.astype(np.float16)
    (folder / "ict").mkdir(exist_ok=True)
    np.savez_compressed(folder / "ict" / "head.npz", **head)


def _pack_libraries(wheels: tuple[Path, ...], folder: Path) -> None:
    """xz nearly halves Embree's wheel."""
    with tempfile.TemporaryDirectory() as unzipped, tarfile.open(folder / LIBRARIES_FILE, "w:xz") as archive:
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as contents:
                contents.extractall(unzipped)
        archive.add(unzipped, ".")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
