"""What a mould is made for: a prosthesis, or a plain ear on its base."""

from dataclasses import dataclass

from ..geometry.arrays import Array
from ..geometry.solids import Solid


@dataclass(frozen=True, eq=False)
class Cast:
    """A right ear in mm, with the axes of the model frame: x to the nose, y up, and z out of the head."""

    solid: Solid
    is_on_back: Array  # (V,) the back is the side that lies on the skin

    @property
    def is_back(self) -> Array:
        """(T,) for each triangle."""
        return self.is_on_back[self.solid.triangles].all(1)
