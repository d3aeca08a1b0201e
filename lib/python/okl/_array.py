"""The array. Its operators and basic indexing are the extension's."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any, NamedTuple, Protocol, Self, SupportsIndex

import okl
from okl import _devices, _dtypes, _math, _okl
from okl._devices import Device, DeviceLike
from okl._dtypes import DType
from okl._errors import ArgumentError

__all__ = ["Array", "evaluate"]

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class ArrayLike(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


Operand = ArrayLike | complex | Sequence[Any]
Shape = int | Sequence[int]
Axes = int | Sequence[int] | None

# NumPy's ufuncs for the operators, which come here for `numpy.float64(2) * x`, and our names for them.
_OPERATORS = {"power": "pow", "left_shift": "bitwise_left_shift", "right_shift": "bitwise_right_shift"} | {
    name: name
    for name in (
        "add", "subtract", "multiply", "divide", "floor_divide", "remainder", "bitwise_and", "bitwise_or",
        "bitwise_xor", "less", "less_equal", "greater", "greater_equal", "equal", "not_equal",
    )
}  # fmt: skip


class Layout(NamedTuple):
    is_lazy: bool
    read_only: bool
    is_contiguous: bool
    storage: int
    start: int
    strides: tuple[int, ...]


class Array(_okl.ArrayBase):
    """An array on a device, as in the array API standard. `okl.asarray` and its kin make them.

    The result of an element-wise operation is lazy: it is computed when it is needed, in one kernel with
    whatever uses it, and has the values that its inputs had when it was written.
    """

    __slots__ = ()

    @property
    def dtype(self) -> DType:
        return _dtypes.BY_CODE[self._dtype]

    @property
    def device(self) -> Device:
        return _devices.BY_ADDRESS[self._device]

    @property
    def is_lazy(self) -> bool:
        """Whether it has yet to be computed."""
        return self._layout.is_lazy

    @property
    def read_only(self) -> bool:
        return self._layout.read_only

    @property
    def _layout(self) -> Layout:
        return Layout(*self._describe())

    @property
    def mT(self) -> Array:
        return okl.matrix_transpose(self)

    @property
    def real(self) -> Array:
        return _read_only(_math.real(self)) if self.dtype.kind == _dtypes.COMPLEX else self

    @property
    def imag(self) -> Array:
        return _read_only(_math.imag(self))

    def __matmul__(self, other: Operand, /) -> Array:
        return okl.matmul(self, okl.asarray(other, device=None if isinstance(other, Array) else self.device))

    def __rmatmul__(self, other: Operand, /) -> Array:
        return okl.matmul(okl.asarray(other, device=self.device), self)

    def __imatmul__(self, other: Operand, /) -> Self:
        self[...] = self @ other
        return self

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self) -> Iterator[Array]:
        return iter(self[::-1])

    def __contains__(self, value: Operand) -> bool:
        return bool(_math.any(self == value))

    # ---- To Python's own values. These wait for the device. ----

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind != _dtypes.INTEGER:
            raise ArgumentError(f"an array of {self.dtype} with the shape {self.shape} is not an integer")
        return operator.index(self.item())

    def __format__(self, specification: str) -> str:
        return format(self.item() if not self.ndim else str(self), specification)

    def __repr__(self) -> str:
        rows = "\n".join(" " * 10 + row if row else row for row in str(self).split("\n")).lstrip()
        return f"okl.Array({rows}, dtype={self.dtype}, device={self.device.mode})"

    def _read(self, dtype: DType) -> bytearray:
        values = bytearray(self.size * dtype.itemsize)
        _okl.transfer(self, dtype.code, False, values)
        return values

    def tolist(self) -> Any:
        dtype = self.dtype if self.dtype.code in FORMATS else _dtypes.float32
        items: list[Any] = memoryview(self._read(dtype)).cast(FORMATS[dtype.code]).tolist()  # type: ignore[call-overload]
        if dtype.kind == _dtypes.COMPLEX:
            items = list(map(complex, items[::2], items[1::2]))
        return _nest(items, self.shape)

    # ---- Copies ----

    def to_device(self, device: DeviceLike, /, *, stream: object = None) -> Array:
        """Itself if it is there, and otherwise a copy."""
        if stream is not None:
            raise ArgumentError("a copy between devices waits, and takes no stream")
        return okl.asarray(self, device=_devices.as_device(device))

    def __copy__(self) -> Array:
        return _okl.clone(self, self._device)

    def __deepcopy__(self, memo: object) -> Array:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return from_values, (self._read(self.dtype), self.dtype, self.shape, self.device)

    # ---- Other libraries ----

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ArgumentError(f"the array API standard has no version {api_version!r} that okl knows")
        return okl

    def __dlpack_device__(self) -> tuple[int, int]:
        return okl._exchange.dlpack_device(self.device)

    def __dlpack__(
        self,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return okl._exchange.export(self, stream, max_version, dl_device, copy)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """NumPy calls this where it cannot have the buffer, and gets a copy."""
        if copy is False and not self.device.is_host:
            raise ArgumentError(f"NumPy cannot use an array on {self.device} without a copy")
        on_host = self if self.device.is_host else self.to_device("cpu")
        numpy = sys.modules["numpy"]
        return (numpy.array if copy else numpy.asarray)(memoryview(on_host), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """Operators with one of NumPy's arrays or scalars on the left are ours. The rest is NumPy's work."""
        if method == "__call__" and not options and ufunc.__name__ in _OPERATORS:
            return _okl.math[_OPERATORS[ufunc.__name__]](*inputs)
        written = (*options.get("out", ()), *inputs[: method == "at"], options.get("where"))
        if any(isinstance(array, Array) for array in written):
            return NotImplemented
        numpy = sys.modules["numpy"]
        return getattr(ufunc, method)(
            *(numpy.asarray(x) if isinstance(x, Array) else x for x in inputs), **options
        )


# The codes of `struct` and `array` for each type that has one. A complex number is two of its parts.
FORMATS = {
    _dtypes.BY_NAME[name].code: letter
    for name, letter in {
        "bool": "?", "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I",
        "int64": "q", "uint64": "Q", "float32": "f", "float64": "d", "complex64": "f", "complex128": "d",
    }.items()
}  # fmt: skip


def _read_only(copy: Array) -> Array:
    """For a copy where NumPy has a view, since a write to it would be lost."""
    return _okl.broadcast(copy, copy.shape)


def _nest(items: list[Any], shape: tuple[int, ...]) -> Any:
    for axis in range(len(shape) - 1, 0, -1):
        size = shape[axis]
        items = [items[k * size : (k + 1) * size] for k in range(math.prod(shape[:axis]))]
    return items if shape else items[0]


def from_values(values: object, dtype: DType, shape: Shape, device: Device) -> Array:
    """`values` is a writable buffer with the elements in C order."""
    array = _okl.allocate(device._address, dtype.code, shape, False)
    _okl.transfer(array, dtype.code, True, values)
    return array


def find_axis(axis: SupportsIndex, ndim: int) -> int:
    """Counts it from the start."""
    if not -ndim <= operator.index(axis) < ndim:
        raise okl.IndexingError(f"there is no axis {axis} among {ndim}")
    return operator.index(axis) % ndim


def find_axes(axes: int | Sequence[int], ndim: int) -> list[int]:
    found = [find_axis(axis, ndim) for axis in (axes if isinstance(axes, Sequence) else (axes,))]
    if len(set(found)) < len(found):
        raise ArgumentError(f"the axes {axes} name one twice")
    return found


def evaluate(x: Array, /) -> Array:
    """Computes `x` now if it is lazy, so that later uses read it instead of repeating the work. Returns it."""
    x._open(False)
    return x
