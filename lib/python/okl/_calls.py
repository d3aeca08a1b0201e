"""The built-in functions of kernels: Python's own, those of math, cmath, NumPy and okl, and casts."""

from __future__ import annotations

import builtins
import cmath
import functools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

from okl import _dtypes
from okl._arithmetic import (
    as_scalar,
    check_any_order,
    choose,
    constant,
    convert,
    derive,
    narrow,
    operate,
    repeatable,
    widen,
)
from okl._dtypes import COMPLEX, INTEGER, REAL
from okl._values import FLOAT, INT, TRUTH, Effect, Group, Refusal, Scalar, Storage, Type, Value, describe

_COMPLEX_TOO = (
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "exp", "log", "sin", "sinh", "sqrt",
    "tan", "tanh",
)  # fmt: skip
_TESTS = ("isfinite", "isinf", "isnan", "signbit")
# How many arguments each of OKL's takes.
_ARITIES = {
    **dict.fromkeys((*_COMPLEX_TOO, *_TESTS), 1),
    **dict.fromkeys(("cbrt", "ceil", "erf", "erfc", "exp2", "expm1", "fabs", "floor", "lgamma", "log10"), 1),
    **dict.fromkeys(("log1p", "log2", "rint", "tgamma", "trunc"), 1),
    **dict.fromkeys(("atan2", "copysign", "fmax", "fmin", "fmod", "hypot", "nextafter", "pow"), 2),
    "fma": 3,
}
_RENAMED = {
    "gamma": "tgamma",
    "round": "rint",
    "absolute": "abs",
    "power": "pow",
    "conjugate": "conj",
    "deg2rad": "radians",
    "rad2deg": "degrees",
}


def _numbers(name: str, arguments: Sequence[Value], count: int) -> list[Scalar]:
    if len(arguments) != count:
        raise Refusal(f"in a kernel {name} takes {count} argument{'s' * (count > 1)}, not {len(arguments)}")
    return [as_scalar(argument) for argument in arguments]


def _apply(name: str, arguments: Sequence[Value], at_least: Type = FLOAT) -> Scalar:
    given = _numbers(name, arguments, _ARITIES[name])
    common = functools.reduce(Type.__or__, (each.type for each in given), at_least)
    if common.kind == COMPLEX and name not in _COMPLEX_TOO:
        raise Refusal(f"{name} is not defined for complex numbers")
    text = f"{name}({', '.join(convert(each, common).text for each in given)})"
    return derive(f"({text} != 0)", TRUTH, *given) if name in _TESTS else derive(text, common, *given)


def part(value: Scalar, name: str) -> Scalar:
    """Its real or imag, or for a complex number its abs."""
    if value.type.kind != COMPLEX:
        return value if name == "real" else convert(constant(0), value.type)
    real = Type(_dtypes.part_of(value.type.dtype), value.type.is_weak)
    return derive(f"({real})c{name}({value.text})", real, value)


def conjugate(arguments: Sequence[Value]) -> Scalar:
    [x] = _numbers("conjugate", arguments, 1)
    return derive(f"conj({x.text})", x.type, x) if x.type.kind == COMPLEX else x


def _absolute(arguments: Sequence[Value]) -> Scalar:
    [x] = _numbers("abs", arguments, 1)
    if x.type.kind == COMPLEX:
        return part(x, "abs")
    x = convert(x, x.type | INT)
    return x if x.at_least(0) else derive(f"abs({x.text})", x.type, x, least=0 if x.type == INT else None)


def _extreme(name: str, arguments: Sequence[Value]) -> Scalar:
    """Python's min and max, which keep the first unless a later one is beyond it."""
    items = arguments[0].items if len(arguments) == 1 and isinstance(arguments[0], Group) else arguments
    if len(items) < 2:
        raise Refusal(f"in a kernel {name} takes two or more numbers")
    best, *rest = map(as_scalar, items)
    for other in rest:
        is_beyond = operate("<" if name == "min" else ">", other, best)
        if is_beyond.constant is not None:
            best = other if is_beyond.constant else best
        elif best.type | other.type == INT:
            bounds = [each.least for each in (best, other) if each.least is not None]
            least = max(bounds, default=None) if name == "max" else min(bounds) if len(bounds) == 2 else None
            best = derive(
                f"{name}({convert(best, INT).text}, {convert(other, INT).text})",
                INT,
                best,
                other,
                least=least,
            )
        else:
            common = best.type | other.type
            best = derive(
                f"py_{name}({convert(best, common).text}, {convert(other, common).text})", common, best, other
            )
    return best


def _propagating(symbol: str, arguments: Sequence[Value]) -> Scalar:
    """NumPy's minimum and maximum, which give a NaN if they get one."""
    a, b = map(repeatable, _numbers("minimum or maximum", arguments, 2))
    return choose(operate("|", operate(symbol, a, b), operate("!=", a, a)), a, b)


def _clip(arguments: Sequence[Value]) -> Scalar:
    x, least, most = _numbers("clip", arguments, 3)
    return _propagating("<", [_propagating(">", [x, least]), most])


def _sign(arguments: Sequence[Value]) -> Scalar:
    [x] = map(repeatable, _numbers("sign", arguments, 1))
    rest = choose(operate("<", x, constant(0)), constant(-1), _absolute([x]))  # 0 or a NaN.
    return choose(operate(">", x, constant(0)), constant(1), rest)


def _with_constant(name: str, symbol: str, number: float) -> Builtin:
    return lambda arguments: operate(symbol, _numbers(name, arguments, 1)[0], constant(number))


def _logarithm(arguments: Sequence[Value]) -> Scalar:
    """That of math, which may be given a base."""
    if len(arguments) != 2:
        return _apply("log", arguments)
    return operate("/", _apply("log", arguments[:1]), _apply("log", arguments[1:]))


def _to_real(arguments: Sequence[Value]) -> Scalar:
    """Python's float, which also reads "inf"."""
    text = getattr(arguments[0], "thing", None) if len(arguments) == 1 else None
    try:
        return (
            constant(float(text)) if isinstance(text, str) else cast(float, *_numbers("float", arguments, 1))
        )
    except ValueError as error:
        raise Refusal(str(error)) from None


def _to_integer(name: str, arguments: Sequence[Value]) -> Scalar:
    [x] = _numbers(name, arguments, 1)
    return convert(x, x.type | INT) if x.type.kind <= INTEGER else convert(_apply(name, [x]), INT)


def _length(arguments: Sequence[Value]) -> Scalar:
    if len(arguments) == 1 and isinstance(arguments[0], Group):
        return constant(len(arguments[0].items))
    if len(arguments) != 1 or not isinstance(arguments[0], Storage) or not arguments[0].sizes:
        raise Refusal("len takes a tuple or an array with axes")
    return arguments[0].sizes[0]


def _make_complex(arguments: Sequence[Value]) -> Scalar:
    if len(arguments) == 1:
        return convert(as_scalar(arguments[0]), as_scalar(arguments[0]).type | Type.of_kind(COMPLEX))
    real, imaginary = _numbers("complex", arguments, 2)
    common = real.type | imaginary.type | Type.of_kind(COMPLEX)
    return derive(
        f"({common})CMPLX({convert(real, FLOAT).text}, {convert(imaginary, FLOAT).text})",
        common,
        real,
        imaginary,
    )


def cast(to: object, value: Scalar) -> Scalar:
    """`to` is one of Python's types of number, or a dtype."""
    dtype = _dtypes.as_dtype(to)
    if not any(to is each for each in _dtypes.PYTHON_TYPES):
        return widen(narrow(value, dtype), dtype, value)
    if value.constant is not None and value.type.kind <= dtype.kind:
        return constant(_dtypes.PYTHON_TYPES[dtype.kind](value.constant))
    return convert(value, Type.of_kind(dtype.kind))


def _print(arguments: Sequence[Value]) -> Effect:
    formats, values = [], []
    for argument in arguments:
        if isinstance(text := getattr(argument, "thing", None), str):
            formats.append("".join("%%" if byte == ord("%") else f"\\{byte:03o}" for byte in text.encode()))
        elif isinstance(argument, Scalar) and argument.type.kind <= REAL:
            formats.append(
                "%.17g" if argument.type.kind == REAL else "%lu" if argument.at_least(0) else "%ld"
            )
            values.append(f", {argument.text}")
        else:
            raise Refusal(f"a kernel cannot print {describe(argument)}")
    check_any_order(*(argument for argument in arguments if isinstance(argument, Scalar)))
    return Effect(f'printf("{" ".join(formats)}\\n"{"".join(values)})')


Builtin = Callable[[Sequence[Value]], Value]

_PYTHON: dict[Any, Builtin] = {
    builtins.abs: _absolute,
    builtins.complex: _make_complex,
    builtins.float: _to_real,
    builtins.len: _length,
    builtins.max: functools.partial(_extreme, "max"),
    builtins.min: functools.partial(_extreme, "min"),
    builtins.pow: lambda arguments: operate("**", *_numbers("pow", arguments, 2)),
    builtins.print: _print,
    builtins.round: functools.partial(_to_integer, "rint"),
    math.ceil: functools.partial(_to_integer, "ceil"),
    math.degrees: _with_constant("degrees", "*", 180 / math.pi),
    math.floor: functools.partial(_to_integer, "floor"),
    math.log: _logarithm,
    math.radians: _with_constant("radians", "*", math.pi / 180),
    math.trunc: functools.partial(_to_integer, "trunc"),
}
_ARRAY_LIBRARIES: dict[str, Builtin] = {
    "abs": _absolute,
    "clip": _clip,
    "conj": conjugate,
    "degrees": _PYTHON[math.degrees],
    "maximum": functools.partial(_propagating, ">"),
    "minimum": functools.partial(_propagating, "<"),
    "pow": _PYTHON[builtins.pow],
    "radians": _PYTHON[math.radians],
    "sign": _sign,
    "square": _with_constant("square", "**", 2),
    "where": lambda arguments: choose(*_numbers("where", arguments, 3)),
}


def is_for_whole_arrays(function: Any) -> bool:
    name = getattr(function, "__name__", "")
    return type(function).__name__ == "ufunc" or any(
        getattr(sys.modules.get(module), name, ...) is function for module in ("okl", "numpy")
    )


def find_builtin(function: Any) -> Builtin | None:
    for known, builtin in _PYTHON.items():
        if function is known:
            return builtin
    if not isinstance(function, str) and _dtypes.find_dtype(function):
        return lambda arguments: cast(function, *_numbers("a cast", arguments, 1))
    own = getattr(function, "__name__", "")
    name = _RENAMED.get(own, own.replace("arc", "a"))
    is_for_arrays = is_for_whole_arrays(function)
    if is_for_arrays and name in _ARRAY_LIBRARIES:
        return _ARRAY_LIBRARIES[name]
    if name in _COMPLEX_TOO and function is getattr(cmath, own, None):
        return lambda arguments: _apply(name, arguments, Type.of_kind(COMPLEX))
    if name in _ARITIES and (is_for_arrays or function is getattr(math, own, None)):
        return functools.partial(_apply, name)
    return None
