"""Chooses the ONNX Runtime to require. All else is in pyproject.toml.

`onnxruntime-gpu` installs the same files as `onnxruntime` under another name, so requiring the second would overwrite
the first. A requirement cannot say "either".
"""

import sysconfig
from importlib import metadata

from setuptools import setup

LIBRARIES = [
    "av>=19",
    "numpy>=1.24",
    "pi-heif>=1.0",
    "pillow>=11.3",
    "scipy>=1.13",
    "threadpoolctl>=3",
    "tqdm",
    "trimesh>=4.4",
]


def runtime() -> str:
    # pip hides the environment's packages from a build, but runs it with the environment's own Python.
    has_cuda_build = any(metadata.distributions(name="onnxruntime-gpu", path=[sysconfig.get_path("platlib")]))
    return "onnxruntime-gpu" if has_cuda_build else "onnxruntime"


setup(install_requires=[*LIBRARIES, f"{runtime()}>=1.23"])
