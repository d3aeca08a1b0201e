"""Constants, conversions, operators and indexing in kernels, as OKL with Python's meaning."""

from __future__ import annotations

import ast
import dataclasses
import itertools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

from okl import _dtypes
from okl._dtypes import BOOL, COMPLEX, INTEGER, REAL, DType, Number
from okl._values import (
    FLOAT,
    INT,
    TRUTH,
    UNSIGNED,
    Group,
    Refusal,
    Scalar,
    Static,
    Storage,
    Type,
    Value,
    describe,
)

# ---- Constants and conversions ----


def _spell_real(real: float) -> str:
    text = (
        repr(abs(real)) if math.isfinite(real) else "(double)INFINITY" if math.isinf(real) else "(double)NAN"
    )
    return f"(-{text})" if math.copysign(1, real) < 0 else text


def constant(number: Number) -> Scalar:
    if isinstance(number, bool):
        return Scalar(str(number).lower(), TRUTH, int(number), number)
    if isinstance(number, int):
        if not -(2**63) <= number < 2**64:
            raise Refusal(f"the integer {number} does not fit in 64 bits")
        if number >= 2**63:
            return Scalar(f"{number}UL", UNSIGNED, 0, number)
        return Scalar(
            f"{number}L"
            if number >= 0
            else f"(-{-number - 1}L - 1)"
            if number == -(2**63)
            else f"({number}L)",
            INT,
            number,
            number,
        )
    if isinstance(number, float):
        return Scalar(_spell_real(number), FLOAT, None, number)
    return Scalar(
        f"CMPLX({_spell_real(number.real)}, {_spell_real(number.imag)})", Type.of_kind(COMPLEX), None, number
    )


def capture(thing: Any) -> Value:
    """What a global or a variable of an enclosing function stands for."""
    own = _dtypes.find_dtype(type(thing))
    if own and type(thing) not in _dtypes.PYTHON_TYPES:  # One of NumPy's scalars.
        return dataclasses.replace(convert(constant(thing.item()), Type.of(own)), constant=thing.item())
    if isinstance(thing, Number):
        return constant(_dtypes.to_python(thing))
    return Group(tuple(map(capture, thing))) if isinstance(thing, tuple | list) else Static(thing)


def check_any_order(*operands: Scalar) -> None:
    """Python computes operands from left to right, and OKL in any order."""
    if any(a.writes & (b.reads | b.writes) for a, b in itertools.permutations(operands, 2)):
        raise Refusal(
            "a call writes what another part of this statement uses; assign each to a variable first"
        )


def derive(
    text: str, result: Type, *inputs: Scalar, least: int | None = None, is_ordered: bool = False
) -> Scalar:
    if not is_ordered:
        check_any_order(*inputs)
    reads = frozenset(pointer for each in inputs for pointer in each.reads)
    writes = frozenset(pointer for each in inputs for pointer in each.writes)
    return Scalar(text, result, 0 if result in (TRUTH, UNSIGNED) else least, None, reads, writes)


def access(value: Scalar, reads: Iterable[str], writes: Iterable[str] = ()) -> Scalar:
    """The same, but it also uses these pointers."""
    return dataclasses.replace(value, reads=value.reads.union(reads), writes=value.writes.union(writes))


def convert(value: Scalar, to: Type) -> Scalar:
    if value.type.dtype is to.dtype:
        return dataclasses.replace(value, type=to)
    if value.type.kind == COMPLEX and BOOL < to.kind < COMPLEX:
        raise Refusal("a complex number cannot become a real one; take its .real or abs()")
    if value.constant is not None and value.type.kind == BOOL and to == INT:
        return constant(int(value.constant))
    text = f"({value.text} != 0)" if to == TRUTH else f"({to}){value.text}"
    return derive(text, to, value, least=value.least if to == INT and value.type != UNSIGNED else None)


def as_scalar(value: Value) -> Scalar:
    if not isinstance(value, Scalar):
        raise Refusal(f"expected a number, not {describe(value)}")
    return value


def as_integer(value: Value, role: str) -> Scalar:
    if not isinstance(value, Scalar) or value.type.kind > INTEGER:
        raise Refusal(f"{role} must be an integer, not {describe(value)}")
    return convert(value, INT)


def narrow(value: Scalar, dtype: DType) -> str:
    """The text that gives an element of `dtype`."""
    converted = convert(
        value, Type.of(dtype) if dtype.kind != REAL or value.type.kind != REAL else value.type
    )
    return converted.text if converted.type.dtype is dtype else f"({dtype.spelling}){converted.text}"


def widen(text: str, dtype: DType, *inputs: Scalar) -> Scalar:
    """The value of an element of `dtype`."""
    result = Type.of(dtype)
    least = 0 if dtype.family == "uint" else None
    return derive(text if result.dtype is dtype else f"({result}){text}", result, *inputs, least=least)


def repeatable(value: Scalar) -> Scalar:
    if value.writes:
        raise Refusal("a call that writes an array cannot stand here; assign its result to a variable first")
    return value


# ---- Operators ----

# Division by zero gives 0 for integers, and what IEEE says for reals.
PRELUDE = {
    "py_floor_divide": """template <class T> T py_floor_divide(T a, T b) {
  const T d = b > 0 || (b != 0 && b != (T)-1) ? b : (T)1, q = a / d;
  if (d != b) return b ? (T)(0 - (unsigned long)a) : (T)0;
  return q - (q * d != a && (a < 0) != (d < 0));
}""",
    "py_modulo": """template <class T> T py_modulo(T a, T b) {
  const T r = a % (b > 0 || (b != 0 && b != (T)-1) ? b : (T)1);
  return r != 0 && (r < 0) != (b < 0) ? r + b : r;
}""",
    "py_real_floor_divide": """template <class T> T py_real_floor_divide(T a, T b) {
  const T r = fmod(a, b), q = (a - r) / b - (T)(r != 0 && (r < 0) != (b < 0));
  return b == 0 ? a / b : q == 0 ? copysign((T)0, a / b) : floor(q) + (T)(q - floor(q) > (T)0.5);
}""",
    "py_real_modulo": """template <class T> T py_real_modulo(T a, T b) {
  const T r = fmod(a, b);
  return r == 0 ? copysign((T)0, b) : (r < 0) != (b < 0) ? r + b : r;
}""",
    "py_power": """template <class T> T py_power(T base, long exponent) {
  T power = 1;
  for (unsigned long n = exponent < 0 ? 0 - (unsigned long)exponent : exponent; n; n /= 2) {
    if (n & 1) power *= base;
    base *= base;
  }
  return exponent < 0 ? 1 / power : power;
}""",
    "py_shift_right": "template <class T> T py_shift_right(T a, T b) { return b < 64 ? a >> b : a >> 63 >> 1; }",
    "py_min": "template <class T> T py_min(T a, T b) { return b < a ? b : a; }",
    "py_max": "template <class T> T py_max(T a, T b) { return b > a ? b : a; }",
    "py_square": "template <class T> T py_square(T x) { return x * x; }",
    "py_index": "long py_index(long i, long size) { return i < 0 ? i + size : i; }",
    "py_count": """long py_count(long start, long stop, long step) {
  const long span = step > 0 ? stop - start : start - stop;
  return step == 0 || span <= 0 ? 0 : (span - 1) / abs(step) + 1;
}""",
}

OPERATORS: dict[type[ast.AST], tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", operator.pow),
    ast.LShift: ("<<", operator.lshift),
    ast.RShift: (">>", operator.rshift),
    ast.BitAnd: ("&", operator.and_),
    ast.BitOr: ("|", operator.or_),
    ast.BitXor: ("^", operator.xor),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
}
_FUNCTIONS = dict(OPERATORS.values())
_BITWISE = ("&", "|", "^")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def _fold(symbol: str, a: Number, b: Number) -> Scalar:
    if (
        symbol in ("**", "<<")
        and isinstance(a, int)
        and isinstance(b, int)
        and abs(a) > (symbol == "**")
        and b > 64
    ):
        raise Refusal(f"{a} {symbol} {b} does not fit in 64 bits")
    try:
        return constant(_FUNCTIONS[symbol](a, b))
    except (ArithmeticError, TypeError, ValueError) as error:
        raise Refusal(str(error)) from None


def _least_of(symbol: str, a: Scalar, b: Scalar) -> int | None:
    if (symbol == "%" and b.at_least(0)) or (symbol == "&" and (a.at_least(0) or b.at_least(0))):
        return 0
    if a.least is None or b.least is None:
        return None
    if symbol in ("+", "-"):
        return a.least + b.least if symbol == "+" else None if b.constant is None else a.least - b.least
    if a.least < 0 or b.least < 0:
        return None
    return a.least * b.least if symbol == "*" else 0


def _compare(symbol: str, a: Scalar, b: Scalar, common: Type) -> Scalar:
    text = f"({convert(a, common).text} {symbol} {convert(b, common).text})"
    for signed, signs in ((a, (-1, 0)), (b, (0, -1))):
        if common == UNSIGNED and not signed.at_least(0):
            text = f"({repeatable(signed).text} < 0 ? {constant(_FUNCTIONS[symbol](*signs)).text} : {text})"
    return derive(text, TRUTH, a, b)


def _power(a: Scalar, b: Scalar, common: Type) -> Scalar:
    if common.kind == INTEGER and not b.at_least(0):
        common = FLOAT  # A negative exponent gives a real.
    base = convert(a, common)
    if b.constant == 2:
        return derive(f"py_square({base.text})", common, a, least=0 if common == INT else None)
    if b.type.kind <= INTEGER and a.type.kind != REAL:
        bits = convert(a, UNSIGNED) if common == INT else base
        text = f"({common})py_power({bits.text}, {convert(b, INT).text})"
        return derive(text, common, a, b, least=0 if common == INT and a.at_least(0) else None)
    return derive(f"pow({base.text}, {convert(b, common).text})", common, a, b)


def _divide(symbol: str, a: Scalar, b: Scalar) -> str:
    is_quotient = symbol == "//"
    if (
        a.type.kind == INTEGER
        and b.constant
        and b.constant > 0
        and b.constant.bit_count() == 1
        and not a.at_least(0)
    ):
        return (
            f"({a.text} >> {b.constant.bit_length() - 1})"
            if is_quotient
            else f"({a.text} & {b.constant - 1}L)"
        )
    if a.at_least(0) and b.at_least(1):
        return f"({a.text} {symbol[0]} {b.text})"
    return f"py_{'real_' * (a.type.kind == REAL)}{'floor_divide' if is_quotient else 'modulo'}({a.text}, {b.text})"


def operate(symbol: str, a: Scalar, b: Scalar) -> Scalar:
    if (
        a.constant is not None
        and b.constant is not None
        and all(x.type.is_weak or x.type.kind < REAL for x in (a, b))
    ):
        return _fold(symbol, a.constant, b.constant)
    common = a.type | b.type
    most = (
        INTEGER
        if symbol in (*_BITWISE, "<<", ">>")
        else REAL
        if symbol in ("//", "%", *_COMPARISONS[:4])
        else COMPLEX
    )
    if common.kind > most:
        raise Refusal(f"{symbol} is not defined for {describe(a)} and {describe(b)}")
    if symbol in _COMPARISONS:
        return _compare(symbol, a, b, common)
    if symbol in _BITWISE and common == TRUTH:
        return derive(f"(bool)({a.text} {symbol} {b.text})", TRUTH, a, b)
    common |= FLOAT if symbol == "/" else INT
    if symbol == "**":
        return _power(a, b, common)
    if symbol == "+" and common == INT and a.constant == 0:
        return convert(b, INT)
    left, right = convert(a, common), convert(b, common)
    text = _divide(symbol, left, right) if symbol in ("//", "%") else f"({left.text} {symbol} {right.text})"
    if symbol == ">>" and (b.constant is None or b.constant >= 64):
        text = f"py_shift_right({left.text}, {right.text})"
    return derive(text, common, a, b, least=_least_of(symbol, left, right) if common == INT else None)


def negate(a: Scalar) -> Scalar:
    if a.constant is not None and (a.type.is_weak or a.type.kind < REAL):
        return constant(-a.constant)
    return derive(f"(-{convert(a, a.type | INT).text})", a.type | INT, a)


def choose(condition: Scalar, a: Scalar, b: Scalar) -> Scalar:
    common = a.type | b.type
    least = None if a.least is None or b.least is None else min(a.least, b.least)
    text = f"({convert(condition, TRUTH).text} ? {convert(a, common).text} : {convert(b, common).text})"
    return derive(text, common, condition, a, b, least=least, is_ordered=True)


def connect(is_and: bool, a: Scalar, b: Scalar) -> Scalar:
    """`and` and `or`, which give one of their operands."""
    if a.type == b.type == TRUTH:
        return derive(f"({a.text} {'&&' if is_and else '||'} {b.text})", TRUTH, a, b, is_ordered=True)
    return choose(repeatable(a), *((b, a) if is_and else (a, b)))


# ---- Elements ----


def select(array: Storage, index: Scalar) -> Storage:
    """`array[index]`, which has one axis fewer."""
    if not array.sizes:
        raise Refusal("there are more indices than the array has axes")
    size, *rest = array.sizes
    if (
        index.constant is not None
        and size.constant is not None
        and not -size.constant <= index.constant < size.constant
    ):
        raise Refusal(f"the index {index.constant} is out of range for an axis of size {size.constant}")
    if index.constant is not None and index.constant < 0:
        index = operate("+", size, index)
    elif not index.at_least(0):
        index = derive(f"py_index({index.text}, {size.text})", INT, index)
    for later in rest:
        index = operate("*", index, later)
    return dataclasses.replace(array, sizes=tuple(rest), offset=operate("+", array.offset, index))


def element(array: Storage) -> str:
    return f"{array.pointer}[{array.offset.text}]"


def load(array: Storage) -> Scalar:
    if array.table_type:
        return derive(element(array), array.table_type, array.offset)
    return access(widen(element(array), array.dtype, array.offset), [array.pointer])
