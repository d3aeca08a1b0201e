"""Translates the statements of one Python function to OKL, apart from its `for` loops."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import math
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import NamedTuple

from okl import _arithmetic, _calls, _dtypes, _language
from okl._arithmetic import as_integer, as_scalar, constant, convert, operate
from okl._expressions import Binding, ExpressionTranslator, Scope, Variable, c_name
from okl._values import Effect, Group, Refusal, Scalar, Static, Storage, Type, Value, describe

_UPDATES = ("+", "-", "*", "&", "|", "^")  # Those that mean the same in C.


class Line(NamedTuple):
    number: int
    depth: int
    text: str


def count_assignments(body: Sequence[ast.AST], name: str) -> int:
    """A parameter counts as one."""
    return sum(
        (isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store))
        or (isinstance(node, ast.arg) and node.arg == name)
        for root in body
        for node in ast.walk(root)
    )


class StatementTranslator(ExpressionTranslator):
    def __init__(self, function: FunctionType, is_kernel: bool) -> None:
        super().__init__(function)
        self.is_kernel = is_kernel
        # These last from one translation to the next.
        self.variables: dict[tuple[int, str], Variable] = {}
        self.written: set[str] = set()  # Pointers.
        self.result: Type | None = None
        self.has_effects = self.has_nests = False
        self.start_over()

    def start_over(self) -> None:
        self.lines: list[Line] = []
        self.line_number = self.serial = 0
        self.is_alone = False  # A test such as `if i == 0` lets one iteration in.

    # ---- Output ----

    def emit(self, text: str) -> None:
        self.lines.append(Line(self.line_number, len(self.blocks), text))

    def new_name(self, stem: str) -> str:
        self.serial += 1
        return f"{stem}{self.serial}"

    def keep(self, value: Value) -> Value:
        """The same, but computed here and once."""
        if isinstance(value, Group):
            return Group(tuple(map(self.keep, value.items)))
        if isinstance(value, Storage):
            return dataclasses.replace(value, offset=as_scalar(self.keep(value.offset)))
        if not isinstance(value, Scalar) or value.constant is not None:
            return value
        name = self.new_name("kept")
        self.emit(f"const {value.type} {name} = {value.text};")
        return Scalar(name, value.type, value.least)

    @contextlib.contextmanager
    def block(self, header: str, key: object, scope: tuple[ast.AST, str] | None = None) -> Iterator[None]:
        self.emit(f"{header} {{".lstrip())
        self.blocks.append(id(key))
        if scope:
            self.scopes.append(Scope(*scope, len(self.lines), len(self.blocks)))
        yield
        if scope:
            self._declare_escaping(self.scopes.pop())
        self.blocks.pop()
        self.emit("}")

    def _declare_escaping(self, scope: Scope) -> None:
        number = self.lines[scope.start - 1].number
        variables = (binding.variable for binding in scope.names.values())
        self.lines[scope.start : scope.start] = [
            Line(number, scope.depth, f"{each.declared_type} {each.text} = 0;")
            for each in variables
            if each and each.escapes
        ]

    def statements(self, body: Sequence[ast.stmt]) -> None:
        for node in body:
            self.line_number = node.lineno
            with self.at(node):
                run = getattr(self, f"run_{type(node).__name__}", None)
                if not run:
                    raise Refusal(f"a kernel cannot have this kind of statement ({type(node).__name__})")
                run(node)

    # ---- Assignment ----

    def target_variable(self, name: str) -> tuple[Binding, Variable, bool]:
        """The target of an assignment. The last says whether this is the first."""
        binding = self.find(name)
        is_first = not binding
        if not binding:
            scope = self.scopes[-1]
            key = (id(scope.node), name)
            if key not in self.variables:
                self.variables[key] = Variable(c_name(name), count_assignments([scope.node], name) == 1)
            binding = scope.names[name] = Binding(self.blocks[-1], None, self.variables[key])
        if not binding.variable:
            raise Refusal(
                f"'{name}' cannot be assigned again: only numbers can, apart from a parallel loop's index"
            )
        return binding, binding.variable, is_first

    def _forget_if_ended(self, name: str) -> None:
        """The name of a row or tuple is free again after the block that set it."""
        names = self.scopes[-1].names
        if name in names and not names[name].variable and names[name].block not in self.blocks:
            del names[name]

    def assign_name(self, name: str, value: Value, declared: Type | None = None) -> None:
        if not isinstance(value, Scalar):
            self._forget_if_ended(name)
            if self.find(name) or isinstance(value, Effect):
                raise Refusal(f"'{name}' cannot be assigned {describe(value)} here")
            self.scopes[-1].names[name] = Binding(self.blocks[-1], self.keep(value))
            return
        binding, variable, is_first = self.target_variable(name)
        if declared:
            variable.type, variable.is_declared = declared, True
        elif not variable.is_declared:
            variable.type = (variable.type or value.type) | value.type
        assert variable.type
        stored = convert(value, variable.type)
        is_single = variable.is_single
        binding.value = Scalar(variable.text, variable.type, stored.least) if is_single else None
        if is_single and stored.constant is not None:
            binding.value = stored
        start = f"{variable.declared_type} " if is_first and not variable.escapes else ""
        self.emit(f"{start}{variable.text} = {stored.text};")

    def _element(self, target: ast.Subscript) -> Storage:
        place = self.place(target)
        if not isinstance(place, Storage) or place.sizes or place.table_type:
            raise Refusal("only one element of an array can be assigned, with an index for each axis")
        self.written.add(place.pointer)
        return place

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.assign_name(target.id, value)
        elif isinstance(target, ast.Subscript):
            place = self._element(target)
            _arithmetic.check_any_order(as_scalar(value), place.offset)
            # The host cannot reach an element, so a store between parallel loops is a launch of its own.
            launch = "for (int once = 0; once < 1; ++once; @outer) " * (
                self.has_nests and len(self.scopes) == 1
            )
            self.emit(
                f"{launch}{_arithmetic.element(place)} = {_arithmetic.narrow(as_scalar(value), place.dtype)};"
            )
        elif (
            isinstance(target, ast.Tuple)
            and isinstance(value, Group)
            and len(value.items) == len(target.elts)
        ):
            for each, item in zip(target.elts, [self.keep(item) for item in value.items], strict=True):
                self.assign(each, item)
        else:
            raise Refusal(f"a kernel cannot assign {describe(value)} to {ast.unparse(target)}")

    def _declare_array(self, target: ast.expr, call: ast.Call, is_shared: bool) -> None:
        given = dict(zip(("shape", "dtype"), self.values(call.args), strict=False)) | self.keywords(call)
        dtype = _dtypes.find_dtype(getattr(given.get("dtype"), "thing", None))
        if not isinstance(target, ast.Name) or set(given) != {"shape", "dtype"} or not dtype:
            raise Refusal(f"write NAME = {ast.unparse(call.func)}(SHAPE, DTYPE)")
        shape = given["shape"]
        sizes = tuple(
            as_integer(size, "a size") for size in (shape.items if isinstance(shape, Group) else [shape])
        )
        if any(size.constant is None or size.constant < 1 for size in sizes):
            raise Refusal("the sizes of a shared or local array must be positive constants")
        if is_shared and self.scopes[-1].kind != "outer":
            raise Refusal("a shared array belongs in an okl.outer loop, outside the okl.inner ones")
        name = self.new_name(c_name(target.id))
        self.emit(
            f"{'@shared ' * is_shared}{dtype.spelling} {name}[{math.prod(size.constant for size in sizes)}];"
        )
        self.assign(target, Storage(name, dtype, sizes, constant(0)))

    def _declare_exclusive(self, target: ast.expr, call: ast.Call) -> None:
        is_in_block = self.scopes[-1].kind == "outer"
        if not is_in_block or not isinstance(target, ast.Name) or self.find(target.id) or len(call.args) != 1:
            raise Refusal("write NAME = okl.exclusive(VALUE) with a new name, in an okl.outer loop")
        self.assign_name(target.id, self.scalar(call.args[0]))
        self.variables[id(self.scopes[-1].node), target.id].is_exclusive = True

    def run_Assign(self, node: ast.Assign) -> None:
        callee = self.callee(node.value)
        if isinstance(node.value, ast.Call) and (callee is _language.shared or callee is _language.local):
            self._declare_array(node.targets[0], node.value, callee is _language.shared)
            return
        if isinstance(node.value, ast.Call) and callee is _language.exclusive:
            self._declare_exclusive(node.targets[0], node.value)
            return
        value = self.value(node.value)
        value = self.keep(value) if len(node.targets) > 1 else value
        for target in node.targets:
            if any(ast.unparse(each) == ast.unparse(target) for each in ast.walk(node.value)):
                self._check_for_race(target)
            self.assign(target, value)

    def run_AnnAssign(self, node: ast.AnnAssign) -> None:
        to = getattr(self.value(node.annotation), "thing", None)
        if not isinstance(node.target, ast.Name) or not node.value:
            raise Refusal("write NAME: TYPE = VALUE")
        if not _dtypes.find_dtype(to):
            self.run_Assign(ast.Assign([node.target], node.value))
            return
        value = _calls.cast(to, self.scalar(node.value))
        self.assign_name(node.target.id, value, value.type)

    def _check_for_race(self, target: ast.expr) -> None:
        """Refuses an update that a parallel loop's iterations would make to one element. OKL sees to variables."""
        if len(self.scopes) == 1 or self.is_alone:
            return
        indices: list[Value] = []
        while isinstance(target, ast.Subscript):
            key = self.value(target.slice)
            indices += key.items if isinstance(key, Group) else [key]
            target = target.value
        is_constant = all(isinstance(index, Scalar) and index.constant is not None for index in indices)
        name = getattr(target, "id", "")
        is_common = not any(name in scope.names for scope in self.scopes[1:])
        if is_constant and is_common and isinstance(self.value(target), Storage):
            raise Refusal(
                "iterations would update this at once; use `with okl.reduce:` on an array's element"
            )

    def run_AugAssign(self, node: ast.AugAssign) -> None:
        old = self.scalar(node.target)
        self._check_for_race(node.target)
        self.assign(
            node.target, operate(self.symbol(node.op), _arithmetic.repeatable(old), self.scalar(node.value))
        )

    # ---- Atomics and reductions ----

    def _read_update(self, node: ast.stmt) -> tuple[ast.expr, str, ast.expr]:
        if isinstance(node, ast.AugAssign) and self.symbol(node.op) in _UPDATES:
            return node.target, self.symbol(node.op), node.value
        if (
            isinstance(node, ast.Assign)
            and isinstance(node.value, ast.Call)
            and self.callee(node.value) in (min, max)
        ):
            target, name = node.targets[0], self.callee(node.value).__name__
            others = [each for each in node.value.args if ast.unparse(each) != ast.unparse(target)]
            if len(others) == len(node.targets) == len(node.value.args) - 1:
                return target, name, others[0]
        raise Refusal("this block takes only `t += v`, -=, *=, &=, |=, ^=, and `t = min(t, v)` or max")

    def _update(self, attribute: str, node: ast.stmt) -> None:
        target, symbol, operand = self._read_update(node)
        value, old = self.scalar(operand), _arithmetic.repeatable(self.scalar(target))
        combined = operate(symbol if symbol in _UPDATES else "+", old, value).type
        if isinstance(target, ast.Name):
            if len(self.scopes) > 1 and target.id in self.scopes[0].names:
                raise Refusal(
                    f"'{target.id}' cannot bring a result out of a parallel loop; use an array's element"
                )
            _, variable, _ = self.target_variable(target.id)
            variable.type = old.type if variable.is_declared or symbol in "&|^" else combined
            text, dtype = variable.text, variable.type.dtype
        else:
            place = self._element(target)  # type: ignore[arg-type]
            text, dtype = _arithmetic.element(place), place.dtype
        if value.type.kind > dtype.kind:
            raise Refusal(f"{describe(value)} cannot be combined into {dtype}")
        given = _arithmetic.narrow(value, dtype)
        self.emit(
            f"{attribute} {text} "
            + (f"{symbol}= {given};" if symbol in _UPDATES else f"= {symbol}({text}, {given});")
        )

    def run_With(self, node: ast.With) -> None:
        [item, *others] = node.items
        kind = getattr(self.value(item.context_expr), "thing", None)
        if others or item.optional_vars or (kind is not _language.atomic and kind is not _language.reduce):
            raise Refusal("a kernel has only `with okl.atomic:` and `with okl.reduce:`")
        for statement in node.body:
            self.line_number = statement.lineno
            with self.at(statement):
                self._update("@atomic" if kind is _language.atomic else "@reduce", statement)

    # ---- Control ----

    def run_Pass(self, node: ast.Pass) -> None:
        pass

    def run_Expr(self, node: ast.Expr) -> None:
        if self.callee(node.value) is _language.barrier:
            self.emit("@barrier;")
        elif isinstance(value := self.value(node.value), Effect) or (
            isinstance(value, Scalar) and value.writes
        ):
            self.has_effects |= self.callee(node.value) is print
            self.emit(f"{value.text};")

    def _picks_an_iteration(self, test: ast.expr) -> bool:
        if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
            return any(map(self._picks_an_iteration, test.values))
        if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Eq):
            return False
        sides = {ast.unparse(test.left), ast.unparse(test.comparators[0])}
        return any(sides & scope.indices for scope in self.scopes)

    def run_If(self, node: ast.If) -> None:
        test = self.condition(node.test)
        if test.constant is not None:  # The other branch may not even suit these arguments.
            self.statements(node.body if test.constant else node.orelse)
            return
        was_alone = self.is_alone
        self.is_alone |= self._picks_an_iteration(node.test)
        with self.assuming(node.test), self.block(f"if ({test.text})", node.body):
            self.statements(node.body)
        self.is_alone = was_alone
        if node.orelse:
            with self.block("else", node.orelse):
                self.statements(node.orelse)

    def run_While(self, node: ast.While) -> None:
        if node.orelse:
            raise Refusal("a kernel's loop cannot have an else")
        with self.block(f"while ({self.condition(node.test).text})", node.body):
            self.statements(node.body)

    def run_Break(self, node: ast.Break) -> None:
        self.emit("break;")

    def run_Continue(self, node: ast.Continue) -> None:
        self.emit("continue;")

    def run_Return(self, node: ast.Return) -> None:
        value = self.value(node.value) if node.value else Static(None)
        if len(self.scopes) > 1:
            raise Refusal("return cannot leave a parallel loop; continue ends one iteration")
        if value == Static(None):
            self.emit("return;")
        elif self.is_kernel:
            raise Refusal("a kernel returns nothing; write its results to an array")
        else:
            self.result = as_scalar(value).type | (self.result or as_scalar(value).type)
            self.emit(f"return {convert(as_scalar(value), self.result).text};")
