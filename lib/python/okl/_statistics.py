"""Variances, running sums and differences; and `clip`, whose bounds are optional."""

from __future__ import annotations

from okl import _math, _okl
from okl._array import Array, Axes, Operand, find_axis
from okl._creation import asarray
from okl._dtypes import BOOL, INTEGER, DType, dtype_code, iinfo
from okl._errors import ArgumentError
from okl._manipulation import along, concat, value_of

__all__ = ["clip", "cumulative_prod", "cumulative_sum", "diff", "std", "var"]


def var(x: Array, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> Array:
    return _okl.variance(asarray(x), axis, keepdims, correction)


def std(x: Array, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> Array:
    return _math.sqrt(var(x, axis=axis, correction=correction, keepdims=keepdims))


def only_axis(x: Array, axis: int | None) -> int:
    if axis is None and x.ndim != 1:
        raise ArgumentError(f"the shape {x.shape} needs an axis to be named")
    return find_axis(axis or 0, x.ndim)


def cumulative_sum(
    x: Array, /, *, axis: int | None = None, dtype: DType | None = None, include_initial: bool = False
) -> Array:
    x = asarray(x)
    return _okl.scan(x, False, only_axis(x, axis), include_initial, dtype_code(dtype))


def cumulative_prod(
    x: Array, /, *, axis: int | None = None, dtype: DType | None = None, include_initial: bool = False
) -> Array:
    x = asarray(x)
    return _okl.scan(x, True, only_axis(x, axis), include_initial, dtype_code(dtype))


def diff(
    x: Array, /, *, axis: int = -1, n: int = 1, prepend: Array | None = None, append: Array | None = None
) -> Array:
    if n < 0:
        raise ArgumentError(f"cannot take {n} differences")
    axis = find_axis(axis, x.ndim)
    if prepend is not None or append is not None:
        x = concat([part for part in (prepend, x, append) if part is not None], axis=axis)
    subtract = _math.not_equal if x.dtype.kind == BOOL else _math.subtract
    for _ in range(n):
        x = subtract(x[along(axis, slice(1, None))], x[along(axis, slice(-1))])
    return x if n else value_of(x)


def clip(x: Array, /, min: Operand | None = None, max: Operand | None = None) -> Array:
    x = asarray(x)
    if x.dtype.kind == INTEGER:  # A bound beyond the type is no bound.
        limits = iinfo(x)
        min = None if type(min) is int and min < limits.min else min
        max = None if type(max) is int and max > limits.max else max
    if min is not None and max is not None:
        clipped = _okl.math["clip"](x, min, max)
    else:
        clipped = _math.maximum(x, min) if min is not None else x if max is None else _math.minimum(x, max)
    return _okl.cast(clipped, x._dtype) if clipped is x or clipped.dtype.kind == x.dtype.kind else clipped
