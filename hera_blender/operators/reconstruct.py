"""The Reconstruct button."""

import contextlib
import importlib
from typing import TYPE_CHECKING

import bpy
from bpy.props import CollectionProperty, FloatVectorProperty, StringProperty

from .. import session
from ..engine.ear.record import EarRecord
from ..engine.errors import HeraError
from ..engine.inputs.suffixes import is_video
from ..photos import Photo, chosen_photo
from ..preferences import preferences
from ..properties import PATH_OPTIONS, settings
from .on_worker import OnWorker
from .outcome import OperatorResult

if TYPE_CHECKING:
    from ..engine.ear.ear import Ear
    from ..engine.jobs.job import Job, Outcome, Result

_MOST_NOTES = 3  # in the panel


class HERA_OT_reconstruct(OnWorker):
    """Find the ear in the photo and add it to the scene, coloured and at true size. A video may give both ears"""

    bl_idname = "hera.reconstruct"
    bl_label = "Reconstruct"

    filepath: StringProperty(  # type: ignore[valid-type]
        name="Photo",
        description="By default the selected reference image, else the panel's photo",
        subtype="FILE_PATH",
        options={"SKIP_SAVE"} | PATH_OPTIONS,
    )
    more_photos: CollectionProperty(  # type: ignore[valid-type]
        name="More Photos",
        description="Others of the same person, each as {'name': path}",
        type=bpy.types.OperatorFileListElement,
        options={"SKIP_SAVE"},
    )
    box: FloatVectorProperty(  # type: ignore[valid-type]
        name="Box",
        description="X0, Y0, X1, Y1 round the ear, in pixels from the top left",
        size=4,
        options={"SKIP_SAVE"},
    )

    def job(self, context: bpy.types.Context) -> "Job":
        from ..engine.jobs.job import Job
        from ..engine.reconstruction.settings import Settings, check_photos_of_one_ear

        panel = settings(context)
        box = tuple(self.box) if any(self.box) else None
        first = chosen_photo(context, given=self.filepath, in_panel=panel.photo)
        # The panel's further photos go with the panel's own, and a box marks one photo only.
        is_panels_photo = not self.filepath and not first.image_key
        more = panel.more_photos if is_panels_photo and not box else self.more_photos
        photos = [first, *(Photo.at(item.name) for item in more)]
        self._photos = list(dict.fromkeys(photos))  # each only once

        ear_height = panel.ear_height if panel.use_ear_height else None
        wanted = Settings(box=box, side=panel.wanted_side(), ear_height=ear_height)
        check_photos_of_one_ear(len(self._photos), wanted)
        self._weights = session.weights()
        return Job(
            inputs=[photo.for_job for photo in self._photos],
            settings=wanted,
            names=[photo.file_name for photo in self._photos],
            shared="person" if self._is_one_person else "nothing",
            returns_frames=True,
            weights=str(self._weights),
            device=preferences().device,
        )

    @property
    def _is_one_person(self) -> bool:
        return len(self._photos) > 1 or is_video(self._photos[0].file_name)

    def meanwhile(self) -> None:
        from ..engine.ear.ear import Ear

        importlib.import_module("..scene.new_ears", __package__)
        # If the model or the photo cannot be read, the worker says why.
        with contextlib.suppress(HeraError):
            _ = Ear.mean(session.model(self._weights), "right").key_moves  # Its ears share most of this work.
            _ = self._photos[0].picture

    def finish(self, context: bpy.types.Context, result: "Result") -> OperatorResult:
        outcomes = dict(zip(self._photos, result.outcomes, strict=True))
        notes = [f"{photo.name}: {outcome.message}" for photo, outcome in outcomes.items() if outcome.message]
        for photo, outcome in outcomes.items():
            if outcome.status == "error":
                raise HeraError(f"{photo.name}: {outcome.message}")
        if not any(outcome.ears for outcome in result.outcomes):
            can_mark = not is_video(self._photos[0].file_name)
            session.status.say("No ear was found. If there is one, mark it." if can_mark else notes[0], is_problem=True)
            self.report({"WARNING"}, f"No ear was found in {self._photos[0].name}")
            return {"CANCELLED"}

        if self._is_one_person:
            self._add_persons_ears(context, outcomes)
        else:
            self._add_clearest_ear(context, result.outcomes[0].ears)
        crash = ", after a crash" if session.worker().has_crashed else ""
        more = [f"{len(notes) - _MOST_NOTES} more were left out."] if len(notes) > _MOST_NOTES else []
        session.status.say(" ".join([f"Ran on the {result.device}{crash}.", *notes[:_MOST_NOTES], *more]))
        return {"FINISHED"}

    def _add_clearest_ear(self, context: bpy.types.Context, records: list[EarRecord]) -> None:
        """The panel offers the photo's other ears."""
        from ..scene.new_ears import add_ear
        from ..views_of_record import views_of_record

        views = views_of_record(self._photos[0], records[0], session.model(self._weights))
        add_ear(context, views, settings(context).finish(), records=records)

    def _add_persons_ears(self, context: bpy.types.Context, outcomes: "dict[Photo, Outcome]") -> None:
        """The first ear of the first photo ends up active."""
        from ..scene.new_ears import add_ear
        from ..scene.pairs import pair_up
        from ..views_of_record import views_of_record

        model = session.model(self._weights)
        by_side: dict[str, list[tuple[Photo, Ear]]] = {}
        for photo, outcome in outcomes.items():
            for record in outcome.ears:
                by_side.setdefault(record["side"], []).extend(views_of_record(photo, record, model, outcome.frames))
        objects = [add_ear(context, views, settings(context).finish()) for views in reversed(by_side.values())]
        if len(objects) > 1:
            pair_up(*objects)
