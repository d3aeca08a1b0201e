"""The standard's functions that make arrays."""

from __future__ import annotations

import array
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

from okl import _dtypes, _exchange, _math, _okl
from okl._array import FORMATS, Array, Shape, from_values
from okl._devices import Device, DeviceLike, as_device, default_device
from okl._dtypes import DType, Number, as_dtype, float64, kind_of
from okl._errors import ArgumentError

__all__ = [
    "arange", "asarray", "astype", "empty", "empty_like", "eye", "full", "full_like", "linspace", "meshgrid",
    "ones", "ones_like", "tril", "triu", "zeros", "zeros_like",
]  # fmt: skip

_MOST_AXES = 8


# ---- From other objects ----


def borrow(obj: object, wanted: Device | None, copy: bool | None = None) -> Array | None:
    """The memory of `obj` as an array, wherever that is. None if it offers none."""
    if isinstance(obj, Array):
        return obj
    host = _exchange.host_for(wanted)._address
    try:
        view = memoryview(obj)  # type: ignore[arg-type]
    except TypeError:
        return _exchange.borrow_dlpack(obj, wanted, copy) if hasattr(obj, "__dlpack__") else None
    try:
        return _okl.from_buffer(view, host, 0)
    except BufferError as error:
        if copy is False:
            raise ArgumentError(f"{error}, so it cannot be used without a copy") from None
    packed = bytearray(view)
    dtype = _okl.from_buffer(view[:0] if view.ndim else view, host, 0).dtype
    aligned = from_values(packed, dtype, view.shape or (), _exchange.host_for(wanted))
    return _okl.broadcast(aligned, aligned.shape)  # Read-only, since writes would not reach the original.


def _flatten(obj: object) -> tuple[list[Any], tuple[int, ...]]:
    items = [obj]
    shape: list[int] = []
    while any(issubclass(kind, list | tuple | range) for kind in set(map(type, items))):
        rows: list[Any] = items
        lengths = {len(row) if hasattr(row, "__len__") else None for row in rows}
        if len(lengths) > 1 or len(shape) == _MOST_AXES:
            raise ArgumentError(f"the nested sequences differ in length, or are over {_MOST_AXES} deep")
        shape.append(len(rows[0]))
        items = list(itertools.chain.from_iterable(rows))
    return items, tuple(shape)


def _pack(numbers: list[Any], dtype: DType) -> object:
    if dtype.kind == _dtypes.BOOL:
        return bytearray(map(bool, numbers))
    if dtype.kind == _dtypes.COMPLEX:
        numbers = [part for number in numbers for part in (number.real, number.imag)]
    return array.array(FORMATS[dtype.code], map(int, numbers) if dtype.kind == _dtypes.INTEGER else numbers)


def _from_nested(obj: object, dtype: DType | None, device: Device) -> Array:
    items, shape = _flatten(obj)
    kinds = set(map(type, items))
    if not kinds <= set(_dtypes.PYTHON_TYPES):
        parts = [_from_item(item, dtype, device) for item in items]
        return _okl.clone(
            _okl.reshape(_okl.join(tuple(parts), 0, True), shape + parts[0].shape, False), device._address
        )
    kind = max(map(_dtypes.PYTHON_TYPES.index, kinds), default=_dtypes.REAL)
    dtype = dtype or _dtypes.DEFAULTS[kind]
    packed = dtype if dtype.code in FORMATS else float64
    result = _okl.allocate(device._address, dtype.code, shape, False)
    _okl.transfer(result, packed.code, True, _pack(items, packed))
    return result


def _from_item(item: Any, dtype: DType | None, device: Device) -> Array:
    if type(item) in _dtypes.PYTHON_TYPES or borrow(item, device) is not None:
        return asarray(item, dtype=dtype, device=device)
    return asarray(_dtypes.to_python(item), dtype=dtype, device=device)


def asarray(
    obj: object, /, *, dtype: DType | None = None, device: DeviceLike = None, copy: bool | None = None
) -> Array:
    """Takes an array, a buffer such as NumPy's, anything with `__dlpack__`, a number or nested lists.

    It shares memory where it can, unless `copy` is True. The host's memory goes to the default device.
    """
    wanted_dtype = None if dtype is None else as_dtype(dtype)
    wanted = None if device is None else as_device(device)
    x = borrow(obj, wanted, copy)
    if x is None and copy is False:
        raise ArgumentError(f"a {type(obj).__name__} cannot become an array without a copy")
    if x is None:
        return _from_nested(obj, wanted_dtype, wanted or default_device())
    if x is not obj and not hasattr(obj, "__len__") and x.read_only:  # One of NumPy's scalars.
        x = _okl.clone(x, x._device)
    target = wanted or (default_device() if x is not obj and x.device.is_host else x.device)
    if wanted_dtype in (None, x.dtype):
        return _exchange.place(x, target, copy)
    if copy is False:
        raise ArgumentError(f"an array cannot change from {x.dtype} to {wanted_dtype} without a copy")
    return _okl.cast(_exchange.place(x, target, None), as_dtype(wanted_dtype).code)


def astype(x: Array, dtype: DType, /, *, copy: bool = True, device: DeviceLike = None) -> Array:
    moved = asarray(x, device=device)
    return _okl.cast(moved, as_dtype(dtype).code) if copy or moved.dtype is not as_dtype(dtype) else moved


# ---- From shapes ----


def empty(shape: Shape, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    return _okl.allocate(as_device(device)._address, as_dtype(dtype, float64).code, shape, False)


def zeros(shape: Shape, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    return _okl.allocate(as_device(device)._address, as_dtype(dtype, float64).code, shape, True)


def full(shape: Shape, fill_value: Number, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    if dtype is None:
        dtype = getattr(fill_value, "dtype", None) or _dtypes.DEFAULTS[kind_of(fill_value)]
    result = empty(shape, dtype=dtype, device=device)
    result[...] = fill_value
    return result


def ones(shape: Shape, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    return full(shape, 1, dtype=as_dtype(dtype, float64), device=device)


def _like(x: Array, dtype: DType | None, device: DeviceLike) -> dict[str, Any]:
    own = x.device if isinstance(x, Array) else None
    return {"dtype": as_dtype(dtype or x.dtype), "device": device or own}


def empty_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    return empty(x.shape, **_like(x, dtype, device))


def zeros_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    return zeros(x.shape, **_like(x, dtype, device))


def ones_like(x: Array, /, *, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    return ones(x.shape, **_like(x, dtype, device))


def full_like(
    x: Array, /, fill_value: Number, *, dtype: DType | None = None, device: DeviceLike = None
) -> Array:
    return full(x.shape, fill_value, **_like(x, dtype, device))


# ---- From positions ----


def positions(shape: Sequence[int], axis: int, device: Device) -> Array:
    """Each element's index along one axis, as a lazy array that broadcasts to `shape`."""
    after = (None,) * (len(shape) - 1 - axis % len(shape))
    return _okl.iota(device._address, shape[axis])[(slice(None), *after)]


def _plain(number: Any) -> Any:
    return number.item() if hasattr(number, "item") else number


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
) -> Array:
    ends = (0, start, step) if stop is None else (start, stop, step)
    return _okl.arange(as_device(device)._address, _dtypes.dtype_code(dtype), *map(_plain, ends))


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: DeviceLike = None,
    endpoint: bool = True,
) -> Array:
    start, stop = _plain(start) + 0.0, _plain(stop) + 0.0
    index = _okl.iota(as_device(device)._address, num)
    steps = max(num - endpoint, 1)
    step = (stop - start) / steps
    values = start + index * (step if math.isfinite(abs(step)) else stop / steps - start / steps)
    if endpoint and num > 1:
        values = _math.where(index == steps, stop, values)
    return _okl.clone(astype(values, dtype or values.dtype), values._device)


def _offsets(shape: Sequence[int], device: Device) -> Array:
    """How far each element is above the diagonal."""
    if len(shape) < 2:
        raise ArgumentError(f"the shape {shape} has no matrices")
    return positions(shape, -1, device) - positions(shape, -2, device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: DeviceLike = None,
) -> Array:
    shape = (n_rows, n_rows if n_cols is None else n_cols)
    return astype(_offsets(shape, as_device(device)) == operator.index(k), as_dtype(dtype, float64))


def tril(x: Array, /, *, k: int = 0) -> Array:
    return _math.where(_offsets(x.shape, x.device) <= k, x, False)


def triu(x: Array, /, *, k: int = 0) -> Array:
    return _math.where(_offsets(x.shape, x.device) >= k, x, False)


def meshgrid(*arrays: Array, indexing: str = "xy") -> tuple[Array, ...]:
    if indexing not in ("xy", "ij"):
        raise ArgumentError(f"indexing is 'xy' or 'ij', not {indexing!r}")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = [arrays[axis].size for axis in axes]
    lines = (
        _okl.reshape(x, [x.size] + [1] * (len(axes) - 1 - axis), False)
        for x, axis in zip(arrays, axes, strict=True)
    )
    return tuple(_okl.cast(_okl.broadcast(line, shape), line._dtype) for line in lines)
