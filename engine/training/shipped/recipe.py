"""The recipe of the shipped weights.

The first round learns from renders alone. After each round the networks label the real photos, the colour model is
built from those fits, and the next round learns from renders and photos together. Each step leaves a file in the run's
folder and is skipped if that file is there.
"""

import math
import shutil
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import torch

from ...files import replacing
from ...model import ear_model
from ...model.ear_model import EarModel
from ...modelling import photo_fits
from ...modelling.colour_model import with_colour_model
from ...modelling.ict import IctHead
from ...modelling.shape_model import build_shape_model
from ...pipeline.crop import CROP_SIZE
from ...pipeline.reconstructor import Reconstructor
from ...pipeline.settings import DETECTOR_FILE, ENCODER_FILE, SHIPPED_WEIGHTS
from ...synthetic.dataset import rendered_pictures
from .. import onnx_files
from ..loop import BatchMaker, Plan, optimise
from ..settings import RunSettings
from ..world import World
from . import real_photos
from .detector import Detector
from .detector_batches import DetectorBatches
from .encoder import Encoder, Encoding
from .encoder_batches import EncoderBatches
from .lookalikes import Lookalike, load_lookalikes, mine_lookalikes
from .sources import Sources


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float


RENDERED_EARS, RENDERED_HEADS = 12000, 3000
ROUNDS = (
    {DETECTOR_FILE: Schedule(2200, 32, 1e-3), ENCODER_FILE: Schedule(700, 24, 7e-4)},
    {DETECTOR_FILE: Schedule(3000, 32, 1e-3), ENCODER_FILE: Schedule(900, 24, 6e-4)},
    {DETECTOR_FILE: Schedule(4500, 32, 8e-4), ENCODER_FILE: Schedule(1400, 24, 5e-4)},
)
_WARM_UP_STEPS = 60
_PICTURES_PER_STEP = 20
_FACES_SEARCHED = 250


class ShippedRun:
    """From the shipped weights, only the last round is run, on the labels and the ear model that ship with them."""

    def __init__(self, settings: RunSettings, folder: Path, world: World) -> None:
        self._settings, self._data, self._folder, self._world = settings, Path(settings.data), folder, world
        self._rounds = range(len(ROUNDS) - 1 if settings.init == "shipped" else 0, len(ROUNDS))

    def complete(self) -> None:
        """Do what remains, and leave the last round's weights in the run's own folder."""
        real_photos.check_layout(self._data)
        for number in self._rounds:
            with self._world.leader_first():
                self.prepare(number)
            for file in ROUNDS[number]:
                self.train(number, file)
        if self._world.is_leader:
            for file in (*ROUNDS[-1], ear_model.FILE_NAME, photo_fits.FILE_NAME):
                _copy(self._round_folder(self._rounds[-1]) / file, self._folder / file)

    def _round_folder(self, number: int) -> Path:
        return self._folder / f"round_{number + 1}" if number in self._rounds else SHIPPED_WEIGHTS

    def prepare(self, number: int) -> None:
        """Give a round its ear model and, after the first, its labels."""
        folder, previous = self._round_folder(number), self._round_folder(number - 1)
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / ear_model.FILE_NAME).exists():
            return
        if number == 0:
            model, _ = build_shape_model(IctHead.load(self._data))
        elif number == self._rounds[0]:
            _copy(previous / photo_fits.FILE_NAME, folder / photo_fits.FILE_NAME)
            model = EarModel.load(previous / ear_model.FILE_NAME)
        else:
            teacher, fits_file = Reconstructor(previous), folder / photo_fits.FILE_NAME
            if not fits_file.exists():
                photo_fits.save_fits(fits_file, real_photos.label_photos(teacher, self._data))
            model, _ = with_colour_model(teacher.model, photo_fits.load_fits(fits_file), self._data)
        with replacing(folder / ear_model.FILE_NAME) as partial_file:
            model.save(partial_file)

    def train(self, number: int, file: str) -> None:
        folder, schedule = self._round_folder(number), ROUNDS[number][file]
        if (folder / file).exists():
            return
        model, seed = EarModel.load(folder / ear_model.FILE_NAME), len(ROUNDS) * self._settings.seed + number
        torch.manual_seed(seed)
        network = Detector() if file == DETECTOR_FILE else Encoder(len(model.encoded_points))
        with self._world.leader_first():
            sources = self._sources
            if number == 0:
                network.backbone.load_imagenet()
            else:
                onnx_files.load_weights(network, self._round_folder(number - 1) / file)
                sources.real = real_photos.labelled_pictures(
                    model, photo_fits.load_fits(folder / photo_fits.FILE_NAME), self._data
                )
                sources.lookalikes = self._lookalikes(number)
        batches: BatchMaker = DetectorBatches(sources) if file == DETECTOR_FILE else EncoderBatches(sources, model)
        steps = self._settings.steps or schedule.steps
        plan = Plan(steps, schedule.batch, partial(_rate_at, schedule.rate, steps), seed)
        optimise(network, batches, plan, folder / Path(file).stem, self._world)
        if self._world.is_leader:
            outputs = ["map"] if file == DETECTOR_FILE else list(Encoding._fields)
            onnx_files.export(network, folder / file, CROP_SIZE, outputs, any_size=file == DETECTOR_FILE)

    def _lookalikes(self, number: int) -> list[Lookalike]:
        images, path = (
            self._sources.backgrounds + self._sources.faces[:_FACES_SEARCHED],
            self._round_folder(number) / "lookalikes.npy",
        )
        if not path.exists():
            mine_lookalikes(Reconstructor(self._round_folder(number - 1)).runtime, images[: self._most_pictures], path)
        return load_lookalikes(images, path)

    @property
    def _most_pictures(self) -> int:
        """A short run need not prepare more than it can use."""
        return (self._settings.steps or RENDERED_EARS) * _PICTURES_PER_STEP

    @cached_property
    def _sources(self) -> Sources:
        model_file = self._round_folder(self._rounds[0]) / ear_model.FILE_NAME
        render = partial(rendered_pictures, model_file, self._data, self._folder / "pictures")
        most = self._most_pictures
        ears, heads = render("ear", min(most, RENDERED_EARS)), render("head", min(most, RENDERED_HEADS))
        return Sources(ears, heads, real_photos.backgrounds(self._data), real_photos.face_middles(self._data))


def _rate_at(peak: float, steps: int, step: int) -> float:
    return peak * min(1, step / _WARM_UP_STEPS) * (0.01 + 0.99 * math.cos(math.pi / 2 * step / steps) ** 2)


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as partial_file:
        shutil.copyfile(source, partial_file)
