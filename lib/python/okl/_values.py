"""What a Python expression stands for in a kernel."""

from __future__ import annotations

import dataclasses
from typing import Any

from okl import _dtypes
from okl._dtypes import BOOL, INTEGER, REAL, DType


class Refusal(Exception):
    """A fault in the user's function. The translator adds the place."""


@dataclasses.dataclass(frozen=True)
class Type:
    """One in which kernels compute. A weak one is Python's float or complex, which gives way to float32."""

    dtype: DType
    is_weak: bool = False

    @staticmethod
    def of(dtype: DType) -> Type:
        """Integers are computed in 64 bits, and 16-bit reals in 32."""
        if dtype.kind == INTEGER and dtype is not _dtypes.uint64:
            return INT
        return Type(_dtypes.float32 if dtype.kind == REAL and dtype.itemsize == 2 else dtype)

    @staticmethod
    def of_kind(kind: int) -> Type:
        return Type(_dtypes.DEFAULTS[kind], kind >= REAL)

    @property
    def kind(self) -> int:
        return self.dtype.kind

    def __str__(self) -> str:
        return self.dtype.spelling

    def __or__(self, other: Type) -> Type:
        """The type in which the two meet."""
        kind = max(self.kind, other.kind)
        if kind <= INTEGER:
            return max(self, other, key=lambda each: each.dtype.code)
        strong = [each.dtype for each in (self, other) if each.kind >= REAL and not each.is_weak]
        return (
            Type(_dtypes.promote_weak(_dtypes.promote(strong[0], strong[-1]), kind))
            if strong
            else Type.of_kind(kind)
        )


TRUTH, INT, FLOAT, UNSIGNED = (
    Type.of_kind(BOOL),
    Type.of_kind(INTEGER),
    Type.of_kind(REAL),
    Type(_dtypes.uint64),
)


@dataclasses.dataclass(frozen=True)
class Scalar:
    text: str  # It binds at least as tightly as a cast.
    type: Type
    least: int | None = None  # A lower bound of an integer. It saves the code for negative ones.
    constant: Any = None
    reads: frozenset[str] = frozenset()  # The pointers through which computing it reads and writes.
    writes: frozenset[str] = frozenset()

    def at_least(self, bound: int) -> bool:
        return self.least is not None and self.least >= bound


@dataclasses.dataclass(frozen=True)
class Storage:
    """An array in C order, or a part of one."""

    pointer: str
    dtype: DType
    sizes: tuple[Scalar, ...]
    offset: Scalar
    table_type: Type | None = None  # If it is constant data.


@dataclasses.dataclass(frozen=True)
class Static:
    """A Python object from outside the kernel."""

    thing: Any


@dataclasses.dataclass(frozen=True)
class Group:
    items: tuple[Value, ...]


@dataclasses.dataclass(frozen=True)
class Effect:
    """A call that returns nothing."""

    text: str


Value = Scalar | Storage | Static | Group | Effect


def describe(value: Value) -> str:
    if isinstance(value, Static):
        return f"the {type(value.thing).__name__} {getattr(value.thing, '__name__', '')}".rstrip()
    if isinstance(value, Scalar):
        return ("a bool", "an integer", "a real number", "a complex number")[value.type.kind]
    return {Group: "a tuple", Storage: "an array", Effect: "a call that returns nothing"}[type(value)]
