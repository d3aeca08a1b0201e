"""The standard's products."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence

from okl import _dtypes, _math, _okl
from okl._array import Array, find_axes
from okl._errors import ArgumentError, UnsupportedError
from okl._manipulation import expand_dims, moveaxis, reshape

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
    try:
        return _okl.matmul(x1, x2)
    except UnsupportedError as error:  # The standard's core must work with no other package.
        warnings.warn(f"products of matrices are slow: {error}", RuntimeWarning, stacklevel=2)
    summed = -1 if x2.ndim == 1 else -2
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
    left, right = moveaxis(x1, axes1, range(-count, 0)), moveaxis(x2, axes2, range(count))
    rows, columns, depth = left.shape[: x1.ndim - count], right.shape[count:], math.prod(right.shape[:count])
    product = matmul(reshape(left, (math.prod(rows), depth)), reshape(right, (depth, math.prod(columns))))
    return reshape(product, rows + columns)
