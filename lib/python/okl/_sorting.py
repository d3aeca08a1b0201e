"""Sorting, and the standard's functions of sets."""

from __future__ import annotations

import math
from typing import NamedTuple

from okl import _dtypes, _language, _math, _okl
from okl._array import Array, Operand
from okl._creation import asarray, astype, empty_like, positions
from okl._errors import ArgumentError
from okl._function import kernel
from okl._manipulation import concat, flip, moveaxis, reshape
from okl._searching import nonzero, precedes, searchsorted, take_along_axis
from okl._statistics import cumulative_sum, diff

__all__ = ["argsort", "isin", "sort", "unique_all", "unique_counts", "unique_inverse", "unique_values"]


@kernel
def _merge(keys: Array, order: Array, merged_keys: Array, merged_order: Array, width: int) -> None:
    """Merges pairs of sorted runs in each row. An element finds its place by a search of the other run."""
    rows, length = keys.shape
    for row, i in _language.grid(rows, length):
        key, own = keys[row, i], i & -width
        other = own ^ width
        low, high = other, min(other + width, length)
        while low < high:
            middle = (low + high) >> 1
            entry = keys[row, middle]
            if precedes(entry, key) if own < other else not precedes(key, entry):
                low = middle + 1
            else:
                high = middle
        place = min(own, other) + (i - own) + (low - other)
        merged_keys[row, place], merged_order[row, place] = key, order[row, i]


def _sort(x: Array, axis: int, descending: bool) -> tuple[Array, Array]:
    """The sorted elements, and where each was. Equal ones keep their order."""
    if x.dtype.kind == _dtypes.COMPLEX:
        raise ArgumentError(f"cannot sort {x.dtype}")
    lines = moveaxis(x, axis, -1)
    length = lines.shape[-1]
    shape = (math.prod(lines.shape[:-1]), length)
    ends = (reshape(lines, shape), _okl.broadcast(positions(shape, 1, x.device), shape))
    now = [_okl.clone(flip(each, axis=1) if descending else each, x._device) for each in ends]
    spare = [empty_like(each) for each in now]
    for level in range(max(length - 1, 0).bit_length()):
        _merge(*now, *spare, 1 << level)
        now, spare = spare, now
    keys, order = (reshape(flip(each, axis=1) if descending else each, lines.shape) for each in now)
    return moveaxis(keys, -1, axis), moveaxis(order, -1, axis)


def sort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    return _sort(x, axis, descending)[0]


def argsort(x: Array, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Array:
    return _sort(x, axis, descending)[1]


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
