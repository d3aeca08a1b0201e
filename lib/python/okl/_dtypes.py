"""Element types, and the standard's functions about them."""

from __future__ import annotations

import builtins
import dataclasses
from typing import TYPE_CHECKING, Any

from okl import _okl
from okl._errors import ArgumentError

if TYPE_CHECKING:
    from okl._array import Array

__all__ = [
    "DType", "bfloat16", "bool", "can_cast", "complex64", "complex128", "finfo", "float16", "float32",
    "float64", "iinfo", "int8", "int16", "int32", "int64", "isdtype", "result_type", "uint8", "uint16",
    "uint32", "uint64",
]  # fmt: skip

Number = builtins.bool | int | float | complex

BOOL, INTEGER, REAL, COMPLEX = range(4)
_RANKS = {"bool": BOOL, "int": INTEGER, "uint": INTEGER, "float": REAL, "bfloat": REAL, "complex": COMPLEX}


class DType:
    """The type of an array's elements. It equals NumPy's of the same name."""

    def __init__(self, code: int) -> None:
        self.code = code
        self.name, self.spelling, self.itemsize = _okl.describe_dtype(code)
        self.family = self.name.rstrip("0123456789")
        self.kind = _RANKS[self.family]

    def __repr__(self) -> str:
        return f"okl.{self.name}"

    def __str__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> builtins.bool:
        return self is other or (not isinstance(other, DType) and _numpy_name(other) == self.name)

    def __hash__(self) -> int:
        return self.code

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __call__(self, value: Any) -> Any:
        """In a kernel this is a cast. Elsewhere it makes an array with no axes."""
        from okl._creation import asarray

        return asarray(value, dtype=self)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> ArrayType:
        """`okl.float32[:, :]` annotates a kernel's parameter."""
        each = axes if isinstance(axes, tuple) else (axes,)
        if any(axis != slice(None) for axis in each):
            raise ArgumentError(f"an array's type has only colons, as in {self!r}[:, :]")
        return ArrayType(self, len(each))


@dataclasses.dataclass(frozen=True)
class ArrayType:
    dtype: DType
    ndim: int

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(':' * self.ndim) or '()'}]"


BY_CODE = {code: DType(code) for code in range(1, 16)}
BY_NAME = {dtype.name: dtype for dtype in BY_CODE.values()}

bool = BY_NAME["bool"]
int8, int16, int32, int64 = (BY_NAME[f"int{bits}"] for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (BY_NAME[f"uint{bits}"] for bits in (8, 16, 32, 64))
float16, float32, float64 = (BY_NAME[f"float{bits}"] for bits in (16, 32, 64))
bfloat16, complex64, complex128 = BY_NAME["bfloat16"], BY_NAME["complex64"], BY_NAME["complex128"]

DEFAULTS = (bool, int64, float64, complex128)  # By kind.
PYTHON_TYPES = (builtins.bool, int, float, complex)


def _numpy_name(thing: object) -> str | None:
    if isinstance(thing, type):
        return thing.__name__.rstrip("_") if thing.__module__ == "numpy" else None
    return (
        str(thing) if type(thing).__module__ in ("numpy", "numpy.dtypes") and hasattr(thing, "kind") else None
    )


def find_dtype(thing: object) -> DType | None:
    """Takes one of ours, NumPy's or Python's types, or a name."""
    if isinstance(thing, DType):
        return thing
    if isinstance(thing, type) and thing in PYTHON_TYPES:
        return DEFAULTS[PYTHON_TYPES.index(thing)]
    return BY_NAME.get(thing if isinstance(thing, str) else _numpy_name(thing) or "")


def as_dtype(thing: object, otherwise: DType | None = None) -> DType:
    dtype = otherwise if thing is None else find_dtype(thing)
    if dtype is None:
        raise ArgumentError(f"{thing!r} is not a type that an array's elements can have")
    return dtype


def dtype_code(thing: object) -> int:
    return 0 if thing is None else as_dtype(thing).code


def kind_of(number: object) -> int:
    for kind, python_type in enumerate(PYTHON_TYPES):
        if isinstance(number, python_type):
            return kind
    raise ArgumentError(f"expected a number, not {type(number).__name__}")


def to_python(number: Any) -> Number:
    """The same, but not of a derived class."""
    plain: Number = PYTHON_TYPES[kind_of(number)](number)
    return plain


def promote(a: DType, b: DType) -> DType:
    return BY_CODE[_okl.promote(a.code, b.code)]


def promote_weak(dtype: DType, kind: int) -> DType:
    """The type in which `dtype` meets one of Python's numbers."""
    if kind <= dtype.kind:
        return dtype
    return promote(dtype, complex64 if dtype.kind == REAL else DEFAULTS[kind])


def part_of(dtype: DType) -> DType:
    return {complex64: float32, complex128: float64}.get(dtype, dtype)


def _dtype_of(thing: object) -> DType:
    return find_dtype(thing) or as_dtype(getattr(thing, "dtype", thing))


def result_type(*arrays_and_dtypes: Array | Number | DType) -> DType:
    numbers = [thing for thing in arrays_and_dtypes if type(thing) in PYTHON_TYPES]
    dtypes = [_dtype_of(thing) for thing in arrays_and_dtypes if type(thing) not in PYTHON_TYPES]
    if not dtypes:
        raise ArgumentError("result_type needs at least one array or type")
    result = bool
    for dtype in sorted(dtypes, key=lambda dtype: -dtype.kind):
        result = promote(result, dtype)
    return promote_weak(result, max(map(kind_of, numbers), default=BOOL))


def can_cast(from_: DType | Array, to: DType, /) -> builtins.bool:
    return promote(_dtype_of(from_), as_dtype(to)) is as_dtype(to)


_FAMILIES = {
    "bool": {"bool"},
    "signed integer": {"int"},
    "unsigned integer": {"uint"},
    "integral": {"int", "uint"},
    "real floating": {"float", "bfloat"},
    "complex floating": {"complex"},
    "numeric": set(_RANKS) - {"bool"},
}


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> builtins.bool:
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return as_dtype(dtype) is as_dtype(kind)
    if kind not in _FAMILIES:
        raise ArgumentError(f"{kind!r} is no kind of type; those are {', '.join(map(repr, _FAMILIES))}")
    return as_dtype(dtype).family in _FAMILIES[kind]


@dataclasses.dataclass(frozen=True)
class RealInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclasses.dataclass(frozen=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: DType | Array, /) -> RealInfo:
    dtype = part_of(_dtype_of(type))
    if dtype.kind != REAL:
        raise ArgumentError(f"finfo takes a floating type, not {dtype}")
    bits = 8 * dtype.itemsize
    fraction = {float16: 10, bfloat16: 7, float32: 23, float64: 52}[dtype]
    bias = 2 ** (bits - fraction - 2) - 1
    most = (2 - 2.0**-fraction) * 2.0**bias
    return RealInfo(bits, 2.0**-fraction, most, -most, 2.0 ** (1 - bias), dtype)


def iinfo(type: DType | Array, /) -> IntegerInfo:
    dtype = _dtype_of(type)
    if dtype.kind != INTEGER:
        raise ArgumentError(f"iinfo takes an integer type, not {dtype}")
    bits = 8 * dtype.itemsize
    least = -(2 ** (bits - 1)) if dtype.family == "int" else 0
    return IntegerInfo(bits, least + 2**bits - 1, least, dtype)
