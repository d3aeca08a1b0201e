"""Finds out whether a lazy result over shared memory may stay lazy a little longer.

NumPy can write such memory at any time, so the result must be computed before other code runs. In
`y = a*x + sin(z)` none does between `a*x` and the `+` that uses it. We prove that by running the caller's
bytecode on stand-ins, from the start of the expression to that use. Whatever we do not know means no.
"""

from __future__ import annotations

import dis
import enum
import functools
import numbers
from types import CodeType, FrameType
from typing import Any

from okl import _okl
from okl._array import Array
from okl._dtypes import DType

Path = tuple[int | str, ...]  # A scope, a local's slot, a name, and then any attributes.
_LOCAL, _GLOBAL, _ANY_SCOPE = range(3)


class _Kind(enum.Enum):
    UNKNOWN = enum.auto()
    PADDING = enum.auto()  # What the interpreter pushes beside a function.
    PLAIN = enum.auto()  # A number, or a slice or tuple of those.
    FUNCTION = enum.auto()  # One of the extension's.
    ARRAY = enum.auto()
    RESULT = enum.auto()  # The array in question.


# A value that was loaded stands as its path, until an operation takes it.
_Item = _Kind | Path
_ARRAYS = {_Kind.ARRAY, _Kind.RESULT}
_OPERANDS = {*_ARRAYS, _Kind.PLAIN}
_ARRAY_ATTRIBUTES = {"T": _Kind.ARRAY, "ndim": _Kind.PLAIN, "size": _Kind.PLAIN, "shape": _Kind.PLAIN}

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


@functools.lru_cache(maxsize=16)
def _disassemble(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _find_run(code: CodeType, offset: int) -> tuple[list[dis.Instruction], int]:
    """The straight run of known instructions around the one at `offset`, and that one's place in it."""
    instructions = _disassemble(code)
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
    if kind in _PLAIN_TYPES:
        return True
    if kind is tuple or kind is slice:
        parts: Any = value
        return all(map(_is_plain, parts if kind is tuple else (parts.start, parts.stop, parts.step)))
    return kind.__module__ == "numpy" and issubclass(kind, numbers.Number)


class _Machine:
    def __init__(self, frame: FrameType) -> None:
        self.frame = frame
        self.stack: list[_Item] = []
        self.assumed: dict[Path, object] = {}  # The type, or the very object, to which each leads.

    def pop(self) -> _Item:
        return self.stack.pop() if self.stack else _Kind.UNKNOWN

    def kind_of(self, item: _Item) -> _Kind:
        if isinstance(item, _Kind):
            return item
        value = _okl.peek(self.frame, item, _Kind.UNKNOWN)
        is_function = id(value) in _FUNCTIONS
        self.assumed[item] = value if is_function or type(value) in (tuple, slice) else type(value)
        if type(value) is Array or is_function:
            return _Kind.FUNCTION if is_function else _Kind.ARRAY
        return _Kind.PLAIN if _is_plain(value) else _Kind.UNKNOWN

    def take(self, count: int) -> list[_Kind]:
        return [self.kind_of(self.pop()) for _ in range(count)][::-1]

    def load(self, step: dis.Instruction) -> list[_Item] | None:
        """What it pushes, if it is a load."""
        name, number = step.opname, step.arg or 0
        if name in _CONSTANTS or name == "PUSH_NULL":
            return [
                _Kind.PADDING
                if name == "PUSH_NULL"
                else _Kind.PLAIN
                if _is_plain(step.argval)
                else _Kind.UNKNOWN
            ]
        if name in _LOCALS:
            return [
                (_LOCAL, number, each)
                for each in (step.argval if isinstance(step.argval, tuple) else [step.argval])
            ]
        if name in ("LOAD_GLOBAL", "LOAD_NAME"):
            path: _Item = (_GLOBAL if name == "LOAD_GLOBAL" else _ANY_SCOPE, 0, step.argval)
            return [_Kind.PADDING, path][-dis.stack_effect(step.opcode, number) :]
        if name == "COPY":
            return [self.stack[-number] if number <= len(self.stack) else _Kind.UNKNOWN]
        return None

    def read_attribute(self, step: dis.Instruction) -> tuple[list[_Kind], list[_Item]]:
        owner = self.pop()
        padding: list[_Item] = [_Kind.PADDING] * dis.stack_effect(step.opcode, step.arg)
        if isinstance(owner, _Kind) or type(_okl.peek(self.frame, owner, None)) is Array:
            kind = self.kind_of(owner)
            known = _ARRAY_ATTRIBUTES if kind in _ARRAYS else {}
            return [kind], [known.get(step.argval, _Kind.UNKNOWN), *padding]
        path = (*owner, step.argval)
        return [], [_Kind.UNKNOWN if _okl.peek(self.frame, path, path) is path else path, *padding]

    def compute(self, step: dis.Instruction) -> tuple[list[_Kind], _Kind]:
        name, count = step.opname, step.arg or 0
        if name in _BUILDERS:
            taken = self.take(count)
            return taken, _Kind.PLAIN if set(taken) <= {_Kind.PLAIN} else _Kind.UNKNOWN
        if name in _CALLS:
            taken = self.take(count + _CALLS[name])
            function, *given = (kind for kind in taken if kind is not _Kind.PADDING)
            is_ours = function is _Kind.FUNCTION and set(given) <= _OPERANDS
        elif name in _STORES:
            taken = self.take(_STORES[name])
            is_ours = set(taken[:2]) <= _ARRAYS and set(taken[2:]) == {_Kind.PLAIN}
        elif name in _SUBSCRIPTS or (name == "BINARY_OP" and step.argrepr == "[]"):
            taken = self.take(_SUBSCRIPTS.get(name, 2))
            is_ours = taken[0] in _ARRAYS and set(taken[1:]) == {_Kind.PLAIN}
        else:
            taken = self.take(_OPERATORS.get(name, 0))
            if set(taken) == {_Kind.PLAIN}:
                return taken, _Kind.PLAIN
            is_ours = bool(taken) and set(taken) <= _OPERANDS and not step.argrepr.startswith("@")
        return taken, _Kind.ARRAY if is_ours else _Kind.UNKNOWN

    def execute(self, step: dis.Instruction) -> tuple[list[_Kind], list[_Item]]:
        """What it takes from the stack, and what it gives. That has UNKNOWN if it may run others' code."""
        if loaded := self.load(step):
            return [], loaded
        if step.opname in _ATTRIBUTES:
            return self.read_attribute(step)
        taken, result = self.compute(step)
        return taken, [result]

    def reaches_use(self, run: list[dis.Instruction], now: int) -> bool:
        for at, step in enumerate(run):
            if step.opname in _NO_EFFECT:
                continue
            taken, given = self.execute(step)
            if _Kind.UNKNOWN in given or _Kind.RESULT in given or (at == now and given != [_Kind.ARRAY]):
                if at >= now:
                    return False
                # That code may have rebound the names that were loaded before it.
                self.stack.clear()
                self.assumed.clear()
            elif _Kind.RESULT in taken:
                return True
            else:
                self.stack += [_Kind.RESULT] if at == now else given
        return False


def prove_used_at_once(frame: FrameType) -> tuple[tuple[Path, object], ...] | None:
    """What the names must hold for the array that `frame` is making to go straight into another of our
    operations, and nowhere else. lookahead.c checks that each time."""
    machine = _Machine(frame)
    is_proved = machine.reaches_use(*_find_run(frame.f_code, frame.f_lasti))
    return tuple(machine.assumed.items()) if is_proved else None
