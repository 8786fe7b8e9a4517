"""The recipe of the shipped weights.

The first round learns from renders alone. After each round the networks label the real photos, the colour model is
built from those fits, and the next round learns from renders and photos together. Each step leaves a file in the run's
folder and is skipped if that file is there.
"""

import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import torch

from ..files import replacing
from ..model import ear_model
from ..model.ear_model import EarModel
from ..modelling import photo_fits
from ..modelling.colour_model import with_colour_model
from ..modelling.ict import IctHead
from ..modelling.shape_model import build_shape_model
from ..pipeline.reconstructor import Reconstructor
from ..pipeline.settings import DETECTOR_FILE, ENCODER_FILE
from ..synthetic.dataset import rendered_pictures
from . import onnx_files, real_photos
from .detector import Detector
from .detector_batches import DetectorBatches
from .encoder import Encoder
from .encoder_batches import EncoderBatches
from .loop import BatchMaker, optimise
from .sources import Sources

NetworkName = Literal["detector", "encoder"]
_FILES: dict[NetworkName, str] = {"detector": DETECTOR_FILE, "encoder": ENCODER_FILE}


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float


@dataclass(frozen=True)
class Recipe:
    rendered_ears: int
    rendered_heads: int
    rounds: tuple[dict[NetworkName, Schedule], ...]

    def with_steps(self, steps: int) -> "Recipe":
        rounds = tuple(
            {name: replace(each, steps=steps) for name, each in schedules.items()} for schedules in self.rounds
        )
        return replace(self, rounds=rounds)


SHIPPED = Recipe(
    rendered_ears=12000,
    rendered_heads=3000,
    rounds=(
        {"detector": Schedule(2200, 32, 1e-3), "encoder": Schedule(700, 24, 7e-4)},
        {"detector": Schedule(3000, 32, 1e-3), "encoder": Schedule(900, 24, 6e-4)},
        {"detector": Schedule(4500, 32, 8e-4), "encoder": Schedule(1400, 24, 5e-4)},
    ),
)


class Run:
    def __init__(self, recipe: Recipe, data: Path, folder: Path) -> None:
        self.recipe, self.data, self.folder = recipe, data, folder

    def complete(self) -> None:
        """Do what remains, and leave the last round's weights in the run's own folder."""
        for number in range(len(self.recipe.rounds)):
            self.prepare(number)
            for name in _FILES:
                self.train(number, name)
        for file in (*_FILES.values(), ear_model.FILE_NAME, photo_fits.FILE_NAME):
            shutil.copyfile(self.round_folder(len(self.recipe.rounds) - 1) / file, self.folder / file)

    def round_folder(self, number: int) -> Path:
        return self.folder / f"round_{number + 1}"

    def prepare(self, number: int) -> None:
        """Give a round its ear model and, after the first, its labels."""
        folder = self.round_folder(number)
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / ear_model.FILE_NAME).exists():
            return
        if number == 0:
            model, _ = build_shape_model(IctHead.load(self.data))
        else:
            teacher, fits_file = Reconstructor(self.round_folder(number - 1)), folder / photo_fits.FILE_NAME
            if not fits_file.exists():
                photo_fits.save_fits(fits_file, real_photos.label_photos(teacher, self.data))
            model, _ = with_colour_model(teacher.model, photo_fits.load_fits(fits_file), self.data)
        with replacing(folder / ear_model.FILE_NAME) as partial:
            model.save(partial)

    def train(self, number: int, name: NetworkName) -> None:
        folder, schedule = self.round_folder(number), self.recipe.rounds[number][name]
        if (folder / _FILES[name]).exists():
            return
        model, sources = EarModel.load(folder / ear_model.FILE_NAME), self._sources
        if number > 0:
            sources.real = real_photos.labelled_pictures(
                model, photo_fits.load_fits(folder / photo_fits.FILE_NAME), self.data
            )
        torch.manual_seed(number)
        network = Detector() if name == "detector" else Encoder(len(model.encoded_points))
        if number == 0:
            network.backbone.load_imagenet()
        else:
            onnx_files.load_weights(network, self.round_folder(number - 1) / _FILES[name])
        batches: BatchMaker = (
            DetectorBatches(sources, schedule.batch)
            if name == "detector"
            else EncoderBatches(sources, model, schedule.batch)
        )
        optimise(network, batches, folder / f"{name}.pt", schedule.steps, schedule.rate, seed=number)
        onnx_files.export(network, folder / _FILES[name])

    @cached_property
    def _sources(self) -> Sources:
        model_file, folder = self.round_folder(0) / ear_model.FILE_NAME, self.folder / "pictures"
        return Sources(
            rendered_pictures(model_file, self.data, folder, "ear", self.recipe.rendered_ears),
            rendered_pictures(model_file, self.data, folder, "head", self.recipe.rendered_heads),
            real_photos.backgrounds(self.data),
            real_photos.face_middles(self.data),
        )
