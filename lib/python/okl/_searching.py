"""The standard's functions that look elements up, or whose results' sizes depend on the data."""

from __future__ import annotations

import math
from typing import Any

from okl import _dtypes, _language, _math, _okl
from okl._array import Array, Operand, find_axis
from okl._creation import asarray, astype, empty, positions
from okl._errors import ArgumentError, IndexingError
from okl._function import kernel
from okl._manipulation import repeat_axis, reshape
from okl._statistics import cumulative_sum, only_axis

__all__ = ["nonzero", "repeat", "searchsorted", "take", "take_along_axis"]


def lane_span(x: Array) -> int:
    """How many neighbouring elements one lane goes through: a power of two that leaves enough lanes."""
    return 1 << min(max(x.size.bit_length() - 7, 4), 10) if x.device.is_host else 16


def check_indices(indices: Array) -> Array:
    if indices.dtype.kind != _dtypes.INTEGER:
        raise IndexingError(f"indices must be integers, not {indices.dtype}")
    return indices


def take_along_axis(x: Array, indices: Array, /, *, axis: int = -1) -> Array:
    if indices.ndim != x.ndim:
        raise ArgumentError(f"indices of the shape {indices.shape} lack the axes of the shape {x.shape}")
    axis = find_axis(axis, x.ndim)
    each = (check_indices(indices) if k == axis else positions(x.shape, k, x.device) for k in range(x.ndim))
    return _okl.gather(x, tuple(each))


def take(x: Array, indices: Array, /, *, axis: int | None = None) -> Array:
    return x[(*(slice(None),) * only_axis(x, axis), check_indices(asarray(indices, device=x.device)))]


def precedes(a: Any, b: Any) -> Any:
    """NaNs come last."""
    return (a < b) | (math.isnan(b) & (not math.isnan(a)))


@kernel
def _search(table: Array, values: Array, places: Array, after_equals: bool) -> None:
    for i in _language.parallel(len(values)):
        value = values[i]
        low, high = 0, len(table)
        while low < high:
            middle = (low + high) >> 1
            entry = table[middle]
            if not precedes(value, entry) if after_equals else precedes(entry, value):
                low = middle + 1
            else:
                high = middle
        places[i] = low


def searchsorted(x1: Array, x2: Operand, /, *, side: str = "left", sorter: Array | None = None) -> Array:
    if x1.ndim != 1 or side not in ("left", "right"):
        raise ArgumentError(f"searchsorted takes a vector and 'left' or 'right', not {x1.shape} and {side!r}")
    dtype = _dtypes.result_type(x1, x2)  # type: ignore[arg-type]
    table = astype(x1 if sorter is None else x1[sorter], dtype, copy=False)
    values = asarray(x2, dtype=dtype, device=x1.device)
    places = empty(values.size, dtype=_dtypes.int64, device=x1.device)
    _search(table, reshape(values, values.size), places, side == "right")
    return reshape(places, values.shape)


def expand_counts(counts: Array) -> Array:
    """Each index into the vector `counts`, as often as its element says."""
    ends = cumulative_sum(counts, dtype=_dtypes.int64, include_initial=True)
    return searchsorted(ends[1:], _okl.iota(counts._device, int(ends[-1])), side="right")


@kernel
def _count_set(flags: Array, counts: Array, span: int) -> None:
    for part in _language.parallel(len(counts), tile=32):
        count = 0
        for i in range(part * span, min(part * span + span, len(flags))):
            count += int(flags[i])
        counts[part] = count


@kernel
def _list_set(flags: Array, starts: Array, places: Array, span: int) -> None:
    """Each index is stored, and overwritten if its flag is clear, which needs no branch."""
    for part in _language.parallel(len(starts) - 1, tile=32):
        at, end, i = starts[part], starts[part + 1], part * span
        while at < end:
            places[at] = i
            at += flags[i]
            i += 1


def _find_set(flags: Array) -> Array:
    span = lane_span(flags)
    counts = empty(-(-flags.size // span), dtype=_dtypes.int64, device=flags.device)
    _count_set(flags, counts, span)
    starts = cumulative_sum(counts, include_initial=True)
    places = empty(int(starts[-1]), dtype=_dtypes.int64, device=flags.device)
    _list_set(flags, starts, places, span)
    return places


def nonzero(x: Array, /) -> tuple[Array, ...]:
    if not x.ndim:
        raise ArgumentError("nonzero takes an array with axes")
    rest, found = _find_set(reshape(astype(x, _dtypes.bool, copy=False), x.size)), []
    for size in x.shape[:0:-1]:
        found.append(rest % size)
        rest = rest // size
    return (rest, *reversed(found))


def repeat(x: Array, repeats: int | Array, /, *, axis: int | None = None) -> Array:
    if axis is None:
        return repeat(reshape(x, x.size), repeats, axis=0)
    axis = find_axis(axis, x.ndim)
    if isinstance(repeats, int):
        return repeat_axis(x, axis, repeats, whole=False)
    counts = _okl.broadcast(check_indices(asarray(repeats, device=x.device)), x.shape[axis])
    if _math.any(counts < 0):
        raise ArgumentError("an element cannot be repeated a negative number of times")
    return take(x, expand_counts(counts), axis=axis)
