"""Times our renderer and training step beside the paper's stack. It also runs on Python 3.9 and torch 2.0.

python -m benchmarks.training [--batch 32] [--bf16-batch N]
"""

from __future__ import annotations

import argparse
import importlib.util
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from engine.ear import landmarks
from engine.ear.ear_model import FILE_NAME, EarModel
from engine.ear.linear_basis import decode
from engine.ear.window import CROP_SIZE, Window, resting_pose
from engine.geometry.camera import place
from engine.learning.training import renderer
from engine.learning.training.paper.autoencoder import Autoencoder, ImageNetEncoder
from engine.learning.training.paper.presets import PRESETS
from engine.learning.training.step import Stepper

from .timing import seconds

SIZE = 224  # pixels, as in the paper
RATE = 1e-5
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ON_GPU = DEVICE.type == "cuda"
MODEL = EarModel.load(Path(__file__).resolve().parents[1] / "weights" / FILE_NAME)
_POSE_SPREAD = (15, 10, 30, 3, 3, 0.1)  # about the resting pose, for the first fields of `Pose`
_GPU_REPEAT_FACTOR = 10
_GPU_WARM_UPS = 3

Work = Callable[[], object]


def rendering(render: renderer.Renderer, count: int) -> Work:
    """Prepare a forward and backward pass over random ears, in random poses that fill the picture as in training."""
    torch.manual_seed(0)
    rest = resting_pose(MODEL.mean[MODEL.mesh.landmarks], Window.whole_crop())
    pose_size = len(_POSE_SPREAD)
    poses = torch.tensor(rest[:pose_size]).float() + torch.randn(count, pose_size) * torch.tensor(_POSE_SPREAD)
    shapes = torch.randn(count, len(MODEL.modes))
    vertices = decode(torch.tensor(MODEL.mean), torch.tensor(MODEL.modes), shapes)
    in_view = (place(vertices, poses, renderer.TORCH) * SIZE / CROP_SIZE).to(DEVICE).requires_grad_()
    colours = torch.rand_like(in_view).requires_grad_()
    triangles = torch.tensor(MODEL.mesh.triangles, device=DEVICE).long()

    def forward_and_backward() -> None:
        images, _ = render(in_view, colours, triangles, SIZE)
        images.square().mean().backward()

    return forward_and_backward


def network_and_batch(render: renderer.Renderer, count: int, size: int = SIZE) -> tuple[Autoencoder, dict[str, Tensor]]:
    """Make the paper's autoencoder with random weights, and a batch of noise. Both are the same at every call."""
    torch.manual_seed(0)
    encoder = ImageNetEncoder(MODEL, len(MODEL.modes), has_landmarks=True)
    network = Autoencoder(encoder, MODEL, MODEL.modes, PRESETS["paper"], render)
    batch = {
        "images": torch.randint(256, (count, size, size, 3), dtype=torch.uint8),
        "landmarks": CROP_SIZE * torch.rand(count, landmarks.COUNT, 2),
        "is_labelled": torch.ones(count),
    }
    return network, batch


def our_step(count: int, half: bool) -> Work:
    network, batch = network_and_batch(renderer.render, count)
    stepper = Stepper(network, DEVICE, half)
    return lambda: stepper(batch, RATE)


def papers_step(render: renderer.Renderer, count: int) -> Work:
    """Prepare a step of the same network and losses in plain eager torch, as the paper ran them."""
    network, batch = network_and_batch(render, count)
    optimiser = torch.optim.Adam(network.to(DEVICE).parameters(), RATE)

    def step() -> None:
        on_device = {name: values.to(DEVICE).float() for name, values in batch.items()}
        on_device["images"] = on_device["images"].permute(0, 3, 1, 2).contiguous()
        optimiser.zero_grad()
        network.total(network.losses(on_device)).backward()
        optimiser.step()

    return step


def report(name: str, work: Work, count: int, repeats: int, warm_ups: int = 1) -> float:
    """Print and return the seconds for one of the `count` images. A GPU is fast enough to be timed more often."""

    def work_and_wait() -> None:
        work()
        torch.cuda.synchronize()

    if ON_GPU:
        per_image = seconds(work_and_wait, _GPU_REPEAT_FACTOR * repeats, _GPU_WARM_UPS) / count
    else:
        per_image = seconds(work, repeats, warm_ups) / count
    print(f"{name:34}{1000 * per_image:10.2f} ms an image {1 / per_image:9.2f} images/s", flush=True)
    return per_image


def peak_bytes() -> int:
    if ON_GPU:
        return torch.cuda.max_memory_allocated()
    import resource  # Windows has none.

    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def compare_with_pytorch3d(count: int, our_rendering_time: float, our_step_time: float) -> None:
    if importlib.util.find_spec("pytorch3d") is None:
        print("PyTorch3D is not installed, so there is nothing to compare with.")
        return
    from engine.learning.training.pytorch3d_renderer import render

    # On a CPU it takes seconds an image, so it warms up on one image and is timed once.
    warm_up = rendering(render, count=1)
    warm_up()
    rendering_time = report("Rendering, PyTorch3D", rendering(render, count), count, repeats=1, warm_ups=0)
    step_time = report("Training step, PyTorch3D, fp32", papers_step(render, count), count, repeats=1, warm_ups=0)
    rendering_ratio = rendering_time / our_rendering_time
    step_ratio = step_time / our_step_time
    print(f"Rendering is {rendering_ratio:.0f} times as fast, and a step {step_ratio:.1f} times.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--bf16-batch", type=int, help="smaller, for a CPU that only emulates bfloat16")
    arguments = parser.parse_args()
    count = arguments.batch
    bf16_count = arguments.bf16_batch or count

    torch.backends.cudnn.allow_tf32 = False  # TF32 would not be equal precision.
    torch.backends.cudnn.benchmark = True
    where = torch.cuda.get_device_name() if ON_GPU else f"{torch.get_num_threads()} CPU threads"
    print(f"torch {torch.__version__} on {where}; {len(MODEL.mesh.triangles)} triangles, {SIZE} px, batch {count}")

    step_time = report("Training step, ours, fp32", our_step(count, half=False), count, repeats=5)
    rendering_time = report("Rendering, ours", rendering(renderer.render, count), count, repeats=9)
    print(f"Peak memory so far: {peak_bytes() / 1e9:.2f} GB")
    report(f"Training step, ours, bf16, batch {bf16_count}", our_step(bf16_count, half=True), bf16_count, repeats=1)
    compare_with_pytorch3d(count, rendering_time, step_time)


if __name__ == "__main__":
    main()
