"""BLAS and batched LU, with the names of the array API standard where it has them. See docs/linalg.md."""

from __future__ import annotations

from okl import _dtypes, _okl
from okl._array import Array
from okl._creation import astype, empty, eye
from okl._errors import ArgumentError
from okl._linear_algebra import matmul, tensordot, vecdot
from okl._manipulation import broadcast_shapes, broadcast_to, matrix_transpose
from okl._matrices import cross, diagonal, matrix_norm, matrix_power, trace, vector_norm

__all__ = [
    "LU", "cross", "diagonal", "gemm", "gemv", "inv", "matmul", "matrix_norm", "matrix_power",
    "matrix_transpose", "nrm2", "outer", "solve", "solve_banded", "tensordot", "trace", "vecdot",
    "vector_norm",
]  # fmt: skip


def gemm(alpha: complex, a: Array, b: Array, beta: complex, c: Array, /) -> None:
    """c[...] = alpha * a @ b + beta * c, with no temporary."""
    _okl.multiply_into(alpha, a, b, beta, c, False)


def gemv(alpha: complex, a: Array, x: Array, beta: complex, y: Array, /) -> None:
    """The same for batches of vectors, (..., n) and (..., m)."""
    _okl.multiply_into(alpha, a, x, beta, y, True)


def nrm2(x: Array, /) -> float:
    """The Euclidean norm of all elements, even where their squares overflow."""
    return _okl.nrm2(x)


def outer(x1: Array, x2: Array, /) -> Array:
    if x1.ndim != 1 or x2.ndim != 1:
        raise ArgumentError(f"outer takes two vectors, not the shapes {x1.shape} and {x2.shape}")
    return x1[:, None] * x2


class LU:
    """The factors of a batch of matrices, (..., n, n), for any number of solves.

    With `bands=(lower, upper)`, `a` is (..., lower + upper + 1, n), as for SciPy's `solve_banded`.
    """

    def __init__(self, a: Array, /, *, bands: tuple[int, int] | None = None) -> None:
        self._handle = _okl.factor(a, *(bands or ()))
        self._batch, self._dtype, self._device = a.shape[:-2], a.dtype, a.device

    def refactor(self, a: Array, /) -> None:
        """Factors other values of the same shape into the same memory."""
        _okl.refactor(self._handle, a)

    def solve(self, b: Array, /, *, out: Array | None = None) -> Array:
        """`b` is one vector, or a batch of matrices (..., n, k). If `out` has vectors (..., n), so does `b`."""
        if out is None:
            out = empty(self._batch + b.shape[-2:], dtype=self._dtype, device=self._device)
        _okl.solve(self._handle, b, out)
        return out


def _solve(a: Array, b: Array, bands: tuple[int, int] | None) -> Array:
    dtype = _dtypes.result_type(a, b, 1.0)
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return LU(broadcast_to(astype(a, dtype, copy=False), batch + a.shape[-2:]), bands=bands).solve(b)


def solve(x1: Array, x2: Array, /) -> Array:
    return _solve(x1, x2, None)


def solve_banded(bands: tuple[int, int], ab: Array, b: Array, /) -> Array:
    return _solve(ab, b, bands)


def inv(x: Array, /) -> Array:
    return solve(x, eye(x.shape[-1] if x.ndim else 0, dtype=x.dtype, device=x.device))
