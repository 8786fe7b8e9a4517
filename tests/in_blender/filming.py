"""Videos, and a person's two ears."""

import shutil
from pathlib import Path

import bpy
import numpy as np
from attaching import EAR_VERTICES
from helpers import (
    FILES,
    SCRATCH,
    active,
    cameras,
    height,
    hera,
    keys,
    maps,
    pixels,
    reconstruct,
    refusal,
    state,
    surface,
    texture,
    through_camera,
)

ORBIT = Path(__file__).parents[1] / "data" / "orbit.mp4"
PORTRAIT = ORBIT.with_name("portrait_hlg.mov")


def check_a_dropped_video_gives_an_ear_that_can_be_baked_again_from_a_saved_file():
    clip = shutil.copy(ORBIT, SCRATCH / "Zoë 耳.MP4")
    hera.choose_photo(filepath=str(clip))
    ear = reconstruct(None)
    record = state(ear)["ears"][0]
    assert len(state(ear)["views"]) == len(record["angles"]) > 5
    assert np.abs(through_camera(ear, size=(384, 384)) - record["landmarks"]).max() < 0.5
    assert {image for image in bpy.data.images if image.packed_file} == set(maps(ear).values()), (
        "no frame is in the file"
    )
    before = pixels(texture(ear))

    bpy.ops.wm.save_as_mainfile(filepath=str(SCRATCH / "filmed.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(SCRATCH / "filmed.blend"))
    assert hera.bake() == {"FINISHED"}
    assert np.abs(pixels(texture(active())) - before).mean() < 0.003
    shutil.copy(PORTRAIT, clip)
    assert "Zoë" in refusal(hera.bake)


def check_a_portrait_videos_frame_is_shown_upright():
    ear = reconstruct(PORTRAIT)
    hera.show_photo()
    (background,) = cameras(ear)[0].data.background_images
    assert tuple(background.image.size) == (640, 720)
    assert background.rotation == 0


def check_both_ears_of_a_person_are_made_and_attached_together():
    from PIL import Image, ImageOps

    sample = Image.open(FILES["sample"])
    ImageOps.mirror(sample.resize((560, 720))).save(SCRATCH / "left.png")
    hera.choose_photo(filepath=FILES["sample"])
    hera.add_photos(directory=str(SCRATCH), files=[{"name": "left.png"}])
    right = reconstruct(None)
    left = bpy.data.objects["Ear.L"]
    assert right.name == "Ear.R"
    assert abs(height(left) - height(right)) < 0.001

    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.075, segments=48, ring_count=32)
    ball = active()
    bpy.context.view_layer.objects.active = right
    keys(left)["Shape 01"].value = 2.5
    hera.attach(head=ball.name, place=False, mirror=True)
    joined = active()
    assert left.hide_render
    before = surface(joined)
    joined.hera.side = "LEFT"
    joined.hera.shape_01 += 1
    moved = before[np.linalg.norm(surface(joined) - before, axis=1) > 1e-6]
    assert len(moved) > EAR_VERTICES / 2
    assert (moved[:, 0] > 0).all(), "the left ear's slider moves the left side alone"
