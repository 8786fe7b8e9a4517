"""The ears of a scanned head. It is in the training data."""

import bpy
import numpy as np
from helpers import FILES, active, hera, landmarks, last_message, measures, refusal, select_only
from scanning import distance_to


def check_both_ears_of_a_head_in_mm_lie_on_it():
    bpy.ops.wm.ply_import(filepath=FILES["data"] + "/meshes/heads/tub_head.ply")
    scan = active()
    scan.location = (300, 20, -50)
    scan.rotation_euler = (0.4, 2.0, 1.0)
    assert hera.fit_scan(scan=scan.name) == {"FINISHED"}
    ears = [bpy.data.objects[name] for name in ("Ear.L", "Ear.R")]
    assert active() in ears
    assert max(distance_to(scan, ear) for ear in ears) < 0.15

    row = measures()
    assert row["scale"] == "measured"
    assert row["estimated"] == "theta1"
    assert 55 < float(row["d5_mm"]) < 75
    assert 0 < float(row["d3_error_mm"]) < 3

    ear = active()
    hera.hrtf_head()
    assert "Reference is tub_head" in last_message()
    assert "mirror image" not in last_message()
    select_only(ear)
    before = landmarks(ear)
    ear.hera.lobe_size += 1
    assert np.abs(landmarks(ear) - before).max() > 0.5
    assert "no such photo" in refusal(hera.bake)
    for operator in (hera.refit, hera.mirror, hera.low_poly):
        assert operator() == {"FINISHED"}
