"""How training uses a machine: its memory, its cores and its GPUs. The containers and the GPUs here are mocks."""

import os
import pickle
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hera_engine import parallel
from hera_engine.learning.mapped_arrays import map_npz
from hera_engine.learning.synthetic.picture import EarLabel, Picture, load_pictures, save_pictures
from hera_engine.learning.training import loop, renderer, world
from hera_engine.learning.training.by_reference import ByReference
from hera_engine.learning.training.paper.photo_set import PhotoSet, cut_out_ears
from hera_engine.learning.training.shipped.detector_batches import DetectorBatches
from hera_engine.learning.training.shipped.encoder_batches import EncoderBatches
from hera_engine.learning.training.shipped.lookalikes import Lookalike
from hera_engine.learning.training.shipped.sources import Sources
from hera_engine.learning.training.shipped.surface_batches import SurfaceBatches
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

CPU = world.World(device=torch.device("cpu"))
GPU = world.World(device=torch.device("cuda", 0))
SMALL_PICKLE = 50_000  # bytes; less than one picture


def plan(folder, **options):
    return loop.Plan(steps=2, batch=8, rate_at=float, seed=0, scratch=folder, **options)


def assert_same(batch, expected):
    assert batch.keys() == expected.keys()
    for name, values in expected.items():
        assert np.array_equal(batch[name], values), name


@pytest.fixture
def sources(model, photo, sample_ear, tmp_path):
    """The sample stands in for every kind of picture. The renders come from a shard, and the photos from memory."""
    label = EarLabel.of(model, sample_ear.side, sample_ear.pose, sample_ear.surface, is_clear=True)
    real = Picture(np.array(photo.convert("RGBA")), [label])
    save_pictures(tmp_path / "shard.npz", [replace(real, cover=np.array(photo.convert("L")))] * 5)
    renders = load_pictures(tmp_path / "shard.npz", model)
    scene = np.array(photo)
    return Sources(renders, renders, [scene], [scene], [[real]], [[real]], [Lookalike(scene, label.window)])


def test_the_recipes_batches_travel_without_their_pictures(sources, model, tmp_path):
    for batches in (DetectorBatches(sources), EncoderBatches(sources, model), SurfaceBatches(sources, model)):
        sent = pickle.dumps(ByReference(batches, tmp_path / type(batches).__name__))
        assert len(sent) < SMALL_PICKLE
        received = pickle.loads(sent).value
        assert_same(received(np.random.default_rng(1), 8), batches(np.random.default_rng(1), 8))
    photos_size = sources.real[0][0].image.nbytes + sources.faces[0].nbytes
    assert (tmp_path / "DetectorBatches").stat().st_size < 1.1 * photos_size, "the renders stay in their shard"


def test_batches_are_developed_on_the_device_that_trains(sources, model, tmp_path, monkeypatch):
    """torch's meta device stands in for a GPU. It refuses tensors of another device, and any look at a value."""

    def rasterise(xyz, triangles, count, size, fronts_only):  # The real one's sizes depend on values.
        pixels = xyz.new_empty(9, dtype=int)
        return renderer._Fragments(xyz.new_empty(count * size[0] * size[1]), pixels, pixels.expand(3, -1))

    monkeypatch.setattr(renderer, "_rasterise", rasterise)
    elsewhere = world.World(device=torch.device("meta"))
    for batches in (DetectorBatches(sources), EncoderBatches(sources, model), SurfaceBatches(sources, model)):
        (batch,) = loop._remaining_batches(batches, plan(tmp_path), elsewhere, steps_done=1)
        assert all(values.is_meta for values in batch.values())


def test_a_draft_that_a_loader_has_packed_gives_the_same_batch(sources, model, tmp_path):
    for batches in (DetectorBatches(sources), EncoderBatches(sources, model), SurfaceBatches(sources, model)):
        (packed,) = loop._loaded(batches.packed_draft, plan(tmp_path, cpu_loaders=1), CPU, steps_done=1)
        (expected,) = loop._remaining_batches(batches, plan(tmp_path), CPU, steps_done=1)
        for name, values in batches.develop_packed(packed, CPU.device).items():
            assert (values.float() - expected[name].float()).abs().mean() < 1e-3, name


def test_the_papers_batches_travel_without_their_crops(labelled, tmp_path, rng):
    cut_out_ears([labelled / "left.jpg"], tmp_path, 224)
    photos = PhotoSet(tmp_path, 224, rotated=True, seed=0)
    photos(rng, 2)  # A run draws its preview before it starts its loaders.
    assert len(pickle.dumps(photos)) < SMALL_PICKLE


def test_a_spawned_loader_gives_the_same_batches_and_leaves_no_file(sources, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    batches = DetectorBatches(sources)
    expected = list(loop._remaining_batches(batches, plan(scratch), CPU, steps_done=0))
    monkeypatch.setattr(world, "usable_cores", lambda: 2)
    monkeypatch.setattr(loop, "DataLoader", partial(loop.DataLoader, multiprocessing_context="spawn"))
    spawned = loop._remaining_batches(batches, plan(scratch, cpu_loaders=1), CPU, steps_done=0)
    for batch, wanted in zip(spawned, expected, strict=True):
        assert_same(batch, wanted)
        assert len(list(scratch.iterdir())) == 1
    assert list(scratch.iterdir()) == []


@given(seed=st.integers(0, 99), dtype=st.sampled_from(["u1", "<f2", ">f8"]), view=arrays.basic_indices((9, 20, 30)))
def test_any_view_of_any_array_comes_back(tmp_path_factory, seed, dtype, view):
    folder = tmp_path_factory.mktemp("views")
    values = np.random.default_rng(seed).integers(255, size=(9, 20, 30)).astype(dtype)
    np.savez(folder / "a.npz", plain=values, fortran=np.asfortranarray(values))
    sent = [each[view] for each in (values, np.asfortranarray(values), *map_npz(folder / "a.npz").values())]
    for received in pickle.loads(pickle.dumps(ByReference(sent, folder / "scratch"))).value:
        assert np.array_equal(received, values[view])


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "6400000 100000"}, 8),
        ("0::/job/step", {"job/cpu.max": "200000 100000", "job/step/cpu.max": "400000 100000"}, 2),
        ("4:cpu,cpuacct:/docker/a\n0::/", {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ("1:cpu:/\n3:cpuset:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, groups, files, cores):
    for name, text in (files | {"own": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(parallel, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(parallel, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(8), raising=False)
    assert parallel.usable_cores() == cores


@pytest.mark.parametrize(("cores", "processes", "loaders"), [(1, 1, 0), (6, 1, 5), (12, 4, 2), (128, 1, 16)])
def test_loaders_and_threads_keep_to_the_usable_cores(tmp_path, monkeypatch, cores, processes, loaders):
    threads = []
    monkeypatch.setattr(world, "usable_cores", lambda: cores)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 128)
    monkeypatch.setattr(torch, "set_num_threads", threads.append)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", str(processes))
    with world.joined():
        assert loop._loader_count(plan(tmp_path), GPU) == loaders
    assert threads == [cores // processes]


@pytest.mark.parametrize(("has_nccl", "backend"), [(True, "nccl"), (False, "gloo")])
def test_gpus_use_gloo_where_there_is_no_nccl(monkeypatch, has_nccl, backend):
    started = []
    distributed = SimpleNamespace(
        is_nccl_available=lambda: has_nccl,
        init_process_group=lambda name, timeout: started.append(name),
        get_rank=lambda: 0,
        get_world_size=lambda: 2,
        destroy_process_group=lambda: None,
    )
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr(world, "distributed", distributed)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "set_device", lambda device: None)
    with world.joined():
        assert started == [backend]


@pytest.mark.parametrize(("generation", "has_bfloat16"), [(7, False), (8, True)])
def test_a_gpu_that_only_emulates_bfloat16_does_without(tmp_path, monkeypatch, generation, has_bfloat16):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: SimpleNamespace(major=generation))
    monkeypatch.setattr(torch.cuda, "_check_bf16_tensor_supported", lambda device: True)
    assert loop._uses_bfloat16(plan(tmp_path), GPU) == has_bfloat16
