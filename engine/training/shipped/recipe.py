"""The recipe of the shipped weights.

The first round learns from renders alone. After each round the networks label the real photos, the shape and colour
models are built from those fits, and the next round learns from new renders and the photos together. Each step leaves
a file in the run's folder and is skipped if that file is there.
"""

import math
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from ...files import replacing
from ...model import ear_model
from ...model.ear_model import EarModel
from ...modelling import photo_fits, real_ears
from ...modelling.colour_model import with_colour_model
from ...modelling.ict import IctHead
from ...modelling.shape_model import build_shape_model
from ...pipeline.reconstructor import Reconstructor
from ...pipeline.settings import DETECTOR_FILE, ENCODER_FILE, REFINER_FILE, SHIPPED_WEIGHTS
from ...synthetic.dataset import rendered_pictures
from ...synthetic.picture import Picture
from ...synthetic.scene import Framing
from .. import onnx_files
from ..loop import BatchMaker, Plan, optimise
from ..settings import RunSettings
from ..world import World
from . import labelling, real_photos
from .detector import Detector
from .detector_batches import DetectorBatches
from .encoder import Encoder
from .encoder_batches import EncoderBatches
from .lookalikes import load_lookalikes, mine_lookalikes
from .refiner import Refiner
from .refiner_batches import RefinerBatches
from .sources import Sources


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float


RENDERED_EARS, RENDERED_HEADS = 6000, 3000  # ears in each round; heads once
SCHEDULES = {
    DETECTOR_FILE: Schedule(2400, 32, 1e-3),
    ENCODER_FILE: Schedule(1200, 24, 6e-4),
    REFINER_FILE: Schedule(3200, 16, 6e-4),
}
ROUNDS = 4
_LABELS = (photo_fits.FILE_NAME, real_ears.FILE_NAME)
_WARM_UP_STEPS = 60
_PICTURES_PER_STEP = 20
_FACES_SEARCHED = 250


class ShippedRun:
    """From the shipped weights, only the last round is run, on the labels and the ear model that ship with them."""

    def __init__(self, settings: RunSettings, folder: Path, world: World) -> None:
        self._settings, self._data, self._folder, self._world = settings, Path(settings.data), folder, world
        self._rounds = range(ROUNDS - 1 if settings.init == "shipped" else 0, ROUNDS)

    def complete(self) -> None:
        """Do what remains, and leave the last round's weights in the run's own folder."""
        real_photos.check_layout(self._data)
        for number in self._rounds:
            folder = self._round_folder(number)
            if not (untrained := [file for file in SCHEDULES if not (folder / file).exists()]):
                continue
            with self._world.leader_first():
                model = self._prepare(number)
                sources = self._sources(number, model)
            for file in untrained:
                self._train(number, file, model, sources)
        if self._world.is_leader:
            for file in (*SCHEDULES, *_LABELS, ear_model.FILE_NAME):
                _copy(self._round_folder(self._rounds[-1]) / file, self._folder / file)

    def _round_folder(self, number: int) -> Path:
        return self._folder / f"round_{number + 1}" if number in self._rounds else SHIPPED_WEIGHTS

    def _prepare(self, number: int) -> EarModel:
        """Give a round its ear model and, after the first, its labels."""
        folder, previous = self._round_folder(number), self._round_folder(number - 1)
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / ear_model.FILE_NAME).exists():
            if number == 0:
                model, _ = build_shape_model(IctHead.load(self._data))
            elif number == self._rounds[0]:
                for file in _LABELS:
                    _copy(previous / file, folder / file)
                model = EarModel.load(previous / ear_model.FILE_NAME)
            else:
                model = self._learn_from_photos(Reconstructor(previous), folder)
            with replacing(folder / ear_model.FILE_NAME) as partial_file:
                model.save(partial_file)
        return EarModel.load(folder / ear_model.FILE_NAME)

    def _learn_from_photos(self, teacher: Reconstructor, folder: Path) -> EarModel:
        fits_file, ears_file = (folder / file for file in _LABELS)
        sightings = labelling.sight_ears(teacher.runtime, self._data)
        fits, ears = labelling.fit_ears(teacher.runtime, teacher.model, sightings, self._data)
        relief = labelling.lost_relief(teacher.model, ears)
        real_ears.save_real_ears(ears_file, ears + relief)
        model, _ = build_shape_model(IctHead.load(self._data), real_ears.load_real_ears(ears_file))
        photo_fits.save_fits(fits_file, [labelling.carried_over(each, teacher.model, model, relief) for each in fits])
        return with_colour_model(model, photo_fits.load_fits(fits_file), self._data)[0]

    def _sources(self, number: int, model: EarModel) -> Sources:
        # A short run need not prepare more than it can use.
        most = (self._settings.steps or RENDERED_EARS) * _PICTURES_PER_STEP

        def rendered(round_number: int, framing: Framing, count: int) -> list[Picture]:
            folder = self._round_folder(round_number)
            ears = folder / real_ears.FILE_NAME if round_number else None
            return rendered_pictures(
                model, ears, self._data, folder / "pictures", round_number, framing, min(most, count)
            )

        ears = [
            each for earlier in self._rounds if earlier <= number for each in rendered(earlier, "ear", RENDERED_EARS)
        ]
        heads = rendered(self._rounds[0], "head", RENDERED_HEADS)
        sources = Sources(ears, heads, real_photos.backgrounds(self._data), real_photos.face_middles(self._data))
        if number:
            folder, images = self._round_folder(number), sources.backgrounds + sources.faces[:_FACES_SEARCHED]
            if not (mined := folder / "lookalikes.npy").exists():
                mine_lookalikes(Reconstructor(self._round_folder(number - 1)).runtime, images[:most], mined)
            sources.lookalikes = load_lookalikes(images, mined)
            fits = photo_fits.load_fits(folder / photo_fits.FILE_NAME)
            sources.real = real_photos.labelled_pictures(model, fits, self._data)
        return sources

    def _train(self, number: int, file: str, model: EarModel, sources: Sources) -> None:
        folder, schedule, seed = self._round_folder(number), SCHEDULES[file], ROUNDS * self._settings.seed + number
        torch.manual_seed(seed)
        network, batches = _network_and_batches(file, model, sources)
        with self._world.leader_first():
            if number:
                onnx_files.load_weights(network, self._round_folder(number - 1) / file)
            elif not isinstance(network, Refiner):
                network.backbone.load_imagenet()
        steps = self._settings.steps or schedule.steps
        plan = Plan(steps, schedule.batch, partial(_rate_at, schedule.rate, steps), seed)
        optimise(network, batches, plan, folder / Path(file).stem, self._world)
        if self._world.is_leader:
            onnx_files.export(network, folder / file, network.inputs, network.outputs, any_size=file == DETECTOR_FILE)


def _network_and_batches(
    file: str, model: EarModel, sources: Sources
) -> tuple[Detector | Encoder | Refiner, BatchMaker]:
    if file == DETECTOR_FILE:
        return Detector(), DetectorBatches(sources)
    if file == ENCODER_FILE:
        return Encoder(len(model.encoded_points)), EncoderBatches(sources, model)
    return Refiner(len(model.dense_points)), RefinerBatches(sources, model)


def _rate_at(peak: float, steps: int, step: int) -> float:
    return peak * min(1, step / _WARM_UP_STEPS) * (0.01 + 0.99 * math.cos(math.pi / 2 * step / steps) ** 2)


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as partial_file:
        shutil.copyfile(source, partial_file)
