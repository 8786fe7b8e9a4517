"""An ear's surface as a closed solid needs it: nowhere passing through itself."""

from ..errors import HeraError
from ..geometry.arrays import Array, single
from ..geometry.intersections import crossing_triangles
from .cage import Cage
from .ear import Ear
from .untangling import untangled


def mended_surface(ear: Ear) -> Array:
    """The ear's (V, 3) surface. Where extreme sliders push it through itself, it is eased towards the mean ear."""
    triangles = ear.mesh.triangles
    surface = ear.surface.astype(float)
    if not _crosses_itself(surface, triangles):
        return surface
    mean = ear.mesh.rest.astype(float)
    surface = ear.size * untangled(Cage(triangles, mean, ear.modes), surface / ear.size, sound=mean)
    if _crosses_itself(surface, triangles):
        raise HeraError("The ear passes through itself too deeply to be mended. Bring its sliders nearer to 0.")
    return surface


def _crosses_itself(surface: Array, triangles: Array) -> bool:
    return len(crossing_triangles(single(surface), triangles)) > 0  # as a mesh file will round it
