"""Those functions of the standard's `linalg` extension that are expressions of arrays."""

from __future__ import annotations

import math
import operator
from typing import Literal

import okl
from okl import _dtypes, _math
from okl._array import Array, Axes, find_axis
from okl._creation import astype, eye, positions
from okl._dtypes import DType
from okl._errors import ArgumentError, UnsupportedError
from okl._manipulation import broadcast_to, moveaxis, stack, unstack, value_of


def _matrix_shape(x: Array) -> tuple[int, ...]:
    if x.ndim < 2:
        raise ArgumentError(f"the shape {x.shape} has no matrices")
    return x.shape[-2:]


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    if any(x.shape[find_axis(axis, x.ndim)] != 3 for x in (x1, x2)):
        raise ArgumentError(f"the shapes {x1.shape} and {x2.shape} must both have 3 along axis {axis}")
    a, b = unstack(x1, axis=axis), unstack(x2, axis=axis)
    parts = [a[k - 2] * b[k - 1] - a[k - 1] * b[k - 2] for k in range(3)]
    return moveaxis(stack(parts, axis=-1), -1, axis)


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    rows, columns = _matrix_shape(x)
    corner = x[..., max(-offset, 0) :, max(offset, 0) :] if abs(offset) < rows + columns else x[..., :0, :]
    along = positions([min(corner.shape[-2:])], 0, x.device)
    return corner[..., along, along]


def trace(x: Array, /, *, offset: int = 0, dtype: DType | None = None) -> Array:
    return _math.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)


def matrix_power(x: Array, n: int, /) -> Array:
    rows, columns = _matrix_shape(x)
    if rows != columns:
        raise ArgumentError(f"the matrices of the shape {x.shape} are not square")
    if not operator.index(n):
        return value_of(broadcast_to(eye(rows, dtype=x.dtype, device=x.device), x.shape))
    power = base = value_of(x) if n > 0 else okl.linalg.inv(x)
    for bit in f"{abs(n):b}"[1:]:
        power = power @ power @ base if bit == "1" else power @ power
    return power


def _magnitudes(x: Array) -> Array:
    return abs(astype(x, _dtypes.result_type(x, 1.0), copy=False))


def vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    sizes = _magnitudes(x)
    if math.isinf(ord):
        return (_math.max if ord > 0 else _math.min)(sizes, axis=axis, keepdims=keepdims)
    if not ord:
        return astype(_math.count_nonzero(sizes, axis=axis, keepdims=keepdims), sizes.dtype)
    return _math.sum(sizes**ord, axis=axis, keepdims=keepdims) ** (1 / ord)


def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] = "fro") -> Array:
    _matrix_shape(x)
    if ord == "fro":
        return vector_norm(x, axis=(-2, -1), keepdims=keepdims)
    if ord in (2, -2, "nuc"):
        raise UnsupportedError(f"the norm {ord!r} needs singular values, which okl does not compute")
    if isinstance(ord, str) or abs(ord) not in (1, math.inf):
        raise ArgumentError(f"matrices have no norm {ord!r}")
    sums = _math.sum(_magnitudes(x), axis=-2 if abs(ord) == 1 else -1, keepdims=True)
    return (_math.max if ord > 0 else _math.min)(sums, axis=(-2, -1), keepdims=keepdims)
