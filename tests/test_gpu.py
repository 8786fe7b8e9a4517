"""A GPU must help, or stay out of the way. The GPUs here are fakes: see `fake_gpu/`."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hera_engine.errors import HeraError
from hera_engine.jobs.batch.pools import LocalPool
from hera_engine.jobs.job import Job
from hera_engine.jobs.worker.client import Worker
from hera_engine.reconstruction import runtime, sessions
from hera_engine.reconstruction.gpu import insisted, optional, providers, verdicts
from hera_engine.reconstruction.runtime import Runtime
from hera_engine.weight_files import DETECTOR_FILE, ENCODER_FILE, SHIPPED_WEIGHTS

FILES = {"detector": SHIPPED_WEIGHTS / DETECTOR_FILE, "encoder": SHIPPED_WEIGHTS / ENCODER_FILE}
PICTURE = np.random.default_rng(0).integers(256, size=(128, 128, 3), dtype=np.uint8)
CPU_SECONDS = 0.06  # what a run on the CPU is made to report


class FakeGpu:
    def __init__(self, script):
        self.script = script
        self.behave()

    def behave(self, **behaviours):
        self.script.write_text(json.dumps(behaviours))

    def providers(self):
        return [f"{name}ExecutionProvider" for name in json.loads(self.script.read_text())]

    def openings(self):
        log = self.script.with_suffix(".log")
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


@pytest.fixture
def gpu(tmp_path, monkeypatch):
    fake = FakeGpu(tmp_path / "gpu.json")
    monkeypatch.setenv("FAKE_GPU", str(fake.script))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(Path(__file__).parent / "fake_gpu")
    monkeypatch.setattr(sessions.onnxruntime, "get_available_providers", fake.providers)
    monkeypatch.setattr(providers, "_webgpu_devices", list)
    really_run = Runtime._run_on_cpu
    monkeypatch.setattr(Runtime, "_run_on_cpu", lambda *given: (really_run(*given)[0], CPU_SECONDS))
    return fake


@pytest.fixture(scope="module")
def expected():
    return Runtime(FILES, "cpu", 1).run("detector", PICTURE)[0]


def worked(networks=("detector",), threads=1, runs=20):
    """A runtime on `auto` that has done enough for a trial, and has had the time to hold each."""
    auto = Runtime(FILES, "auto", threads)
    for _ in range(runs):
        for network in networks:
            auto.run(network, PICTURE)
            with auto._optional_gpu._in_use:
                pass
    return auto


def reasons():
    return " ".join(verdict.reason for verdict in verdicts.standing_verdicts().values())


def test_a_network_is_loaded_when_it_is_first_run(monkeypatch):
    opened = []
    monkeypatch.setattr(
        runtime, "open_session", lambda *given: opened.append(given[0]) or sessions.open_session(*given)
    )
    cpu = Runtime(FILES, "cpu", 1)
    assert opened == []
    cpu.run("detector", PICTURE)
    cpu.run("detector", PICTURE)
    assert len([path for path in opened if path.name.startswith("detector")]) == 1
    assert not any(path.name.startswith("encoder") for path in opened)


def test_a_users_damaged_network_is_refused_at_once(tmp_path):
    (tmp_path / "mine.onnx").write_text("notes")
    with pytest.raises(HeraError, match=r"mine\.onnx"):
        Runtime({"encoder": tmp_path / "mine.onnx"})


def test_a_few_photos_do_not_even_look_for_a_gpu(gpu, monkeypatch):
    monkeypatch.setattr(optional, "available_providers", lambda: pytest.fail("It looked."))
    assert worked(runs=10).description == "CPU"


def test_without_a_gpu_nothing_is_started_or_stored(gpu, monkeypatch):
    monkeypatch.setattr(optional, "GpuProcess", lambda *_, **__: pytest.fail("It started a process."))
    assert worked().description == "CPU"
    assert not verdicts.cache_folder().exists()


def test_a_faster_gpu_takes_over_until_it_falls_behind(gpu):
    in_floats = sessions.open_session(FILES["detector"], sessions.session_options(threads=1))
    expected = sessions.run_session(in_floats, {"images": PICTURE.transpose(2, 0, 1)[None]})[0][0]
    gpu.behave(CUDA="fast")
    auto = worked()
    assert auto.run("detector", PICTURE)[0] == pytest.approx(expected, abs=1e-4)
    assert auto.description == "GPU (CUDA)"
    assert gpu.openings()[0]["preloaded"]
    assert reasons() == ""
    gpu.behave(CUDA="slow")
    for _ in range(2):
        auto.run("detector", PICTURE)
    assert auto.description == "CPU"


@pytest.mark.parametrize(
    ("behaviour", "reason"),
    [
        ("slow", "where the CPU took 60"),
        ("crashes", "code was 11"),
        ("wrong", "other results"),
        ("absent", "not start"),
    ],
)
def test_a_gpu_that_fails_its_trial_is_not_opened_again(gpu, behaviour, reason):
    gpu.behave(CUDA=behaviour)
    assert worked().description == "CPU"
    assert reason in reasons()
    assert worked(threads=2).description == "CPU"
    assert len(gpu.openings()) == 1


def test_a_gpu_that_is_no_faster_is_tried_again_only_against_fewer_threads(gpu):
    gpu.behave(CUDA="no faster")
    for threads, processes in [(2, 1), (2, 1), (1, 2)]:
        assert worked(FILES, threads, runs=11).description == "CPU"
        assert len({opening["pid"] for opening in gpu.openings()}) == processes


def test_no_run_waits_for_a_trial_and_no_other_program_repeats_it(gpu):
    gpu.behave(CUDA="hangs")
    auto = Runtime(FILES, "auto", 1)
    while not gpu.openings():
        auto.run("detector", PICTURE)
        time.sleep(0.02)
    auto.run("detector", PICTURE)
    assert auto._optional_gpu._in_use.locked()
    assert worked().description == "CPU"
    assert len(gpu.openings()) == 1
    auto._optional_gpu._process.stop()
    with auto._optional_gpu._in_use:
        assert auto.description == "CPU"


@pytest.mark.parametrize(("behaviour", "reason"), [("crashes", "crashed"), ("hangs", "no answer"), ("raises", "lost")])
def test_the_cpu_redoes_the_run_of_a_gpu_that_fails_at_work(gpu, expected, monkeypatch, behaviour, reason):
    gpu.behave(CUDA="fast")
    auto = worked()
    child = auto._optional_gpu._process._child
    monkeypatch.setattr(optional, "_LONGEST_RUN_SECONDS", 1.0)
    gpu.behave(CUDA=behaviour)
    assert (auto.run("detector", PICTURE)[0] == expected).all()
    assert auto.description == "CPU, after the GPU failed"
    assert reason in reasons()
    assert child.poll() is not None


def test_a_program_that_ends_during_a_trial_does_not_blame_the_gpu(gpu):
    gpu.behave(CUDA="hangs")
    program = """
import os, pathlib, numpy
from hera_engine.reconstruction.runtime import SHIPPED_WEIGHTS, Runtime
auto = Runtime({"detector": SHIPPED_WEIGHTS / "detector.onnx"}, threads=1)
while not pathlib.Path(os.environ["FAKE_GPU"]).with_suffix(".log").exists():
    auto.run("detector", numpy.zeros((128, 128, 3)))
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True, timeout=60)
    assert reasons() == "CUDA's trial has not finished."


def test_the_time_limit_is_for_a_run_and_not_for_a_job(gpu, monkeypatch):
    gpu.behave(CUDA="slow")
    forced = Runtime(FILES, "gpu")
    monkeypatch.setattr(insisted, "_LONGEST_RUN_SECONDS", 1.6)
    for _ in range(5):
        forced.run("detector", PICTURE)
    gpu.behave(CUDA="hangs")
    with pytest.raises(HeraError, match=r"could not run on the GPU.*no answer in 1\.6 s"):
        forced.run("detector", PICTURE)


def test_the_next_provider_follows_one_that_fails(gpu):
    gpu.behave(CUDA="absent", CoreML="fast")
    assert worked().description == "GPU (CoreML)"
    assert Runtime(FILES, "gpu").description == "GPU (CoreML)"


def test_coreml_keeps_each_network_in_a_cache_of_its_own_and_drops_half_of_one(gpu):
    gpu.behave(CoreML="fast")
    Runtime(FILES, "gpu").run("encoder", PICTURE)
    detector, encoder = (Path(opening["ModelCacheDirectory"]) for opening in gpu.openings())
    for folder in (detector, encoder):
        (folder / "compiled").touch()
    (encoder / "whole").unlink()
    Runtime(FILES, "gpu").run("encoder", PICTURE)
    assert (detector / "compiled").exists()
    assert not (encoder / "compiled").exists()


def test_insisting_on_a_missing_gpu_is_an_error(gpu):
    with pytest.raises(HeraError, match="No GPU was found"):
        Runtime(FILES, "gpu")


def test_a_verdict_lapses_and_a_damaged_file_holds_none(gpu, monkeypatch):
    verdicts.remember("a GPU", "It crashed.")
    assert reasons() == "It crashed."
    next_month = time.time() + 30 * 24 * 3600
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda: next_month)
        assert reasons() == ""
    (file,) = verdicts.cache_folder().iterdir()
    for damaged in ["", "[1]", '{"a GPU": 1}', '{"a GPU": ["why", "when"]}']:
        file.write_text(damaged)
        assert reasons() == ""


def test_one_worker_of_a_batch_owns_the_gpu(gpu):
    gpu.behave(CUDA="fast")
    with closing(LocalPool(2)) as pool:
        waits = [pool.submit(Job([], device="gpu")) for _ in range(4)]
        assert {wait().device for wait in waits} == {"GPU (CUDA)", "CPU"}
    assert len(gpu.openings()) == 1


def test_a_worker_that_has_crashed_stays_off_the_gpu():
    worker = Worker()
    worker.submit(Job([]))
    os.kill(worker._process.pid, 9)
    worker.wait()
    worker.stop()  # as Esc does
    worker.submit(Job([]))
    assert worker._unfinished_job.device == "cpu"
    worker.stop()
