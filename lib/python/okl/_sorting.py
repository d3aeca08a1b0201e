"""Sorting, and the standard's functions of sets."""

from __future__ import annotations

from typing import Any, NamedTuple

from okl import _dtypes, _language, _math, _okl
from okl._array import Array, Operand
from okl._creation import asarray, astype, empty_like, positions
from okl._errors import ArgumentError
from okl._function import kernel
from okl._manipulation import concat, flip, moveaxis, reshape
from okl._searching import lane_span, nonzero, precedes, searchsorted, take_along_axis
from okl._statistics import cumulative_sum, diff

__all__ = ["argsort", "isin", "sort", "unique_all", "unique_counts", "unique_inverse", "unique_values"]


def _left_share(keys: Any, left: int, right: int, end: int, count: int) -> Any:
    """How many of the first `count` merged elements come from the left of two neighbouring runs."""
    low, high = max(0, count - (end - right)), min(count, right - left)
    while low < high:
        middle = (low + high) >> 1
        if precedes(keys[right + count - middle - 1], keys[left + middle]):
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def _merge(
    keys: Array, order: Array, merged_keys: Array, merged_order: Array, length: int, width: int, span: int
) -> None:
    """Merges pairs of sorted runs in each row of `length`. The orders are empty if they are not wanted."""
    spans = (length + span - 1) // span
    for task in _language.parallel(len(keys) // length * spans, tile=32):
        row = task // spans
        start, offset = row * length, (task - row * spans) * span
        left = start + (offset & -2 * width)
        end = min(left + 2 * width, start + length)
        middle, first = min(left + width, end), start + offset
        share = _left_share(keys, left, middle, end, first - left)
        i, j = left + share, middle + first - left - share
        for place in range(first, min(first + span, end)):
            a, b = keys[min(i, end - 1)], keys[min(j, end - 1)]
            is_right = (i == middle) | ((j < end) & precedes(b, a))
            merged_keys[place] = b if is_right else a
            if len(order):
                merged_order[place] = order[j if is_right else i]
            i, j = i + (not is_right), j + is_right


def _sort(x: Array, axis: int, descending: bool, gives_order: bool) -> Array:
    """The sorted elements, or where each was. Equal ones keep their order."""
    if x.dtype.kind == _dtypes.COMPLEX:
        raise ArgumentError(f"cannot sort {x.dtype}")
    lines = moveaxis(x, axis, -1)
    places = _okl.broadcast(positions(lines.shape, -1, x.device), lines.shape)
    now = [
        reshape(flip(each, axis=-1) if descending else each, each.size, copy=True)
        for each in (lines, places if gives_order else places[..., :0])
    ]
    spare = [empty_like(each) for each in now]
    length, longest = lines.shape[-1], lane_span(x)
    for level in range((length - 1).bit_length() if x.size else 0):
        _merge(*now, *spare, length, 1 << level, min(2 << level, longest))
        now, spare = spare, now
    result = reshape(now[gives_order], lines.shape)
    return moveaxis(flip(result, axis=-1) if descending else result, -1, axis)


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    return _sort(x, axis, descending, False)


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    return _sort(x, axis, descending, True)


def _order(x: Array) -> Array:
    """What sorts a vector; complex numbers go by their real parts first."""
    if x.dtype.kind != _dtypes.COMPLEX:
        return argsort(x)
    first = argsort(x.imag)
    return take_along_axis(first, argsort(x.real[first]))


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def unique_all(x: Array, /) -> UniqueAll:
    flat = reshape(x, x.size)
    order = _order(flat)
    ordered = flat[order]
    is_first = concat([order[:1] >= 0, ordered[1:] != ordered[:-1]])
    [starts] = nonzero(is_first)
    inverse = empty_like(order)
    inverse[order] = cumulative_sum(is_first) - 1
    counts = diff(starts, append=asarray([x.size], device=x.device))
    return UniqueAll(ordered[starts], order[starts], reshape(inverse, x.shape), counts)


def unique_counts(x: Array, /) -> UniqueCounts:
    found = unique_all(x)
    return UniqueCounts(found.values, found.counts)


def unique_inverse(x: Array, /) -> UniqueInverse:
    found = unique_all(x)
    return UniqueInverse(found.values, found.inverse_indices)


def unique_values(x: Array, /) -> Array:
    return unique_all(x).values


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Array:
    device = next((x.device for x in (x1, x2) if isinstance(x, Array)), None)
    wanted, table = asarray(x1, device=device), asarray(x2, device=device)
    table = reshape(table, table.size)
    if not table.size or _dtypes.COMPLEX in (wanted.dtype.kind, table.dtype.kind):
        found = _math.any(wanted[..., None] == table, axis=-1)
    else:
        table = sort(table)
        places = searchsorted(table, astype(wanted, table.dtype))
        found = table[_math.minimum(places, table.size - 1)] == wanted
    return ~found if invert else found
