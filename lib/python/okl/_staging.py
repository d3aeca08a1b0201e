"""Readies the arguments of a kernel's call, with the copies that some need."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from okl import _dtypes, _exchange, _okl
from okl._array import Array
from okl._creation import asarray, borrow
from okl._errors import ArgumentError

if TYPE_CHECKING:
    from okl._kernels import Kernel


class Parameter(NamedTuple):
    name: str
    type: str
    is_memory: bool
    read_only: bool
    scalar: int  # The code of the type that it, its element or its members have; or 0.
    bytes: int


class Named(NamedTuple):
    """An argument that can be changed between the replays of a graph."""

    name: str
    value: Any


class Extent(NamedTuple):
    """Where an array's elements are. Arrays with equal extents are the same."""

    space: int  # The cl_mem, or 0 where there are addresses.
    first: int
    end: int
    itemsize: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In bytes.

    @staticmethod
    def of(x: Array) -> Extent:
        layout, itemsize = x._layout, x.dtype.itemsize
        space = layout.storage if x.device.mode == "OpenCL" else 0
        start = layout.storage - space + layout.start
        strides = tuple(
            stride * itemsize * (size > 1) for stride, size in zip(layout.strides, x.shape, strict=True)
        )
        reaches = [stride * (size - 1) for stride, size in zip(strides, x.shape, strict=True)]
        first = start + sum(reach for reach in reaches if reach < 0)
        return Extent(
            space,
            first,
            first + (sum(map(abs, reaches)) + itemsize) * (x.size > 0),
            itemsize,
            x.shape,
            strides,
        )

    def may_meet(self, other: Extent) -> bool:
        if self.space != other.space or self.end <= other.first or other.end <= self.first:
            return False
        # Columns and interleaved slices stay apart within each period of their longer strides.
        both = (*self.strides, *other.strides)
        for least in {abs(stride) for stride in both if stride}:
            period = math.gcd(*(stride for stride in both if abs(stride) >= least))
            gap = (other.first - self.first) % period
            if self._width_below(least) <= gap <= period - other._width_below(least):
                return False
        return True

    def _width_below(self, least: int) -> int:
        pairs = zip(self.strides, self.shape, strict=True)
        return self.itemsize + sum(abs(stride) * (size - 1) for stride, size in pairs if abs(stride) < least)


class Staging:
    """A call's arguments as numbers, structs and contiguous arrays on the kernel's device."""

    def __init__(self, kernel: Kernel, arguments: Sequence[Any]) -> None:
        self.kernel = kernel
        self.arrays: list[tuple[Parameter, Array]] = []  # As the caller has them.
        self.copies: dict[tuple[Extent, int], Array] = {}
        self.arguments = [self._ready(*pair) for pair in zip(kernel.parameters, arguments, strict=True)]
        self.written = [(parameter, x) for parameter, x in self.arrays if not parameter.read_only]
        if self.copies:
            self._check_overlaps()

    def _refuse(self, parameter: Parameter, problem: object) -> ArgumentError:
        return ArgumentError(
            f"kernel '{self.kernel.name}', parameter '{parameter.name}' ({parameter.type}): {problem}"
        )

    def _ready(self, parameter: Parameter, value: Any) -> Any:
        if isinstance(value, Named):
            return Named(value.name, self._ready(parameter, value.value))
        if not parameter.is_memory:
            return self._ready_value(parameter, value)
        return None if value is None else self._ready_array(parameter, value)

    def _ready_value(self, parameter: Parameter, value: Any) -> Any:
        dtype = _dtypes.BY_CODE.get(parameter.scalar)
        if dtype and dtype.itemsize == parameter.bytes:
            number = value.item() if getattr(value, "ndim", None) == 0 else value
            if not isinstance(number, int | float | complex):
                raise self._refuse(parameter, f"it takes a number, not {type(value).__name__}")
            return _dtypes.to_python(number)
        if dtype and isinstance(value, list | tuple | Array):
            return asarray(value, dtype=dtype, device="cpu")._read(dtype)
        return value

    def _borrow(self, parameter: Parameter, value: Any) -> Array | None:
        if not getattr(getattr(value, "dtype", None), "names", None):
            return borrow(value, self.kernel.device)
        if value.itemsize != parameter.bytes:
            raise ArgumentError(f"its records have {parameter.bytes} bytes, not {value.itemsize}")
        member = parameter.scalar or _dtypes.uint8.code
        return _okl.from_buffer(value, _exchange.host_for(self.kernel.device)._address, member)

    def _ready_array(self, parameter: Parameter, value: Any) -> Array:
        device = self.kernel.device
        try:
            x = self._borrow(parameter, value)
            if x is None:
                raise ArgumentError(f"it takes an array, not {type(value).__name__}")
            if x is value and x.device is not device:
                raise ArgumentError(f"the array is on {x.device}, and the kernel on {device}")
            if x.read_only and not parameter.read_only:
                raise ArgumentError("the kernel may write it, but the array is read-only or not aligned")
        except (ArgumentError, BufferError) as error:
            raise self._refuse(parameter, error) from None
        x._open(not parameter.read_only)
        self.arrays.append((parameter, x))
        if x.device is device and x._layout.is_contiguous:
            return x
        key = (Extent.of(x), x._dtype)
        if key not in self.copies:
            self.copies[key] = _okl.clone(x, device._address)
        return self.copies[key]

    def _check_overlaps(self) -> None:
        """Copies would hide from the kernel what it writes through one name and reads through another."""
        for parameter, x in self.written:
            own = (Extent.of(x), x._dtype)
            for other_parameter, other in self.arrays:
                key = (Extent.of(other), other._dtype)
                if key != own and (own in self.copies or key in self.copies) and own[0].may_meet(key[0]):
                    raise self._refuse(
                        parameter, f"it overlaps '{other_parameter.name}', and one of them needs a copy"
                    )

    def copy_back(self) -> None:
        for _, x in self.written:
            copy = self.copies.pop((Extent.of(x), x._dtype), None)
            if copy is not None:
                _okl.copy(x, copy)
