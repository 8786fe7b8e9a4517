"""The controls of an ear or a joined head, `obj.hera`. The sliders store nothing: they read and set shape keys."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty

from .engine.ear.named_sliders import NAMED_SLIDERS, property_name
from .engine.ear.shipped_tooltips import shipped_tooltips
from .scene import viewport
from .scene.controls import set_slider, slider_value
from .scene.ear_state import state_of
from .scene.material import show_texture, shown_texture, skin_of
from .scene.sliders import SLIDER_LIMIT


def _slider(title: str, description: str, low: float, high: float) -> Any:
    def read(self: Any) -> float:
        return slider_value(self.id_data, title)

    def write(self: Any, value: float) -> None:
        set_slider(self.id_data, title, value)

    return FloatProperty(name=title, description=description, min=low, max=high, get=read, set=write, options=set())


def _is_texture_shown(self: Any) -> bool:
    return shown_texture(skin_of(self.id_data)) is not None


def _set_texture_shown(self: Any, is_shown: bool) -> None:
    if state_of(self.id_data) is None:
        return  # Any other object's material is the user's own.
    show_texture(skin_of(self.id_data), is_shown)
    viewport.show_colours(bpy.context, textured=_is_texture_shown(self))


class HeraEar(bpy.types.PropertyGroup):
    side: EnumProperty(  # type: ignore[valid-type]
        name="Side",
        description="Which of the joined ears the sliders, measures and exports are for",
        items=[("BOTH", "Both", ""), ("LEFT", "Left", ""), ("RIGHT", "Right", "")],
        options=set(),
    )
    seed: IntProperty(  # type: ignore[valid-type]
        name="Seed", description="Which ear Randomise makes. The same seed gives the same sliders", min=0, options=set()
    )
    use_texture: BoolProperty(  # type: ignore[valid-type]
        name="Photo Texture",
        description="Colour the skin with the texture baked from the photo. Off, it has the paper's model colours",
        get=_is_texture_shown,
        set=_set_texture_shown,
        options=set(),
    )


def register() -> None:
    for slider in NAMED_SLIDERS:
        HeraEar.__annotations__[slider.name] = _slider(slider.title, slider.description, slider.low, slider.high)
    for title, description in shipped_tooltips().by_title.items():
        HeraEar.__annotations__[property_name(title)] = _slider(title, description, -SLIDER_LIMIT, SLIDER_LIMIT)
    bpy.utils.register_class(HeraEar)
    bpy.types.Object.hera = PointerProperty(type=HeraEar)  # type: ignore[attr-defined]


def unregister() -> None:
    del bpy.types.Object.hera  # type: ignore[attr-defined]
    bpy.utils.unregister_class(HeraEar)
