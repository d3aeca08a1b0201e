"""The standard's functions that rearrange arrays. Most give views."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence

from okl import _okl
from okl._array import Array, Axes, Shape, find_axes, find_axis
from okl._errors import ArgumentError

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "concat", "expand_dims", "flip",
    "matrix_transpose", "moveaxis", "permute_dims", "reshape", "roll", "squeeze", "stack", "tile", "unstack",
]  # fmt: skip


def along(axis: int, index: object) -> tuple[object, ...]:
    """The key that applies `index` to one axis, which counts from the start."""
    return (*(slice(None),) * axis, index, ...)


def value_of(x: Array) -> Array:
    """A copy that costs nothing until it or `x` is written."""
    return _okl.cast(x, x._dtype)


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    return functools.reduce(_okl.broadcast_shapes, shapes, ())


def broadcast_to(x: Array, /, shape: Shape) -> Array:
    return _okl.broadcast(x, shape)


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    shape = broadcast_shapes(*(x.shape for x in arrays))
    return tuple(x if x.shape == shape else _okl.broadcast(x, shape) for x in arrays)


def reshape(x: Array, /, shape: Shape, *, copy: bool | None = None) -> Array:
    return _okl.reshape(_okl.clone(x, x._device) if copy else x, shape, copy is False)


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    return _okl.transpose(x, axes)


def moveaxis(x: Array, source: int | Sequence[int], destination: int | Sequence[int], /) -> Array:
    sources, destinations = find_axes(source, x.ndim), find_axes(destination, x.ndim)
    if len(sources) != len(destinations):
        raise ArgumentError(f"cannot move the axes {source} to {destination}, as their counts differ")
    order = [axis for axis in range(x.ndim) if axis not in sources]
    for place, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(place, axis)
    return _okl.transpose(x, order)


def matrix_transpose(x: Array, /) -> Array:
    if x.ndim < 2:
        raise ArgumentError(f"the shape {x.shape} has no matrices")
    return moveaxis(x, -1, -2)


def flip(x: Array, /, *, axis: Axes = None) -> Array:
    return _okl.flip(x, axis)


def expand_dims(x: Array, /, axis: int | Sequence[int] = 0) -> Array:
    ndim = x.ndim + (len(axis) if isinstance(axis, Sequence) else 1)
    new = find_axes(axis, ndim)
    return x[(*(None if k in new else slice(None) for k in range(ndim)), ...)]


def squeeze(x: Array, /, axis: int | Sequence[int]) -> Array:
    dropped = find_axes(axis, x.ndim)
    if any(x.shape[k] != 1 for k in dropped):
        raise ArgumentError(f"cannot squeeze axis {axis} of the shape {x.shape}, as its size is not 1")
    return x[(*(0 if k in dropped else slice(None) for k in range(x.ndim)), ...)]


def concat(arrays: Sequence[Array], /, *, axis: int | None = 0) -> Array:
    if axis is None:
        return concat([reshape(x, x.size) for x in arrays])
    return _okl.join(tuple(arrays), axis, False)


def stack(arrays: Sequence[Array], /, *, axis: int = 0) -> Array:
    return _okl.join(tuple(arrays), axis, True)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    axis = find_axis(axis, x.ndim)
    return tuple(x[along(axis, i)] for i in range(x.shape[axis]))


def roll(x: Array, /, shift: int | Sequence[int], *, axis: Axes = None) -> Array:
    if axis is None:
        return reshape(roll(reshape(x, x.size), shift, axis=0), x.shape)
    axes = axis if isinstance(axis, Sequence) else (axis,)
    shifts = shift if isinstance(shift, Sequence) else (shift,) * len(axes)
    if len(shifts) != len(axes):
        raise ArgumentError(f"cannot roll by {shift} along the axes {axis}, as their counts differ")
    for distance, each in zip(shifts, axes, strict=True):
        x = _okl.roll(x, operator.index(distance), each)
    return x if axes else value_of(x)


def repeat_axis(x: Array, axis: int, times: int, whole: bool) -> Array:
    """Repeats the whole axis, or each of its elements."""
    if times < 0:
        raise ArgumentError(f"cannot repeat an array {times} times")
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    outer, inner = math.prod(before), math.prod(after)
    rows = reshape(x, (outer, 1, size * inner) if whole else (outer * size, 1, inner))
    spread = _okl.broadcast(rows, (rows.shape[0], times, rows.shape[2]))
    return reshape(spread, (*before, size * times, *after), copy=True)


def tile(x: Array, repetitions: Sequence[int], /) -> Array:
    counts = (1,) * (x.ndim - len(repetitions)) + tuple(repetitions)
    x = value_of(x[(None,) * (len(counts) - x.ndim) + (...,)])
    for axis, times in enumerate(counts):
        if times != 1:
            x = repeat_axis(x, axis, times, whole=True)
    return x
