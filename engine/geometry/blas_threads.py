"""Holds BLAS to one thread. Our products are small, and its idle threads spin on the cores that the networks need."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The caller's own setting comes back afterwards."""
    with _controller(has_scipy="scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"):
        yield


@cache
def _controller(has_scipy: bool) -> ThreadpoolController:
    """It knows the libraries that are loaded when it is made, and SciPy brings one more."""
    return ThreadpoolController()
