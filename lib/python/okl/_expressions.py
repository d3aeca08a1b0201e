"""Translates the expressions of one Python function, and keeps its variables."""

from __future__ import annotations

import abc
import ast
import builtins
import contextlib
import dataclasses
import functools
import inspect
import linecache
from collections.abc import Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any

from okl import _arithmetic, _calls
from okl._arithmetic import OPERATORS, as_integer, as_scalar, capture, constant, convert, derive, operate
from okl._errors import SourceError
from okl._values import INT, TRUTH, Group, Refusal, Scalar, Static, Storage, Type, Value, describe

_MOST_TABLE_ENTRIES = 1 << 16


def report(path: str, line: int, problem: str, column: int | None = None) -> str:
    text = linecache.getline(path, line).rstrip()
    caret = (
        ""
        if column is None
        else f"\n    {' ' * (len(text.encode()[:column].decode(errors='ignore').lstrip()))}^"
    )
    return f"{path}:{line}: {problem}" + (f"\n    {text.lstrip()}{caret}" if text else "")


def c_name(name: str) -> str:
    """The last underscore keeps it apart from OKL's names, and from those that we make."""
    plain = "".join(letter if letter.isascii() else f"u{ord(letter):x}" for letter in name)
    return f"{'v' * plain.startswith('_')}{plain}_"


@dataclasses.dataclass
class Variable:
    """Its facts only grow. The function is translated again until they are the same at the start and end."""

    text: str
    is_single: bool  # It is assigned in one place.
    type: Type | None = None
    is_declared: bool = False  # It has an annotation, so its type is fixed.
    is_exclusive: bool = False
    is_read: bool = False
    escapes: bool = False  # It is used outside the block of its first assignment.

    @property
    def declared_type(self) -> str:
        return f"{'@exclusive ' * self.is_exclusive}{self.type}"


@dataclasses.dataclass
class Binding:
    """What a name means at one point of a translation."""

    block: int
    value: Value | None  # If it is the same wherever the name is visible.
    variable: Variable | None = None


@dataclasses.dataclass
class Scope:
    """The function, or a parallel loop. Each iteration has its own of the variables that it is first to set."""

    node: ast.AST
    kind: str  # "function", "outer" or "inner"
    start: int  # Where its declarations go among the lines.
    depth: int
    names: dict[str, Binding] = dataclasses.field(default_factory=dict)
    indices: set[str] = dataclasses.field(default_factory=set)


class ExpressionTranslator(abc.ABC):
    def __init__(self, function: FunctionType) -> None:
        self.function = function
        self.path = function.__code__.co_filename
        self.scopes: list[Scope] = []
        self.blocks: list[int] = []  # The ids of the statement lists that are open.
        self.bounds: dict[str, int] = {}  # What the conditions around the statement say of integers.

    @abc.abstractmethod
    def call_helper(
        self, function: FunctionType, arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Value: ...

    @abc.abstractmethod
    def add_table(self, declaration: str) -> str:
        """Declares constant data, with {} for its name, and gives that name."""

    @contextlib.contextmanager
    def at(self, node: ast.stmt | ast.expr | ast.arg) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise SourceError(report(self.path, node.lineno, f"error: {refusal}", node.col_offset)) from None

    # ---- Names ----

    def find(self, name: str) -> Binding | None:
        binding = next((scope.names[name] for scope in reversed(self.scopes) if name in scope.names), None)
        if binding and binding.block not in self.blocks:
            if not binding.variable:
                raise Refusal(f"'{name}' cannot be used outside the block in which it is set")
            binding.variable.escapes = True
        return binding

    def find_outside(self, name: str) -> Any:
        code = self.function.__code__
        if name in code.co_varnames:
            raise Refusal(
                f"'{name}' has no value here. It must be set on an earlier line, and what a parallel loop"
                " is first to set ends with each iteration"
            )
        with contextlib.suppress(ValueError):
            if name in code.co_freevars:
                return (self.function.__closure__ or ())[code.co_freevars.index(name)].cell_contents
        for names in (self.function.__globals__, vars(builtins)):
            if name in names:
                return names[name]
        raise Refusal(f"'{name}' is not defined")

    def visit_Name(self, node: ast.Name) -> Value:
        binding = self.find(node.id)
        if not binding:
            return capture(self.find_outside(node.id))
        value, variable = binding.value, binding.variable
        if variable and variable.type:
            variable.is_read = True
            if not isinstance(value, Scalar):
                return derive(variable.text, variable.type)
        assert value
        if isinstance(value, Scalar) and node.id in self.bounds and not value.at_least(self.bounds[node.id]):
            return (
                value
                if value.constant is not None
                else dataclasses.replace(value, least=self.bounds[node.id])
            )
        return value

    # ---- Expressions ----

    def value(self, node: ast.expr) -> Value:
        with self.at(node):
            visit = getattr(self, f"visit_{type(node).__name__}", None)
            if not visit:
                raise Refusal(f"a kernel cannot have this kind of expression ({type(node).__name__})")
            result: Value = visit(node)
            return result

    def scalar(self, node: ast.expr) -> Scalar:
        with self.at(node):
            return as_scalar(self.value(node))

    def condition(self, node: ast.expr) -> Scalar:
        value = self.scalar(node)
        return convert(value, TRUTH) if value.constant is None else constant(bool(value.constant))

    def values(self, nodes: Sequence[ast.expr]) -> list[Value]:
        found: list[Value] = []
        for node in nodes:
            value = self.value(node.value if isinstance(node, ast.Starred) else node)
            if isinstance(node, ast.Starred) and not isinstance(value, Group):
                raise Refusal(f"cannot unpack {describe(value)}")
            found += value.items if isinstance(node, ast.Starred) and isinstance(value, Group) else [value]
        return found

    def visit_Constant(self, node: ast.Constant) -> Value:
        return capture(node.value)

    def visit_Tuple(self, node: ast.Tuple) -> Value:
        return Group(tuple(self.values(node.elts)))

    @staticmethod
    def symbol(operator: ast.AST) -> str:
        if type(operator) not in OPERATORS:
            raise Refusal(f"a kernel cannot have this operator ({type(operator).__name__})")
        return OPERATORS[type(operator)][0]

    def visit_BinOp(self, node: ast.BinOp) -> Value:
        return operate(self.symbol(node.op), self.scalar(node.left), self.scalar(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return operate("==", self.condition(node.operand), constant(False))
        operand = self.scalar(node.operand)
        if isinstance(node.op, ast.Invert):
            return operate("^", operand, constant(-1))
        return (
            _arithmetic.negate(operand)
            if isinstance(node.op, ast.USub)
            else convert(operand, operand.type | INT)
        )

    def visit_BoolOp(self, node: ast.BoolOp) -> Value:
        is_and = isinstance(node.op, ast.And)
        result = self.scalar(node.values[0])
        for operand in node.values[1:]:
            if result.constant is None:
                result = _arithmetic.connect(is_and, result, self.scalar(operand))
            elif bool(result.constant) == is_and:  # Otherwise the operand may not even suit these arguments.
                result = self.scalar(operand)
        return result

    def visit_Compare(self, node: ast.Compare) -> Value:
        terms = [self.scalar(each) for each in (node.left, *node.comparators)]
        for middle in terms[1:-1]:
            _arithmetic.repeatable(middle)
        tests = map(operate, map(self.symbol, node.ops), terms, terms[1:])
        return functools.reduce(functools.partial(_arithmetic.connect, True), tests)

    def visit_IfExp(self, node: ast.IfExp) -> Value:
        test = self.condition(node.test)
        if test.constant is not None:
            return self.value(node.body if test.constant else node.orelse)
        with self.assuming(node.test):
            chosen = self.scalar(node.body)
        return _arithmetic.choose(test, chosen, self.scalar(node.orelse))

    @contextlib.contextmanager
    def assuming(self, test: ast.expr) -> Iterator[None]:
        """Under `if i > 0`, `x[i - 1]` needs no code for a negative index."""
        outside = self.bounds
        self.bounds = dict(outside)
        is_all = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
        for part in test.values if isinstance(test, ast.BoolOp) and is_all else [test]:
            if isinstance(part, ast.Compare):
                for left, operator, right in zip(
                    (part.left, *part.comparators), part.ops, part.comparators, strict=False
                ):
                    self._note_bound(left, self.symbol(operator), right)
        yield
        self.bounds = outside

    def _note_bound(self, left: ast.expr, symbol: str, right: ast.expr) -> None:
        name, other = (left, right) if symbol[0] == ">" else (right, left)
        if symbol[0] in "<>" and isinstance(name, ast.Name) and self.scalar(name).type == INT:
            least = self.scalar(other).least
            if least is not None:
                self.bounds[name.id] = least + (len(symbol) == 1)

    # ---- Arrays, tuples and modules ----

    def visit_Attribute(self, node: ast.Attribute) -> Value:
        owner, name = self.value(node.value), node.attr
        if isinstance(owner, Static) and hasattr(owner.thing, name):
            return capture(getattr(owner.thing, name))
        if isinstance(owner, Scalar) and name in ("real", "imag"):
            return _calls.part(owner, name)
        if isinstance(owner, Storage):
            size = functools.reduce(
                functools.partial(operate, "*"), owner.sizes[1:], (*owner.sizes, constant(1))[0]
            )
            known = {
                "shape": Group(owner.sizes),
                "size": size,
                "ndim": constant(len(owner.sizes)),
                "dtype": Static(owner.dtype),
            }
            if name in known:
                return known[name]  # type: ignore[return-value]
        raise Refusal(f"in a kernel {describe(owner)} has no attribute '{name}'")

    def _make_table(self, value: Value) -> Storage:
        """Constant data from nested tuples."""
        thing = getattr(value, "thing", None)
        if hasattr(thing, "tolist") and not isinstance(thing, ModuleType):
            raise Refusal(
                "a kernel cannot read an array from outside; pass it as an argument, or make it a tuple"
            )
        entries, sizes = [value], []
        while entries and all(isinstance(entry, Group) for entry in entries):
            rows = [entry.items for entry in entries if isinstance(entry, Group)]
            sizes.append(len(rows[0]))
            entries = [item for row in rows for item in row] if len(set(map(len, rows))) == 1 else []
        numbers = [entry for entry in entries if isinstance(entry, Scalar) and entry.constant is not None]
        if not sizes:
            raise Refusal(f"{describe(value)} cannot be indexed")
        if not numbers or len(numbers) != len(entries) or len(numbers) > _MOST_TABLE_ENTRIES:
            raise Refusal(
                f"a tuple whose index varies must hold 1 to {_MOST_TABLE_ENTRIES} constants, in rows of one length"
            )
        common = functools.reduce(Type.__or__, (number.type for number in numbers))
        texts = ", ".join(convert(number, common).text for number in numbers)
        name = self.add_table(f"const {common} {{}}[] = {{{{{texts}}}}};")
        return Storage(name, common.dtype, tuple(map(constant, sizes)), constant(0), common)

    def place(self, node: ast.Subscript) -> Value:
        """The result of indexing, in which an array's element is still a Storage."""
        value, key = self.value(node.value), node.slice
        if any(isinstance(part, ast.Slice) for part in getattr(key, "elts", [key])):
            raise Refusal("a kernel cannot take slices; loop over the elements")
        indices = self.value(key)
        for each in indices.items if isinstance(indices, Group) else (indices,):
            index = as_integer(each, "an index")
            if isinstance(value, Group) and index.constant is not None:
                if not -len(value.items) <= index.constant < len(value.items):
                    raise Refusal(f"the index {index.constant} is out of range for {len(value.items)} items")
                value = value.items[index.constant]
            else:
                value = _arithmetic.select(
                    value if isinstance(value, Storage) else self._make_table(value), index
                )
        return value

    def visit_Subscript(self, node: ast.Subscript) -> Value:
        found = self.place(node)
        return _arithmetic.load(found) if isinstance(found, Storage) and not found.sizes else found

    # ---- Calls ----

    def callee(self, node: ast.expr) -> Any:
        """The object that `node` calls, or None."""
        is_method = isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "conjugate"
        return (
            getattr(self.value(node.func), "thing", None)
            if isinstance(node, ast.Call) and not is_method
            else None
        )

    def keywords(self, node: ast.Call) -> dict[str, Value]:
        if any(keyword.arg is None for keyword in node.keywords):
            raise Refusal("a kernel cannot pass ** arguments")
        return {keyword.arg or "": self.value(keyword.value) for keyword in node.keywords}

    def visit_Call(self, node: ast.Call) -> Value:
        arguments, keywords = self.values(node.args), self.keywords(node)
        if isinstance(node.func, ast.Attribute) and node.func.attr == "conjugate":
            return _calls.conjugate(arguments or [self.value(node.func.value)])
        function = self.callee(node)
        if builtin := _calls.find_builtin(function):
            if keywords:
                raise Refusal("in a kernel this function takes no keywords")
            return builtin(arguments)
        if inspect.isfunction(function) and not _calls.is_for_whole_arrays(function):
            return self.call_helper(function, arguments, keywords)
        raise Refusal(f"a kernel cannot call {ast.unparse(node.func)} here")
