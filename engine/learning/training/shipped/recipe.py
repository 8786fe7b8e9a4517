"""The recipe of the shipped weights.

It works in rounds. In each, the weights of the round before are the teacher: they label the real photos, and show what
they mistake for ears. An ear model is built from the scans and those labels, and the three networks train on renders,
photos and lookalikes together. Each step leaves a file in the run's folder, and is skipped if that file is there.
The labels name the photos, so they go to the run's private folder, and so do the bulky renders.
"""

import shutil
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import torch

from ....ear import ear_model
from ....ear.ear_model import EarModel
from ....errors import HeraError
from ....files import replacing
from ....weight_files import DETECTOR_FILE, ENCODER_FILE, SHIPPED_WEIGHTS, SURFACE_FILE
from ...modelling import photo_fits
from ...modelling.colour_model import with_colour_model
from ...modelling.ict import IctHead
from ...modelling.real_ears import PHOTOGRAPHED_FILE, SCANNED_FILE, load_ears, save_ears
from ...modelling.scan_sets import register_from_template
from ...modelling.shape_model import ShapeModeller
from ...quantising import quantise
from ...synthetic.dataset import rendered_pictures
from ...synthetic.kinds import KindName
from ...synthetic.picture import Picture
from .. import onnx_files
from ..drafts import DraftedBatches
from ..loop import Plan, optimise
from ..settings import RunSettings
from ..world import World
from . import labelling, lookalikes, real_photos
from .detector import Detector
from .detector_batches import DetectorBatches
from .encoder import Encoder
from .encoder_batches import EncoderBatches
from .sources import Sources
from .surface import SurfaceNetwork
from .surface_batches import SurfaceBatches


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    rate: float  # the peak learning rate


ROUNDS = (
    {
        DETECTOR_FILE: Schedule(steps=900, batch=32, rate=4e-4),
        ENCODER_FILE: Schedule(steps=1200, batch=24, rate=3e-4),
        SURFACE_FILE: Schedule(steps=4000, batch=16, rate=3.5e-4),
    },
    {
        DETECTOR_FILE: Schedule(steps=700, batch=32, rate=3e-4),
        ENCODER_FILE: Schedule(steps=900, batch=24, rate=1.5e-4),
        SURFACE_FILE: Schedule(steps=4600, batch=16, rate=2.5e-4),
    },
)
RENDERED_EARS = 9000  # with hollows as scanned, and as many with deeper ones
RENDERED_HEADS = 1800
_FROM_IMAGENET_FACTOR = 4  # on the steps of a network that starts from ImageNet
_WARM_UP_STEPS = 60
_DECAYING_SHARE = 0.7  # of the steps
_LAST_RATE_SHARE = 0.01
_PICTURES_PER_STEP = 20  # A run with few steps prepares only so many pictures.
_TEACHERS_LABELS_FILE = "teachers_labels.npz"
_LOOKALIKES_FILE = "lookalikes.npy"


class ShippedRun:
    def __init__(self, settings: RunSettings, folder: Path, private: Path, world: World) -> None:
        self._settings = settings
        self._data = Path(settings.data)
        self._folder = folder
        self._private = private
        self._world = world
        self._rounds = [folder / f"round_{number + 1}" for number in range(len(ROUNDS))]
        # Unless ImageNet is asked for, the networks start from these weights.
        self._start = SHIPPED_WEIGHTS if settings.init in ("imagenet", "shipped") else Path(settings.init)
        # Release 0.1's weights have no surface network to label photos with.
        self._first_teacher = self._start if (self._start / SURFACE_FILE).exists() else SHIPPED_WEIGHTS

    def complete(self) -> None:
        """Do what remains, and leave the weights in the run's own folder."""
        real_photos.check_layout(self._data)
        if not (self._start / ENCODER_FILE).is_file():
            raise HeraError(
                f"--init is imagenet, shipped or a folder of weights, and {self._start} has no {ENCODER_FILE}."
            )
        for number in range(len(ROUNDS)):
            self._complete_round(number)
        if self._world.is_leader:
            for file in (ear_model.FILE_NAME, PHOTOGRAPHED_FILE, *ROUNDS[-1]):
                _copy(self._rounds[-1] / file, self._folder / file)
            _copy(self._labels_folder(len(ROUNDS) - 1) / photo_fits.FILE_NAME, self._private / photo_fits.FILE_NAME)
            collections = (real_photos.LONDON, real_photos.FAIRFACE)
            quantise(self._folder, [path for each in collections for path in real_photos.photos_in(self._data, each)])

    def _complete_round(self, number: int) -> None:
        folder = self._rounds[number]
        untrained = [file for file in ROUNDS[number] if not (folder / file).exists()]
        if not untrained:
            return
        with self._world.leader_first():
            folder.mkdir(parents=True, exist_ok=True)
            if not (folder / ear_model.FILE_NAME).exists():
                self._build_model(number)
            model = EarModel.load(folder / ear_model.FILE_NAME)
            sources = self._sources(number, model)
        for file in untrained:
            self._train(number, file, model, sources)
        self._world.wait()  # The next round reads what the leader exported.

    def _teacher(self, number: int) -> Path:
        return self._rounds[number - 1] if number > 0 else self._first_teacher

    def _labels_folder(self, number: int) -> Path:
        return self._private / self._rounds[number].name

    @cached_property
    def _modeller(self) -> ShapeModeller:
        return ShapeModeller(IctHead.load(self._data))

    def _scanned_ears_file(self) -> Path:
        """The file of the registered scans, which is made on first use."""
        path = self._folder / SCANNED_FILE
        if path.exists():
            return path
        if (self._data / SCANNED_FILE).exists():
            _copy(self._data / SCANNED_FILE, path)
        else:
            save_ears(path, register_from_template(self._data / real_photos.SCANS, self._start, self._modeller))
        return path

    def _build_model(self, number: int) -> None:
        """Write a round's ear model, and the labels of the photos in its terms."""
        folder = self._rounds[number]
        teacher = self._teacher(number)
        labels = self._labels_folder(number)
        labels.mkdir(exist_ok=True)
        scanned = load_ears(self._scanned_ears_file())
        if not (labels / _TEACHERS_LABELS_FILE).exists():
            photo_fits.save_fits(labels / _TEACHERS_LABELS_FILE, labelling.label_photos(teacher, self._data))
        fits = photo_fits.load_fits(labels / _TEACHERS_LABELS_FILE)
        teachers_model = EarModel.load(teacher / ear_model.FILE_NAME)

        # Each result is read back from its file, so that `hera model build` starts from the same rounded values.
        save_ears(folder / PHOTOGRAPHED_FILE, labelling.whole_ears(teachers_model, fits))
        model = self._modeller.learned(scanned, load_ears(folder / PHOTOGRAPHED_FILE))
        photo_fits.save_fits(labels / photo_fits.FILE_NAME, labelling.carried_over(fits, teachers_model, model))
        model = with_colour_model(model, photo_fits.load_fits(labels / photo_fits.FILE_NAME), self._data)[0]
        with replacing(folder / ear_model.FILE_NAME) as partial_file:
            model.save(partial_file)

    def _sources(self, number: int, model: EarModel) -> Sources:
        most = (self._settings.steps or RENDERED_EARS) * _PICTURES_PER_STEP

        def rendered(kind: KindName, count: int) -> list[Picture]:
            scanned = self._scanned_ears_file()
            folder = self._private / "pictures"
            return rendered_pictures(model, scanned, self._data, folder, self._settings.seed, kind, min(most, count))

        fits = photo_fits.load_fits(self._labels_folder(number) / photo_fits.FILE_NAME)
        photos, close_ups = real_photos.labelled_pictures(model, fits, self._data)
        backgrounds = real_photos.backgrounds(self._data)
        faces = real_photos.face_middles(self._data)
        mistakes = []
        for earlier in range(number + 1):
            path = self._rounds[earlier] / _LOOKALIKES_FILE
            # What was searched depends on that round's own labels, which say where the ears are.
            labels = photo_fits.load_fits(self._labels_folder(earlier) / photo_fits.FILE_NAME)
            labels_model = EarModel.load(self._rounds[earlier] / ear_model.FILE_NAME)
            profiles = real_photos.profiles_without_ears(labels_model, labels, self._data)
            searched = lookalikes.pictures_to_search(backgrounds[:most], faces[:most], profiles, earlier)
            if not path.exists():
                lookalikes.mine_lookalikes(self._teacher(earlier), searched, path)
            mistakes += lookalikes.load_lookalikes(searched, path)
        return Sources(
            rendered_ears=rendered("ear", RENDERED_EARS) + rendered("deepened_ear", RENDERED_EARS),
            rendered_heads=rendered("head", RENDERED_HEADS),
            backgrounds=backgrounds,
            faces=faces + profiles,
            real=photos,
            real_close_ups=close_ups,
            lookalikes=mistakes,
        )

    def _train(self, number: int, file: str, model: EarModel, sources: Sources) -> None:
        folder = self._rounds[number]
        schedule = ROUNDS[number][file]
        seed = len(ROUNDS) * self._settings.seed + number
        torch.manual_seed(seed)
        network, batches = network_and_batches(file, model, sources)

        start = (self._rounds[number - 1] if number > 0 else self._start) / file
        from_imagenet = number == 0 and (self._settings.init == "imagenet" or not start.exists())
        with self._world.leader_first():
            if from_imagenet:
                network.backbone.load_pretrained()
            else:
                onnx_files.load_weights(network, start)

        steps = self._settings.steps or schedule.steps * (_FROM_IMAGENET_FACTOR if from_imagenet else 1)
        plan = Plan(
            steps=steps,
            batch=schedule.batch,
            rate_at=partial(_rate_at, schedule.rate, steps),
            seed=seed,
            scratch=self._private,
            cpu_loaders=1,
            cpu_bfloat16=True,
        )
        optimise(network, batches, plan, folder / Path(file).stem, self._world)
        if self._world.is_leader:
            onnx_files.export(
                network,
                folder / file,
                network.inputs,
                network.outputs,
                any_size=file == DETECTOR_FILE,
                in_bytes=file == ENCODER_FILE,
            )


def network_and_batches(
    file: str, model: EarModel, sources: Sources
) -> tuple[Detector | Encoder | SurfaceNetwork, DraftedBatches]:
    if file == DETECTOR_FILE:
        return Detector(), DetectorBatches(sources)
    if file == ENCODER_FILE:
        return Encoder(len(model.encoded_points)), EncoderBatches(sources, model)
    return SurfaceNetwork(model), SurfaceBatches(sources, model)


def _rate_at(peak: float, steps: int, step: int) -> float:
    """The learning rate has a short rise, a plateau, and a long straight fall."""
    rising = step / _WARM_UP_STEPS
    falling = _LAST_RATE_SHARE + (1 - step / steps) / _DECAYING_SHARE
    return peak * min(rising, 1, falling)


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as partial_file:
        shutil.copyfile(source, partial_file)
