"""Translates the statements of one Python function to OKL."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import math
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import NamedTuple

from okl import _calls, _dtypes, _language, _values
from okl._expressions import Binding, ExpressionTranslator, Scope, Variable, c_name
from okl._values import (
    INT,
    Effect,
    Group,
    Refusal,
    Scalar,
    Static,
    Storage,
    Type,
    Value,
    as_integer,
    as_scalar,
    constant,
    convert,
    derive,
    describe,
    operate,
)  # fmt: skip

_TILE = 256
_MOST_AXES = 3
_UPDATES = ("+", "-", "*", "&", "|", "^")  # Those that mean the same in C.


class Line(NamedTuple):
    number: int
    depth: int
    text: str


class Range(NamedTuple):
    start: Scalar
    stop: Scalar
    step: Scalar

    @staticmethod
    def of(bounds: Sequence[Value]) -> Range:
        given = [_values.repeatable(as_integer(bound, "a range's bound")) for bound in bounds]
        if not 1 <= len(given) <= 3:
            raise Refusal(f"a range takes 1 to 3 arguments, not {len(given)}")
        start, stop, step = (*[constant(0)] * (len(given) == 1), *given, constant(1))[:3]
        if step.constant == 0:
            raise Refusal("a range's step cannot be 0")
        return Range(start, stop, step)

    @property
    def least(self) -> int | None:
        if self.step.at_least(0):
            return self.start.least
        return None if self.step.constant is None or self.stop.least is None else self.stop.least + 1


def _count_assignments(body: Sequence[ast.AST], name: str) -> int:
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

    def _variable(self, name: str) -> tuple[Binding, Variable, bool]:
        """The target of an assignment. The last says whether this is the first."""
        binding = self.find(name)
        is_first = not binding
        if not binding:
            scope = self.scopes[-1]
            key = (id(scope.node), name)
            if key not in self.variables:
                self.variables[key] = Variable(c_name(name), _count_assignments([scope.node], name) == 1)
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
        binding, variable, is_first = self._variable(name)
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
            _values.check_any_order(as_scalar(value), place.offset)
            # The host cannot reach an element, so a store between parallel loops is a launch of its own.
            launch = "for (int once = 0; once < 1; ++once; @outer) " * (
                self.has_nests and len(self.scopes) == 1
            )
            self.emit(f"{launch}{_values.element(place)} = {_values.narrow(as_scalar(value), place.dtype)};")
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
            node.target, operate(self.symbol(node.op), _values.repeatable(old), self.scalar(node.value))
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
        value, old = self.scalar(operand), _values.repeatable(self.scalar(target))
        combined = operate(symbol if symbol in _UPDATES else "+", old, value).type
        if isinstance(target, ast.Name):
            if len(self.scopes) > 1 and target.id in self.scopes[0].names:
                raise Refusal(
                    f"'{target.id}' cannot bring a result out of a parallel loop; use an array's element"
                )
            _, variable, _ = self._variable(target.id)
            variable.type = old.type if variable.is_declared or symbol in "&|^" else combined
            text, dtype = variable.text, variable.type.dtype
        else:
            place = self._element(target)  # type: ignore[arg-type]
            text, dtype = _values.element(place), place.dtype
        if value.type.kind > dtype.kind:
            raise Refusal(f"{describe(value)} cannot be combined into {dtype}")
        given = _values.narrow(value, dtype)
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

    # ---- Loops ----

    @contextlib.contextmanager
    def _loop(
        self, node: ast.For, name: str, bounds: Range, attribute: str, scope: str | None
    ) -> Iterator[Scalar]:
        """Opens a loop, and gives its index."""
        start, stop, step = bounds
        counter = self.new_name(c_name(name))
        is_direct = step.constant is not None or (step.at_least(0) and attribute)
        if is_direct:
            is_up = step.at_least(0)
            advance = f"{'+' if is_up else '-'}= {(step if is_up else _values.negate(step)).text}"
            header = f"{counter} = {start.text}; {counter} {'<' if is_up else '>'} {stop.text}; {counter} {advance}"
        else:
            header = (
                f"{counter} = 0; {counter} < py_count({start.text}, {stop.text}, {step.text}); ++{counter}"
            )
        with self.block(f"for (long {header}{attribute})", node.body, (node, scope) if scope else None):
            index = counter if is_direct else f"({start.text} + {counter} * {step.text})"
            yield derive(index, INT, least=bounds.least)

    def _run_serial(self, node: ast.For, bounds: Range) -> None:
        [name] = self._targets(node, 1)
        kept = Range(*(as_scalar(self.keep(bound)) for bound in bounds))
        with self._loop(node, name, kept, "", None) as index:
            names = self.scopes[-1].names
            binding, variable, is_first = self._variable(name)
            variable.type = variable.type or INT
            if variable.is_read:
                self.emit(
                    f"{f'{variable.type} ' * (is_first and not variable.escapes)}{variable.text} = {index.text};"
                )
            binding.value, own = None, names.get(name)
            outside, self.bounds = (
                self.bounds,
                {key: bound for key, bound in self.bounds.items() if key != name},
            )
            if not _count_assignments(node.body, name):
                names[name] = Binding(self.blocks[-1], index)
            self.statements(node.body)
            self.bounds = outside
            names.pop(name, None)
            names.update({name: own} if own else {})

    @staticmethod
    def _targets(node: ast.For, count: int) -> list[str]:
        targets = node.target.elts if isinstance(node.target, ast.Tuple) else [node.target]
        names = [target.id for target in targets if isinstance(target, ast.Name)]
        if len(names) != count or len(targets) != count:
            raise Refusal(f"this loop needs {count} name{'s' * (count > 1)}")
        return names

    def _run_parallel(self, node: ast.For, loops: Sequence[tuple[str, Range, str]], scope: str) -> None:
        """Each loop is a name, a range and an attribute."""
        if not self.is_kernel:
            raise Refusal("parallel loops belong in the kernel, not in a function that it calls")
        self.has_nests = True
        with contextlib.ExitStack() as nest:
            indices = {
                name: nest.enter_context(
                    self._loop(node, name, bounds, f"; {attribute}", scope if k == len(loops) else None)
                )
                for k, (name, bounds, attribute) in enumerate(loops, 1)
            }
            self.scopes[-1].indices.update(indices)
            self.scopes[-1].names.update(
                {name: Binding(self.blocks[-1], index) for name, index in indices.items()}
            )
            outside, self.bounds = (
                self.bounds,
                {key: bound for key, bound in self.bounds.items() if key not in indices},
            )
            self.statements(node.body)
            self.bounds = outside

    def _read_range(self, call: ast.Call) -> Range:
        takes_tile = self.callee(call) is _language.parallel
        for keyword in call.keywords:
            if keyword.arg != "tile" or not takes_tile:
                raise Refusal(f"{ast.unparse(call.func)} has no keyword '{keyword.arg or '**'}'")
        return Range.of(self.values(call.args))

    def _read_axes(self, node: ast.For, call: ast.Call) -> list[tuple[str, Range]]:
        if self.callee(call) is _language.parallel:
            return [(*self._targets(node, 1), self._read_range(call))]  # type: ignore[list-item]
        ranges: list[Range] = []
        for axis in call.args:
            if isinstance(axis, ast.Call) and self.callee(axis) is range:
                ranges.append(self._read_range(axis))
            else:
                ranges += [Range.of([size]) for size in self.values([axis])]
        if not 1 <= len(ranges) <= _MOST_AXES:
            raise Refusal(f"a grid has 1 to {_MOST_AXES} axes, not {len(ranges)}")
        return list(zip(self._targets(node, len(ranges)), ranges, strict=True))

    def _joins(self, node: ast.For, names: Sequence[str]) -> ast.For | None:
        """The parallel loop that is all of this one's body, if the two can be one grid."""
        only = node.body[0]
        if len(node.body) > 1 or not isinstance(only, ast.For) or only.orelse or len(names) == _MOST_AXES:
            return None
        reads = any(
            isinstance(each, ast.Subscript)
            and getattr(each.value, "attr", "") != "shape"
            or getattr(each, "id", None) in names
            for each in ast.walk(only.iter)
        )
        return None if reads or self.callee(only.iter) is not _language.parallel else only

    def _run_tiled(self, node: ast.For, call: ast.Call) -> None:
        axes = self._read_axes(node, call)
        while (nested := self._joins(node, [name for name, _ in axes])) and isinstance(nested.iter, ast.Call):
            node, call = nested, nested.iter
            axes += self._read_axes(node, call)
        options = self.keywords(call)
        tile = options.pop("tile", constant(_TILE))
        sizes = [
            as_integer(size, "a tile's size").text
            for size in (tile.items if isinstance(tile, Group) else [tile])
        ]
        if options or len(sizes) > len(axes):
            raise Refusal("a parallel loop's only keyword is tile=, with at most one size for each axis")
        attributes = ["@outer"] * (len(axes) - len(sizes)) + [
            f"@tile({size}, @outer, @inner)" for size in sizes
        ]
        self._run_parallel(
            node, [(*axis, attribute) for axis, attribute in zip(axes, attributes, strict=True)], "inner"
        )

    def run_For(self, node: ast.For) -> None:
        kind, call = self.callee(node.iter), node.iter
        if node.orelse:
            raise Refusal("a kernel's loop cannot have an else")
        kinds = (range, _language.parallel, _language.grid, _language.outer, _language.inner)
        if not isinstance(call, ast.Call) or not any(kind is each for each in kinds):
            raise Refusal("a kernel loops over range, okl.parallel, okl.grid, okl.outer or okl.inner")
        is_in_lane = self.scopes[-1].kind == "inner"
        if kind is _language.grid and is_in_lane:
            raise Refusal("a grid cannot be inside another parallel loop")
        if kind is range or (kind is _language.parallel and is_in_lane):
            self._run_serial(node, self._read_range(call))
        elif kind is _language.parallel or kind is _language.grid:
            self._run_tiled(node, call)
        else:
            [name] = self._targets(node, 1)
            self._run_parallel(node, [(name, self._read_range(call), f"@{kind.__name__}")], kind.__name__)
