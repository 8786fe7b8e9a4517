"""A finish says how a fitted ear is delivered."""

from dataclasses import dataclass

from ..errors import HeraError

_SMALLEST_TEXTURE = 64
_LARGEST_TEXTURE = 4096


@dataclass(frozen=True)
class Finish:
    texture_size: int = 1024  # pixels. 0 leaves the colour model's vertex colours
    evenness: float = 1.0  # the share of the photo's light and shade that is taken out of the texture
    mirror: bool = False  # deliver the person's other ear
    low_poly: bool = False  # deliver the cage

    def __post_init__(self) -> None:
        if self.texture_size and not _SMALLEST_TEXTURE <= self.texture_size <= _LARGEST_TEXTURE:
            sizes = f"from {_SMALLEST_TEXTURE} to {_LARGEST_TEXTURE}"
            raise HeraError(f"The texture's size is {sizes}, or 0 for none, not {self.texture_size}.")
        if not 0 <= self.evenness <= 1:
            raise HeraError(f"The evening of light is from 0 to 1, not {self.evenness:g}.")
