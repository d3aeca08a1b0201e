"""Finds out whether a lazy result over shared memory may stay lazy a little longer.

NumPy can write such memory at any time, so the result must be computed before other code runs. In
`y = a*x + sin(z)` none does between `a*x` and the `+` that uses it. We prove that by running the caller's
bytecode on stand-ins, from the start of the expression to that use. Whatever we do not know means no.
"""

from __future__ import annotations

import dis
import functools
import inspect
import numbers
import sys
from collections.abc import Mapping
from types import CodeType, FrameType, ModuleType, SimpleNamespace
from typing import Any

from okl import _okl
from okl._array import Array
from okl._dtypes import DType

# The stand-ins. A loaded value stands for itself.
_UNKNOWN = object()
_PADDING = object()  # What the interpreter pushes beside a function.
_PLAIN = object()  # A number, slice or tuple of those.
_ARRAY = object()
_RESULT = object()  # The one in question.

_PLAIN_TYPES = {bool, int, float, complex, str, type(None), type(...), DType}
_FUNCTIONS = {id(function) for function in _okl.math.values()}

_NO_EFFECT = {"NOP", "EXTENDED_ARG", "PRECALL", "KW_NAMES"}
_CONSTANTS = {"LOAD_CONST", "LOAD_SMALL_INT"}
_LOCALS = {
    "LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW", "LOAD_DEREF", "LOAD_FAST_LOAD_FAST",
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW",
}  # fmt: skip
_ATTRIBUTES = {"LOAD_ATTR", "LOAD_METHOD"}
_CALLS = {"CALL": 2, "CALL_KW": 3}  # How many values each takes besides the arguments.
_OPERATORS = {"BINARY_OP": 2, "COMPARE_OP": 2, "UNARY_NEGATIVE": 1, "UNARY_INVERT": 1}
_SUBSCRIPTS = {"BINARY_SUBSCR": 2, "BINARY_SLICE": 3}
_STORES = {"STORE_SUBSCR": 3, "STORE_SLICE": 4}
_BUILDERS = {"BUILD_SLICE", "BUILD_TUPLE"}
_KNOWN = {"LOAD_GLOBAL", "LOAD_NAME", "PUSH_NULL", "COPY"}.union(
    _NO_EFFECT, _CONSTANTS, _LOCALS, _ATTRIBUTES, _CALLS, _OPERATORS, _SUBSCRIPTS, _BUILDERS
)


@functools.lru_cache(maxsize=1024)
def _find_run(code: CodeType, offset: int) -> tuple[list[dis.Instruction], int]:
    """The straight run of known instructions around the one at `offset`, and that one's place in it."""
    instructions = list(dis.get_instructions(code))
    at = max(k for k, instruction in enumerate(instructions) if instruction.offset <= offset)
    while instructions[at].opname in _NO_EFFECT:  # Python 3.11 calls a built-in function from PRECALL.
        at += 1
    first = last = at
    while first and not instructions[first].is_jump_target and instructions[first - 1].opname in _KNOWN:
        first -= 1
    while instructions[last].opname in _KNOWN:
        last += 1
    return instructions[first : last + 1], at - first


def _is_plain(value: object) -> bool:
    kind = type(value)
    if kind in _PLAIN_TYPES or value is _PLAIN:
        return True
    if kind is tuple or kind is slice:
        parts: Any = value
        return all(map(_is_plain, parts if kind is tuple else (parts.start, parts.stop, parts.step)))
    return kind.__module__ == "numpy" and issubclass(kind, numbers.Number)


def _is_array(value: object) -> bool:
    return type(value) is Array or value is _ARRAY or value is _RESULT


def _attribute(owner: object, name: str) -> object:
    """Its value, where getting that runs no code."""
    if _is_array(owner):
        return _ARRAY if name == "T" else _PLAIN if name in ("ndim", "size", "shape") else _UNKNOWN
    kind: Any = type(owner)
    if kind not in (ModuleType, SimpleNamespace) and kind.__getattribute__ is not object.__getattribute__:
        return _UNKNOWN
    if any(name in vars(base) for base in kind.__mro__) or not kind.__dictoffset__:
        return _UNKNOWN
    return vars(owner).get(name, _UNKNOWN)


class _Machine:
    def __init__(self, frame: FrameType, names: Mapping[str, object]) -> None:
        self.frame, self.names = frame, names
        self.stack: list[object] = []

    def pop(self, count: int) -> list[object]:
        return [self.stack.pop() if self.stack else _UNKNOWN for _ in range(count)][::-1]

    def load(self, step: dis.Instruction) -> list[object]:
        if step.opname in _LOCALS:
            names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            return [self.names.get(name, _UNKNOWN) for name in names]
        scopes = [self.names] * (step.opname == "LOAD_NAME") + [self.frame.f_globals, self.frame.f_builtins]
        for scope in scopes:
            if type(scope) is not dict:
                break
            if step.argval in scope:
                return [_PADDING] * (dis.stack_effect(step.opcode, step.arg) - 1) + [scope[step.argval]]
        return [_UNKNOWN]

    def operate(self, step: dis.Instruction) -> tuple[list[object], list[object]]:
        """What it takes from the stack, and what it gives. That holds _UNKNOWN if it may run others' code."""
        name, count = step.opname, step.arg or 0
        if name in _CONSTANTS or name == "PUSH_NULL":
            return [], [step.argval if name in _CONSTANTS else _PADDING]
        if name in _LOCALS or name in ("LOAD_GLOBAL", "LOAD_NAME"):
            return [], self.load(step)
        if name == "COPY":
            return [], [self.stack[-count] if count <= len(self.stack) else _UNKNOWN]
        if name in _ATTRIBUTES:
            taken = self.pop(1)
            return taken, [_attribute(taken[0], step.argval)] + [_PADDING] * dis.stack_effect(
                step.opcode, count
            )
        if name in _BUILDERS:
            taken = self.pop(count)
            return taken, [_PLAIN if all(map(_is_plain, taken)) else _UNKNOWN]
        if name in _CALLS:
            taken = self.pop(count + _CALLS[name])
            function, *given = (value for value in taken if value is not _PADDING)
            is_ours = id(function) in _FUNCTIONS and all(_is_array(x) or _is_plain(x) for x in given)
            return taken, [_ARRAY if is_ours else _UNKNOWN]
        if name in _STORES:
            taken = self.pop(_STORES[name])
            is_ours = _is_array(taken[0]) and _is_array(taken[1]) and all(map(_is_plain, taken[2:]))
            return taken, [_ARRAY if is_ours else _UNKNOWN]
        if name in _SUBSCRIPTS or (name == "BINARY_OP" and step.argrepr == "[]"):
            taken = self.pop(_SUBSCRIPTS.get(name, 2))
            return taken, [_ARRAY if _is_array(taken[0]) and all(map(_is_plain, taken[1:])) else _UNKNOWN]
        taken = self.pop(_OPERATORS.get(name, 0))
        if not taken or step.argrepr.startswith("@") or not all(_is_array(x) or _is_plain(x) for x in taken):
            return taken, [_UNKNOWN]
        return taken, [_ARRAY if any(map(_is_array, taken)) else _PLAIN]

    def reaches_use(self, run: list[dis.Instruction], now: int) -> bool:
        for at, step in enumerate(run):
            if step.opname in _NO_EFFECT:
                continue
            taken, given = self.operate(step)
            if any(value is _UNKNOWN for value in given) or (at == now and given[0] is not _ARRAY):
                if at >= now:
                    return False
                self.stack.clear()  # That code may have rebound the names that were loaded before it.
            elif any(value is _RESULT for value in taken):
                return True
            elif any(value is _RESULT for value in given):
                return False
            else:
                self.stack += [_RESULT] if at == now else given
        return False


def is_used_at_once() -> bool:
    """Whether the array that is being made goes straight into another of our operations, and nowhere else."""
    frame = sys._getframe().f_back
    if frame and frame.f_code is Array.__array_ufunc__.__code__:
        frame = frame.f_back
    if not frame or frame.f_trace:  # A debugger can run anything between two lines.
        return False
    names = frame.f_locals
    try:
        return _Machine(frame, names).reaches_use(*_find_run(frame.f_code, frame.f_lasti))
    finally:
        # Before Python 3.13 that is a copy which the frame keeps, and with it arrays that should die.
        is_copy = type(names) is dict and frame.f_code.co_flags & inspect.CO_OPTIMIZED
        if is_copy and sys.getrefcount(names) <= 3:
            for name in (*frame.f_code.co_varnames, *frame.f_code.co_cellvars, *frame.f_code.co_freevars):
                names.pop(name, None)
