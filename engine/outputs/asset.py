"""An ear on its way to a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from PIL import Image

from ..ear.ear import Ear
from .finish import Finish
from .skin import Skin
from .texture import bake

AnyEar = TypeVar("AnyEar")  # an Ear, or an ear's object in Blender


@dataclass(frozen=True)
class Asset:
    """What a format writes. Each part is worked out only if a format asks for it, and then only once."""

    fitted: Ear
    finish: Finish = field(default_factory=Finish)
    make_skin: Callable[[], Skin | None] = lambda: None

    @classmethod
    def from_photos(cls, views: Sequence[tuple[Image.Image, Ear]], finish: Finish) -> "Asset":
        """Each view is a photo and the same ear as it lies there. The skin is baked from them all."""

        def make_skin() -> Skin | None:
            return bake(views, finish.texture_size, finish.evenness) if finish.texture_size else None

        _, ear = views[0]
        return cls(ear, finish, make_skin)

    @classmethod
    def from_photo(cls, read: Callable[[], Image.Image], ear: Ear, finish: Finish) -> "Asset":
        """The photo is read only if a format wants the skin."""
        return cls(ear, finish, make_skin=lambda: cls.from_photos([(read(), ear)], finish).skin)

    @classmethod
    def textured(cls, ear: Ear, skin: Skin | None) -> "Asset":
        return cls(ear, make_skin=lambda: skin)

    @cached_property
    def ear(self) -> Ear:
        """The ear as it is delivered."""
        return finished(self.fitted, self.finish, low_poly=_low_poly, mirrored=Ear.mirrored)

    @cached_property
    def skin(self) -> Skin | None:
        return self.make_skin()


def finished(
    ear: AnyEar, finish: Finish, *, low_poly: Callable[[AnyEar], AnyEar], mirrored: Callable[[AnyEar], AnyEar]
) -> AnyEar:
    """Take the steps that `finish` asks for. Blender brings its own two, which work on objects."""
    if finish.low_poly:
        ear = low_poly(ear)
    if finish.mirror:
        ear = mirrored(ear)
    return ear


def _low_poly(ear: Ear) -> Ear:
    from .low_poly import low_poly  # SciPy's sparse solver is slow to import.

    return low_poly(ear)
