"""Indexing by arrays of integers and by masks, with NumPy's rules."""

from __future__ import annotations

import math
import operator
from typing import Any

from okl import _dtypes, _language, _math, _okl
from okl._array import Array
from okl._creation import asarray, astype, positions
from okl._errors import IndexingError
from okl._function import kernel
from okl._manipulation import broadcast_shapes, reshape
from okl._searching import check_indices, nonzero


def _convert(x: Array, item: Any) -> Any:
    if item is None or item is ... or type(item) is int or isinstance(item, slice | Array):
        return item
    if isinstance(item, bool | list) or hasattr(item, "shape"):
        array = asarray(
            item, dtype=_dtypes.int64 if isinstance(item, list) and not item else None, device=x.device
        )
        return array if array.ndim or array.dtype.kind != _dtypes.INTEGER else int(array)
    if not hasattr(item, "__index__"):
        raise IndexingError(
            f"an index is an integer, a slice, None, ... or an array, not {type(item).__name__}"
        )
    return int(operator.index(item))


def _is_mask(item: object) -> bool:
    return isinstance(item, Array) and item.dtype is _dtypes.bool


def _read_key(x: Array, key: Any) -> tuple[Any, ...]:
    items = tuple(_convert(x, item) for item in (key if isinstance(key, tuple) else (key,)))
    if len(items) > 2 * 8 + 1 or sum(item is ... for item in items) > 1:
        raise IndexingError(f"there are too many indices for the shape {x.shape}")
    return items


def _axes_taken(item: Any) -> int:
    return int(item.ndim) if _is_mask(item) else 0 if item is None or item is ... else 1


def _find_mask(mask: Array, sizes: tuple[int, ...]) -> tuple[Array, ...]:
    if len(sizes) != mask.ndim or any(
        own not in (size, 0) for own, size in zip(mask.shape, sizes, strict=True)
    ):
        raise IndexingError(f"a mask of the shape {mask.shape} does not fit the sizes {sizes}")
    return nonzero(mask if mask.ndim else mask[None])


def _split(x: Array, items: tuple[Any, ...]) -> tuple[Array, dict[int, Array]]:
    """The view that the basic indices give, and the array of indices for each of its axes that has one."""
    basic: list[Any] = []
    picks: dict[int, Array] = {}
    skipped = x.ndim - sum(map(_axes_taken, items))
    axis = place = 0  # In `x` and in the view.
    for item in items:
        found: tuple[Array, ...] = ()
        if _is_mask(item):
            found = _find_mask(item, x.shape[axis : axis + item.ndim])
            basic += [slice(None)] * item.ndim or [None]
        elif isinstance(item, Array | int):
            found = (check_indices(asarray(item, device=x.device)),)
            basic.append(slice(None))
        else:
            basic.append(item)
        picks.update(enumerate(found, place))
        axis += skipped if item is ... else _axes_taken(item)
        place += skipped if item is ... else len(found) or 1
    return x[(*basic, ...) if all(item is not ... for item in basic) else tuple(basic)], picks


def _spread(view: Array, picks: dict[int, Array], items: tuple[Any, ...]) -> tuple[Array, ...]:
    """An array of indices for every axis of `view`, which broadcast to the result's shape."""
    try:
        picked = broadcast_shapes(*(pick.shape for pick in picks.values()))
    except ValueError as error:
        raise IndexingError(f"the arrays of indices do not fit together: {error}") from None
    advanced = [k for k, item in enumerate(items) if isinstance(item, Array | int)]
    first = min(picks) if advanced[-1] - advanced[0] < len(advanced) else 0  # Unless they are apart.
    rest = [axis for axis in range(view.ndim) if axis not in picks]
    order = [*rest[:first], *(None,) * len(picked), *rest[first:]]
    shape = [1 if axis is None else view.shape[axis] for axis in order]
    behind = (..., *(None,) * len(rest[first:]))
    return tuple(
        picks[axis][behind] if axis in picks else positions(shape, order.index(axis), view.device)
        for axis in range(view.ndim)
    )


def _only_index(x: Array, key: object) -> Array | None:
    """The usual case, in which one array picks from a vector."""
    if not isinstance(key, Array) or x.ndim != 1 or not key.ndim or key._device != x._device:
        return None
    return _find_mask(key, x.shape)[0] if _is_mask(key) else check_indices(key)


def get_item(x: Array, key: object) -> Array:
    if (index := _only_index(x, key)) is not None:
        return _okl.gather(x, (index,))
    items = _read_key(x, key)
    if not any(isinstance(item, Array) for item in items):
        return x[items]
    view, picks = _split(x, items)
    return _okl.gather(view, _spread(view, picks, items))


@kernel
def _scatter(target: Array, places: Array, values: Array) -> None:
    for i in _language.parallel(len(places)):
        target[places[i]] = values[i]


def _flat(x: Array, shape: tuple[int, ...]) -> Array:
    return reshape(_okl.broadcast(x, shape), math.prod(shape), copy=True)


def _check_range(index: Array, size: int) -> None:
    if _math.any((index < -size) | (index >= size)):
        raise IndexingError(f"an index is out of range for an axis of size {size}")


def set_item(x: Array, key: object, value: object) -> None:
    if not _is_mask(key) and (only := _only_index(x, key)) is not None:
        x._open(True)
        _check_range(only, x.size)
        _scatter(
            x, _flat(only, only.shape), _flat(asarray(value, dtype=x.dtype, device=x.device), only.shape)
        )
        return
    items = _read_key(x, key)
    if not any(isinstance(item, Array) for item in items):
        x[items] = value
        return
    values = asarray(value, dtype=x.dtype, device=x.device)
    if len(items) == 1 and _is_mask(items[0]) and items[0].shape == x.shape and not values.ndim:
        x[...] = _math.where(items[0], values, x)
        return
    view, picks = _split(x, items)
    numbers = _okl.iota(x._device, 1)[0]
    for axis, (size, index) in enumerate(zip(view.shape, _spread(view, picks, items), strict=True)):
        if axis in picks:
            _check_range(index, size)
        wide = astype(index, _dtypes.int64, copy=False)
        numbers = numbers * size + (_math.where(wide < 0, wide + size, wide) if axis in picks else wide)
    view._open(True)
    packed = view if view._layout.is_contiguous else _okl.clone(view, x._device)
    _scatter(reshape(packed, view.size), _flat(numbers, numbers.shape), _flat(values, numbers.shape))
    if packed is not view:
        view[...] = packed
