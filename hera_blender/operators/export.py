"""Writing the active ear or prosthesis, or the ears of the active head, to a file."""

from pathlib import Path
from typing import NamedTuple

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty

from .. import session
from ..engine.errors import HeraError
from ..properties import PATH_OPTIONS
from ..scene.ear_state import active_ear
from ..scene.joined_state import active_head
from ..scene.objects import leave_edit_mode
from ..scene.prosthesis_state import active_prosthesis
from .outcome import OperatorResult, fail, tell


class Format(NamedTuple):
    label: str
    extension: str
    content: str  # what the file holds, for tooltips
    name_ending: str = ""  # sets the suggested name apart from those of other formats with this extension


# In lower case, each key is a format of `scene.exporting` or `scene.moulds`.
FORMATS = {
    "GLB": Format("glTF", ".glb", "glTF, in metres, with the colours, the texture and every slider as a morph target"),
    "FBX": Format("FBX", ".fbx", "FBX, with the colours, the texture and every slider as a morph target"),
    "OBJ": Format("OBJ", ".obj", "OBJ, in mm in the head frame, with its material and texture beside it"),
    "PLY": Format("PLY", ".ply", "PLY, in mm in the head frame, with vertex colours"),
    "STL": Format("STL for Acoustics", ".stl", "STL, in mm in Mesh2HRTF's head frame, open at the rim"),
    "SOLID": Format(
        "Solid", ".stl", "a closed ear on a flat base, or the prosthesis itself, as STL in mm", name_ending="_solid"
    ),
    "MOULD": Format("Mould", ".stl", "a block with the ear's hollow in it, as STL in mm", name_ending="_mould"),
    "MOULD_PARTS": Format(
        "Mould in Parts", ".stl", "a mould's cap, wedge and tissue side, as three STL files in mm", name_ending="_cap"
    ),
    "CSV": Format("Measures as CSV", ".csv", "the ear's measures, for a spreadsheet"),
}
_EXTENSIONS = list(dict.fromkeys(each.extension for each in FORMATS.values()))


class HERA_OT_export(bpy.types.Operator):
    bl_idname = "hera.export"
    bl_label = "Export Ear"
    bl_options = set()

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"} | PATH_OPTIONS)  # type: ignore[valid-type]
    check_existing: BoolProperty(default=True, options={"HIDDEN"})  # type: ignore[valid-type]
    format: EnumProperty(  # type: ignore[valid-type]
        name="Format",
        items=[("AUTO", "By Extension", ""), *((key, each.label, each.content) for key, each in FORMATS.items())],
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.OperatorProperties) -> str:
        content = FORMATS[properties.format].content if properties.format in FORMATS else "the ear"
        return f"Save {content}. Modifiers are left out"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select an ear or a prosthesis that HERA made, or a head that it has joined an ear to")
        return bool(active_head(context) or active_ear(context) or active_prosthesis(context))

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> OperatorResult:
        if self.format == "AUTO":
            self.format = "GLB"
        if not self.filepath:
            leave_edit_mode(context)
            name = _suggested_stem(context) + FORMATS[self.format].name_ending + FORMATS[self.format].extension
            self.filepath = str(Path(bpy.data.filepath).parent / name)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: bpy.types.Context) -> bool:
        """The browser calls this as the name is typed, so its warning about overwriting is about the real file."""
        typed = self.filepath
        if self.format in FORMATS and Path(typed).name:
            self.filepath = _with_extension(typed, FORMATS[self.format].extension)
            if self.format == "MOULD_PARTS":  # The cap's file stands for all three.
                self.filepath = self.filepath.removesuffix(".stl").removesuffix("_cap") + "_cap.stl"
        return self.filepath != typed

    def execute(self, context: bpy.types.Context) -> OperatorResult:
        path = Path(bpy.path.abspath(self.filepath))
        key = path.suffix.removeprefix(".").upper() if self.format == "AUTO" else self.format
        try:
            if key not in FORMATS or not path.name:
                raise HeraError(f"Name a file that ends in {', '.join(_EXTENSIONS)}.")
            leave_edit_mode(context)
            context.view_layer.update()
            session.status.clear()
            if key == "MOULD_PARTS" or active_prosthesis(context):
                from ..scene.moulds import export_for_casting

                tell(self, *export_for_casting(context, path, key.lower()))
                return {"FINISHED"}
            obj = _export_active(context, path, key.lower())
        except (HeraError, OSError) as error:
            return fail(self, error)
        if left_out := ", ".join(obj.modifiers.keys()):
            tell(self, f"Saved {path.name}, without the modifiers: {left_out}.")
        else:
            self.report({"INFO"}, f"Saved {path.name}.")
        return {"FINISHED"}


def _export_active(context: bpy.types.Context, path: Path, format_name: str) -> bpy.types.Object:
    """Return the object that was written."""
    from ..scene.exporting import export_ear, export_joined

    if head := active_head(context):
        export_joined(head, path, format_name)
        return head
    obj, state = active_ear(context)
    export_ear(obj, state, path, format_name)
    return obj


def _suggested_stem(context: bpy.types.Context) -> str:
    from ..scene.object_to_ear import shown_side

    if prosthesis := active_prosthesis(context):
        return bpy.path.clean_name(prosthesis.obj.name)
    if head := active_head(context):
        return bpy.path.clean_name(head.name) + ("" if head.hera.side == "BOTH" else f"_{head.hera.side.lower()}")
    obj, state = active_ear(context)
    return f"{Path(state.views[0].name).stem}_{shown_side(obj, state) or state.side}"


def _with_extension(path: str, extension: str) -> str:
    """Replace the extension of another of our formats. Any other ending is part of the name."""
    suffix = Path(path).suffix
    if suffix.lower() in _EXTENSIONS:
        path = path.removesuffix(suffix)
    return path + extension
