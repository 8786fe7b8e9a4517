"""The whole path from one person's photos and videos to their ear, or to both of their ears."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..ear.ear import Ear
from ..errors import HeraError
from ..geometry.blas_threads import one_blas_thread
from ..geometry.camera import SIDES
from .ear_of_views import ReadView, Selection
from .first_fit import ShapeEstimate
from .gathering import Source, gather
from .pairing import of_one_height, of_one_tone
from .reconstructor import Progress, Reconstructor, unreported
from .reduced_photo import ReducedPhoto
from .search import is_from_behind
from .settings import Settings, check_photos_of_one_ear
from .views import FoundView
from .weights import WeightsKind


class EarView(NamedTuple):
    view: FoundView
    factor: int  # the source's own pixels for each of the reduced picture's
    ear: Ear  # as it lies in that picture

    @property
    def ear_in_source(self) -> Ear:
        return replace(self.ear, pose=self.ear.pose.zoomed(self.factor), time=self.view.time)


@dataclass
class SharedEar:
    """One ear, as it lies in each of its views."""

    fitted: list[EarView]  # Their pictures are in memory.
    posed: list[EarView] = field(default_factory=list)  # photos that had no say in its shape or its texture

    def by_source(self) -> dict[int, EarView]:
        """Its clearest view in each source that shows it, in the order of the sources."""
        views = sorted([*self.fitted, *self.posed], key=lambda each: (each.view.source, each.ear.confidence))
        return {each.view.source: each for each in views}


@dataclass
class Person:
    ears: list[SharedEar]  # the clearer first
    # By the number of the source.
    errors: dict[int, Exception]
    notes: dict[int, str]
    strangers: set[int] = field(default_factory=set)  # the sources in which another ear was left out

    def add_note(self, source: int, note: str) -> None:
        earlier = self.notes.get(source, "")
        if note not in earlier:
            self.notes[source] = f"{earlier} {note}".lstrip()


@one_blas_thread()
def ears_of_person(
    reconstructor: Reconstructor,
    sources: Sequence[Source],
    settings: Settings,
    both_sides: bool,
    progress: Progress = unreported,
) -> Person:
    """Without `both_sides`, the side that is clearer over all the sources is taken."""
    check_photos_of_one_ear(len(sources), settings)
    gathered = gather(reconstructor.runtime, sources, settings, both_sides, progress)
    person = Person([], gathered.errors, gathered.notes)
    sides = [[view for view in gathered.views if view.side == side] for side in SIDES]
    sides = [views for views in sides if settings.box or not all(is_from_behind(view.found) for view in views)]
    sides = sorted(filter(None, sides), key=lambda views: -sum(view.found.rank_score for view in views))

    progress(0.7, "Comparing the views")
    selections = [Selection.of(reconstructor, views) for views in (sides if both_sides else sides[:1])]
    selections = [selection for selection in selections if selection.fitted]
    progress(0.8, "Fitting shape and colour")
    estimates = [_estimate(reconstructor, selection, selections, settings) for selection in selections]
    if len(estimates) == len(SIDES) and reconstructor.weights.kind is WeightsKind.SURFACE:
        estimates = of_one_height(reconstructor.model, estimates)
    ears = [_fitted_ears(reconstructor, *each, settings) for each in zip(selections, estimates, strict=True)]
    if len(ears) == len(SIDES):
        ears = of_one_tone(reconstructor.model, ears)

    for selection, estimate, its_ears in zip(selections, estimates, ears, strict=True):
        fitted = [_held(each, ear) for each, ear in zip(selection.fitted, its_ears, strict=True)]
        posed = _posed(reconstructor, selection, estimate, its_ears[0], settings)
        person.ears.append(SharedEar(fitted, posed))
        _note_strangers(person, selection, sources)
    _give_true_size(person, settings)
    return person


def _estimate(
    reconstructor: Reconstructor, selection: Selection, selections: list[Selection], settings: Settings
) -> ShapeEstimate:
    if selection.has_maps and settings.quality == "best":
        partner = next((other for other in selections if other is not selection), None)
        return selection.close_estimate(reconstructor.model, partner)
    pictures = [each.photo.picture for each in selection.fitted]
    return reconstructor.estimate(pictures, [each.view.found.encoding for each in selection.fitted], settings)


def _fitted_ears(
    reconstructor: Reconstructor, selection: Selection, estimate: ShapeEstimate, settings: Settings
) -> list[Ear]:
    pictures = [each.photo.picture for each in selection.fitted]
    return reconstructor.ears_of(estimate, pictures, [each.view.found for each in selection.fitted], settings)


def _held(read: ReadView, ear: Ear) -> EarView:
    photo: ReducedPhoto = read.photo
    return EarView(replace(read.view, read=lambda: photo), photo.factor, ear)


def _posed(
    reconstructor: Reconstructor, selection: Selection, estimate: ShapeEstimate, fitted: Ear, settings: Settings
) -> list[EarView]:
    """Lay the ear over each spare photo, one at a time. One that shows another ear joins the selection's strangers."""
    done = {each.view.source for each in selection.fitted}
    posed = []
    for view in selection.spare:
        if view.source in done:  # One frame stands for a whole video.
            continue
        read = ReadView(reconstructor, view)
        if not selection.admits(read):
            selection.strangers.append(view)
            continue
        (own,) = reconstructor.ears_of(read.posed(estimate), [read.photo.picture], [view.found], settings)
        ear = replace(fitted, pose=own.pose, confidence=own.confidence, advice=own.advice, covered=own.covered)
        posed.append(EarView(view, read.photo.factor, ear))
        done.add(view.source)
    return posed


def _note_strangers(person: Person, selection: Selection, sources: Sequence[Source]) -> None:
    taken = selection.fitted[0].view
    for view in selection.strangers:
        person.strangers.add(view.source)
        what = "A part of this video" if view.time is not None else "This photo"
        if selection.is_contested and view.source != taken.source:
            name = sources[taken.source].name
            person.add_note(
                view.source,
                f"{what} and {name} do not show the same {view.side} ear, and nothing says which is meant. "
                f"The ear is that of {name}.",
            )
        else:
            person.add_note(
                view.source, f"{what} does not show the same {view.side} ear as the rest, and was left out."
            )


def _give_true_size(person: Person, settings: Settings) -> None:
    """A ruler is in the first photo."""
    if not person.ears:
        return
    height = settings.ear_height
    if settings.ruler:
        if 0 in person.errors:
            raise HeraError(f"The ruler is in the first photo, which cannot be used. {person.errors[0]}")
        first = next((views[0] for views in (ear.by_source() for ear in person.ears) if 0 in views), None)
        if first is None:
            raise HeraError("The ruler is in the first photo, and the ear was not found there.")
        width, height_in_pixels = first.view.read().picture.size
        settings.check_ruler_is_in((width * first.factor, height_in_pixels * first.factor))
        height = settings.true_height(first.ear.height, first.ear_in_source.pose.scale)
    if height is None:
        return
    for ear in person.ears:
        for views in (ear.fitted, ear.posed):
            views[:] = [each._replace(ear=each.ear.with_height(height)) for each in views]
