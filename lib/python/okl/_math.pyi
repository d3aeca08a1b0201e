from typing import Protocol, type_check_only

from okl._array import Array, Axes, Operand
from okl._dtypes import DType

@type_check_only
class _Unary(Protocol):
    def __call__(self, x: Operand, /) -> Array: ...

@type_check_only
class _Binary(Protocol):
    def __call__(self, x1: Operand, x2: Operand, /) -> Array: ...

@type_check_only
class _Reduction(Protocol):
    def __call__(self, x: Operand, /, *, axis: Axes = None, keepdims: bool = False) -> Array: ...

abs: _Unary
acos: _Unary
acosh: _Unary
asin: _Unary
asinh: _Unary
atan: _Unary
atanh: _Unary
bitwise_invert: _Unary
cbrt: _Unary
ceil: _Unary
conj: _Unary
cos: _Unary
cosh: _Unary
erf: _Unary
erfc: _Unary
exp: _Unary
exp2: _Unary
expm1: _Unary
floor: _Unary
imag: _Unary
isfinite: _Unary
isinf: _Unary
isnan: _Unary
log: _Unary
log10: _Unary
log1p: _Unary
log2: _Unary
logical_not: _Unary
negative: _Unary
positive: _Unary
real: _Unary
reciprocal: _Unary
round: _Unary
sign: _Unary
signbit: _Unary
sin: _Unary
sinh: _Unary
sqrt: _Unary
square: _Unary
tan: _Unary
tanh: _Unary
trunc: _Unary

add: _Binary
atan2: _Binary
bitwise_and: _Binary
bitwise_left_shift: _Binary
bitwise_or: _Binary
bitwise_right_shift: _Binary
bitwise_xor: _Binary
copysign: _Binary
divide: _Binary
equal: _Binary
floor_divide: _Binary
greater: _Binary
greater_equal: _Binary
hypot: _Binary
less: _Binary
less_equal: _Binary
logaddexp: _Binary
logical_and: _Binary
logical_or: _Binary
logical_xor: _Binary
maximum: _Binary
minimum: _Binary
multiply: _Binary
nextafter: _Binary
not_equal: _Binary
pow: _Binary
remainder: _Binary
subtract: _Binary

all: _Reduction
any: _Reduction
argmax: _Reduction
argmin: _Reduction
count_nonzero: _Reduction
find_first: _Reduction
find_last: _Reduction
max: _Reduction
mean: _Reduction
min: _Reduction

def fma(x1: Operand, x2: Operand, x3: Operand, /) -> Array: ...
def where(condition: Operand, x1: Operand, x2: Operand, /) -> Array: ...
def sum(x: Operand, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False) -> Array: ...
def prod(
    x: Operand, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False
) -> Array: ...
