"""What the extension remembers of a crash or a failed GPU, and the button that forgets it."""

import importlib
import os
import sys
import tempfile
from unittest import mock

import bpy
from helpers import PACKAGE, reconstruct


def check_a_crash_is_remembered_until_the_gpu_is_given_another_chance():
    session = sys.modules[PACKAGE].session
    verdicts = importlib.import_module(f"{PACKAGE}.engine.reconstruction.gpu.verdicts")
    job = importlib.import_module(f"{PACKAGE}.engine.jobs.job").Job([])

    def device_of_the_next_job():
        session.worker().submit(job)
        return session.worker()._unfinished_job.device

    assert device_of_the_next_job() == "auto"
    session.worker()._process.kill()
    session.worker().wait()
    reconstruct()
    session.close()  # as Esc does
    assert device_of_the_next_job() == "cpu"

    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, XDG_CACHE_HOME=cache):
        verdicts.remember("a GPU", "It crashed.")
        assert verdicts.standing_verdicts()
        assert bpy.ops.hera.retry_gpu() == {"FINISHED"}
        assert not verdicts.standing_verdicts()
    assert device_of_the_next_job() == "auto"
    session.close()
