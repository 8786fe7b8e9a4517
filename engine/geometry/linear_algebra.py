"""Large products and solves, on the OpenBLAS that SciPy carries.

Blender's own NumPy may have no BLAS, and is then many times slower. SciPy is slow to import, so small ones are left to
NumPy.
"""

import numpy as np

from .arrays import Array

_LARGE = 3e6  # multiplications


def product(left: Array, right: Array) -> Array:
    """The product of two matrices of one float type."""
    if left.size * right.shape[1] < _LARGE:
        return left @ right
    from scipy.linalg.blas import get_blas_funcs

    # BLAS reads columns. It is asked for the product's transpose, so that nothing has to be copied.
    first, is_first_turned = _by_columns(right.T)
    second, is_second_turned = _by_columns(left.T)
    gemm = get_blas_funcs("gemm", (first, second))
    return gemm(1.0, first, second, trans_a=is_first_turned, trans_b=is_second_turned).T


def gram(rows: Array) -> Array:
    """The (K, K) product of (N, K) rows' transpose with the rows, in half the time of any other."""
    if rows.size * rows.shape[1] < _LARGE:
        return rows.T @ rows
    from scipy.linalg.blas import get_blas_funcs

    upper = get_blas_funcs("syrk", (rows,))(1.0, rows.T)
    return upper + np.triu(upper, 1).T


def solve(matrix: Array, right_side: Array) -> Array:
    """The float64 x for which a (K, K) matrix times x is the right side."""
    if matrix.size * len(matrix) < _LARGE:
        return np.linalg.solve(matrix, right_side)
    from scipy.linalg import lu_factor, lu_solve

    return lu_solve(lu_factor(matrix, check_finite=False), right_side, check_finite=False)


def _by_columns(matrix: Array) -> tuple[Array, bool]:
    """Return the matrix or its transpose, whichever lies in memory column by column, and whether it is the second."""
    return (matrix, False) if matrix.flags.f_contiguous else (matrix.T, True)
