"""The standard's products. Each is one fused reduction with no temporary, but not a tuned GEMM."""

from __future__ import annotations

from collections.abc import Sequence

from okl import _dtypes, _math, _okl
from okl._array import Array, find_axes, find_axis
from okl._errors import ArgumentError
from okl._manipulation import expand_dims, moveaxis

__all__ = ["matmul", "tensordot", "vecdot"]


def _mismatch(x1: Array, x2: Array) -> ArgumentError:
    return ArgumentError(f"the shapes {x1.shape} and {x2.shape} differ along the axes to be summed over")


def _unconjugated(x: Array) -> Array:
    """What cancels the conjugate that a dot product takes."""
    return _math.conj(x) if x.dtype.kind == _dtypes.COMPLEX else x


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    if axis != -1 or not x1.ndim or not x2.ndim:
        x1, x2 = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if x1.shape[-1] != x2.shape[-1]:
        raise _mismatch(x1, x2)
    return _okl.dot(x1, x2, -1)


def matmul(x1: Array, x2: Array, /) -> Array:
    if not x1.ndim or not x2.ndim:
        raise ArgumentError(f"cannot multiply the shapes {x1.shape} and {x2.shape} as matrices")
    summed = -1 if x2.ndim == 1 else -2
    if x1.shape[-1] != x2.shape[summed]:
        raise _mismatch(x1, x2)
    left = _unconjugated(x1)
    if x2.ndim == 1:
        return _okl.dot(left, x2, summed)
    return _okl.dot(left[..., None], x2 if x1.ndim == 1 else expand_dims(x2, -3), summed)


def tensordot(x1: Array, x2: Array, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2) -> Array:
    if isinstance(axes, int):
        axes = (range(-axes, 0), range(axes))
    axes1, axes2 = find_axes(axes[0], x1.ndim), find_axes(axes[1], x2.ndim)
    if [x1.shape[axis] for axis in axes1] != [x2.shape[axis] for axis in axes2]:
        raise _mismatch(x1, x2)
    count = len(axes1)
    left = moveaxis(_unconjugated(x1), axes1, range(-count, 0))[(..., *(None,) * (x2.ndim - count))]
    summed = [find_axis(k - x2.ndim, left.ndim) for k in range(count)]
    return _okl.dot(left, moveaxis(x2, axes2, range(count)), summed)
