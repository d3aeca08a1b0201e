"""Translates the `for` loops of one Python function to OKL's serial and parallel ones."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from okl import _arithmetic, _language
from okl._arithmetic import as_integer, as_scalar, constant, derive
from okl._expressions import Binding, c_name
from okl._statements import StatementTranslator, count_assignments
from okl._values import INT, Group, Refusal, Scalar, Value

_TILE = 256
_MOST_AXES = 3


class Range(NamedTuple):
    start: Scalar
    stop: Scalar
    step: Scalar

    @staticmethod
    def of(bounds: Sequence[Value]) -> Range:
        given = [_arithmetic.repeatable(as_integer(bound, "a range's bound")) for bound in bounds]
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


class LoopTranslator(StatementTranslator):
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
            advance = f"{'+' if is_up else '-'}= {(step if is_up else _arithmetic.negate(step)).text}"
            header = f"{counter} = {start.text}; {counter} {'<' if is_up else '>'} {stop.text}; {counter} {advance}"
        else:
            header = (
                f"{counter} = 0; {counter} < py_count({start.text}, {stop.text}, {step.text}); ++{counter}"
            )
        with self.block(f"for (long {header}{attribute})", node.body, (node, scope) if scope else None):
            index = counter if is_direct else f"({start.text} + {counter} * {step.text})"
            yield derive(index, INT, least=bounds.least)

    def _run_body(self, node: ast.For, indices: Sequence[str]) -> None:
        """What was known of the indices' names does not hold inside."""
        outside = self.bounds
        self.bounds = {name: bound for name, bound in outside.items() if name not in indices}
        self.statements(node.body)
        self.bounds = outside

    def _run_serial(self, node: ast.For, bounds: Range) -> None:
        [name] = self._targets(node, 1)
        kept = Range(*(as_scalar(self.keep(bound)) for bound in bounds))
        with self._loop(node, name, kept, "", None) as index:
            names = self.scopes[-1].names
            binding, variable, is_first = self.target_variable(name)
            variable.type = variable.type or INT
            if variable.is_read:
                self.emit(
                    f"{f'{variable.type} ' * (is_first and not variable.escapes)}{variable.text} = {index.text};"
                )
            binding.value, own = None, names.get(name)
            if not count_assignments(node.body, name):
                names[name] = Binding(self.blocks[-1], index)
            self._run_body(node, [name])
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
            self._run_body(node, list(indices))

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
