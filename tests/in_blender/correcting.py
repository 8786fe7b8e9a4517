"""Correcting an ear against its photo."""

import bpy
import numpy as np
from helpers import (
    activate,
    active,
    empties,
    hera,
    keys,
    landmarks,
    reconstruct,
    state,
    surface,
    through_camera,
)


def check_the_camera_lines_up_however_the_ear_is_placed():
    ear = reconstruct()
    assert np.abs(through_camera(ear) - state(ear)["ears"][0]["landmarks"]).max() < 0.05
    ear.location = (1, 2, 3)
    ear.rotation_euler = (0.3, 1, 2)
    ear.scale = (3, 3, 3)
    hera.show_photo()
    assert np.abs(through_camera(ear) - state(ear)["ears"][0]["landmarks"]).max() < 0.05
    assert bpy.context.scene.camera is None


def check_pins_hold_and_can_be_removed():
    ear = reconstruct()
    fitted = surface(ear)
    fitted_landmarks = landmarks(ear)
    before = through_camera(ear)
    wanted = {16: before[16] + [4, 16], 5: before[5] + [-9, -9]}
    for landmark, pixel in wanted.items():
        hera.pin(landmark=landmark, pixel=pixel)
    supple = through_camera(ear)
    assert np.abs(supple[list(wanted)] - list(wanted.values())).max() < 0.5
    is_far = np.linalg.norm(fitted[:, None] - fitted_landmarks[list(wanted)], axis=2).min(1) > 0.015
    assert np.abs(surface(ear) - fitted)[is_far].max() < 1e-6

    # The inner landmarks, from 35 on, move less in a stiffer ear.
    bpy.context.scene.hera.stiffness = 1
    assert np.abs(through_camera(ear) - before)[35:].mean() < np.abs(supple - before)[35:].mean()

    hera.pin(landmark=5, remove=True)
    assert list(state(ear)["views"][0]["pins"]) == ["16"]
    hera.refit(remove_pins=True)
    assert np.abs(surface(ear) - fitted).max() < 1e-6
    assert "Correction" not in keys(ear)
    assert np.abs(through_camera(ear) - before).max() < 0.05


def check_refit_follows_a_moved_empty_with_the_objects_own_keys():
    ear = reconstruct()
    # As if from another model, whose first modes run the other way.
    carrier = empties(ear)[0].parent
    for obj in (ear, carrier):
        basis, *modes = keys(obj)[:6]
        for key in modes:
            for rest, point in zip(basis.points, key.points, strict=True):
                point.co = 2 * rest.co - point.co
        obj.data.update()
    ear.hera.lobe_size = 2
    empties(ear)[16].location.z -= 0.003
    wanted = through_camera(ear)[16]
    activate(empties(ear)[16])
    hera.refit()
    assert active() == ear
    assert np.abs(through_camera(ear)[16] - wanted).max() < 0.5
    assert np.linalg.norm(surface(ear) - landmarks(ear)[16], axis=1).min() < 1e-6
