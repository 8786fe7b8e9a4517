"""The ears that release 0.1 saved still work."""

from pathlib import Path

import bpy
import numpy as np
from as_shown import apply_all, assert_alike, sort_elements
from helpers import (
    FILES,
    activate,
    active,
    exported,
    hera,
    keys,
    landmarks,
    measures,
    only_row,
    refusal,
    slider_values,
    state,
    surface,
    through_camera,
)


def check_an_ear_saved_by_release_0_1():
    released = Path(FILES["released"])
    bpy.ops.wm.open_mainfile(filepath=str(released / "ears.blend"))
    ear = bpy.data.objects["Ear.L"]
    activate(ear)
    saved = only_row(released / "measures_at_save.csv")
    assert saved.items() <= measures().items()

    (view,) = state(ear)["views"]
    other = state(ear)["ears"][1]
    assert hera.refit() == hera.bake() == {"FINISHED"}
    for landmark, pixel in view["pins"].items():
        assert np.abs(through_camera(ear, view["size"])[int(landmark)] - pixel).max() < 3
    assert hera.add_other_ear(index=1) == {"FINISHED"}
    assert np.abs(through_camera(active(), view["size"]) - other["landmarks"]).max() < 0.5
    assert abs(float(measures()["d2_mm"]) - other["measures"]["d2"]) < 0.02


def released_ear(name="Ear.L"):
    bpy.ops.wm.open_mainfile(filepath=str(Path(FILES["released"]) / "ears.blend"))
    ear = bpy.data.objects[name]
    ear.hide_set(False)
    activate(ear)
    return ear


def check_its_correction_stays_until_its_pins_are_removed():
    ear = released_ear()
    saved = surface(ear)
    is_far = np.linalg.norm(saved - landmarks(ear)[int(*state(ear)["views"][0]["pins"])], axis=1) > 0.015
    shape = slider_values(ear)
    correction = state(ear)["correction"]
    hera.refit()
    assert np.abs(surface(ear) - saved)[is_far].max() < 1e-6
    (view,) = state(ear)["views"]
    hera.pin(landmark=53, pixel=through_camera(ear, view["size"])[53] + [5, 0])
    assert (slider_values(ear) == shape).all()
    hera.refit(remove_pins=True)
    assert np.abs(slider_values(ear) - (shape - correction)).max() < 1e-5


def check_its_five_sliders_move_the_40_and_the_others_are_added():
    ear = released_ear()
    rows = np.array(state(ear)["features"])
    before = rows @ slider_values(ear)
    assert abs(ear.hera.width - before[3]) < 1e-5
    ear.hera.width += 1
    assert np.abs(rows @ slider_values(ear) - before - [0, 0, 0, 1, 0]).max() < 1e-3
    top = landmarks(ear)[:, 2].max()
    ear.hera.pointed_tip = 1
    assert keys(ear).keys()[42:] == ["Pointed Tip"]
    assert landmarks(ear)[:, 2].max() > top + 0.005
    hera.low_poly()
    assert abs(active().hera.width - before[3] - 1) < 1e-3
    assert active().hera.pointed_tip == 1


def check_its_joined_head_keeps_its_sliders_and_takes_a_new_ear():
    released_ear()
    head = bpy.data.objects["Head with Ears"]
    before = surface(head)
    keys(head)["Shape 01"].value += 1
    assert np.abs(surface(head) - before).max() > 1e-4
    hera.attach(head=head.name)
    assert [key.name for key in keys(active()) if key.name.startswith("Shape 01")] == ["Shape 01"]
    assert "Pointed Tip" in keys(active())


def without_its_model(ear):
    ear.data["hera"] = ear.data["hera"].replace(state(ear)["ears"][0]["model"], "a model that is gone")


def without_its_landmarks(ear):
    bpy.data.batch_remove(ear.children_recursive)


def check_its_ears_are_the_same_after_a_transform_is_applied():
    for name, lose in (("Ear.L", without_its_model), ("Ear.L", without_its_landmarks), ("Ear.L Low-Poly", None)):
        ear = released_ear(name)
        before = exported()
        if lose:
            lose(ear)
        ear.rotation_euler = (1, 2, 3)
        apply_all(ear)
        assert_alike(exported(), before)
        assert measures()["scale"] == "measured"
        ear.scale = (-1.2, 1.2, 1.2)
        apply_all(ear)
        assert (measures()["side"], measures()["scale"]) == ("right", "assumed")
        hera.set_size(millimetres=66)
        assert (measures()["d5_mm"], measures()["scale"]) == ("66.0", "measured")


def check_its_ear_is_the_same_after_its_keys_are_applied():
    released_ear()
    before = exported()
    bpy.ops.object.shape_key_remove(all=True, apply_mix=True)
    assert_alike(exported(), before)


def check_its_sorted_ear_is_refused():
    sort_elements(released_ear())
    assert refusal(exported)


def check_its_low_poly_ear_keeps_its_correction():
    cage = released_ear("Ear.L Low-Poly")
    assert np.abs(state(cage)["correction"]).max() > 0.05
    before = slider_values(cage)
    hera.refit()
    assert np.abs(slider_values(cage) - before).max() < 1e-3
