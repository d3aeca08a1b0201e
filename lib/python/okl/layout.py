"""The layout algebra of CuTe, and views of arrays through it. See docs/layouts.md."""

from __future__ import annotations

import array
import ast
import operator
from collections.abc import Callable, Iterator
from typing import Any, SupportsIndex, TypeAlias, TypeVar

from okl import _creation, _okl
from okl._array import Array
from okl._errors import ArgumentError

__all__ = [
    "Layout", "blocked_product", "coalesce", "complement", "composition", "filter", "flatten", "gather",
    "layout_of", "left_inverse", "logical_divide", "logical_product", "offset", "partition", "raked_product",
    "right_inverse", "row_major", "scatter", "swizzle", "tile", "tiled_divide", "tiled_product", "tiles",
    "view", "zipped_divide", "zipped_product",
]  # fmt: skip

# A layout, a number, a blank (None), a tuple of these, or the text of any of them.
Value: TypeAlias = "Layout | SupportsIndex | str | tuple[Value, ...] | None"
Tiled = TypeVar("Tiled", "Layout", Array)


def _text(value: Value) -> str:
    if isinstance(value, Layout):
        return value._text
    if isinstance(value, tuple | list):
        return f"({','.join(map(_text, value))},)"
    if isinstance(value, str):
        return _okl.evaluate_layout(value)
    if getattr(value, "ndim", 0):
        raise ArgumentError(
            "an array is no layout, and only an okl.Array has tiles; see layout_of and okl.asarray"
        )
    return "_" if value is None else str(operator.index(value))


def _call(function: str, *arguments: Value) -> str:
    return _okl.evaluate_layout(f"{function}({','.join(map(_text, arguments))})")


def _layout(text: str) -> Layout:
    result = object.__new__(Layout)
    result._text = text
    return result


class Layout:
    """`Layout((2, (3, 4)), (1, (2, 6)))` or `Layout("(2,(3,4)):(1,(2,6))")`. A shape alone is column-major."""

    __slots__ = ("_text",)
    _text: str

    def __init__(self, shape: Value, stride: Value = None) -> None:
        self._text = _call("layout", shape) if stride is None else _call("layout", shape, stride)

    @property
    def shape(self) -> Any:
        return ast.literal_eval(_call("shape", self))

    @property
    def stride(self) -> Any:
        return ast.literal_eval(_call("stride", self))

    @property
    def size(self) -> int:
        return _okl.describe_layout(self._text)[1]

    @property
    def cosize(self) -> int:
        return _okl.describe_layout(self._text)[2]

    @property
    def offset(self) -> int:
        return _okl.describe_layout(self._text)[3]

    def __len__(self) -> int:
        """The rank."""
        return _okl.describe_layout(self._text)[0]

    def __getitem__(self, position: int) -> Layout:
        """One mode."""
        return _layout(_call("mode", self, range(len(self))[position]))

    def __iter__(self) -> Iterator[Layout]:
        return (self[position] for position in range(len(self)))

    def __call__(self, *coordinate: Value) -> Any:
        """The index of a coordinate; or the slice, if that holds a None."""
        text = _text(coordinate[0] if len(coordinate) == 1 else coordinate)
        if "_" in text:
            return _layout(_okl.evaluate_layout(f"slice({self._text},{text})"))
        return int(_okl.evaluate_layout(f"index({self._text},{text})"))

    def coordinate(self, index: int) -> Any:
        return ast.literal_eval(_call("coordinate", self, index))

    def indices(self) -> list[int]:
        """The index of each coordinate in turn."""
        found = array.array("q", [0]) * self.size
        _okl.list_indices(self._text, found)
        return found.tolist()

    def table(self, threads: Value = None) -> str:
        """With the shape of a tile as `threads`, it takes the layout as a map from (thread, value) to that."""
        return self._draw(False, threads)

    def svg(self, threads: Value = None) -> str:
        return self._draw(True, threads)

    def _draw(self, is_svg: bool, threads: Value) -> str:
        return _okl.draw_layout(is_svg, self._text, *([] if threads is None else [_text(threads)]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Layout({self._text!r})"


def _function(name: str) -> Callable[..., Layout]:
    def call(*arguments: Value) -> Layout:
        return _layout(_call(name, *arguments))

    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"The algebra's `{name}`; see docs/layouts.md."
    return call


blocked_product = _function("blocked_product")
coalesce = _function("coalesce")
complement = _function("complement")
composition = _function("composition")
filter = _function("filter")
flatten = _function("flatten")
left_inverse = _function("left_inverse")
logical_divide = _function("logical_divide")
logical_product = _function("logical_product")
offset = _function("offset")
raked_product = _function("raked_product")
right_inverse = _function("right_inverse")
row_major = _function("row_major")
swizzle = _function("swizzle")
tiled_divide = _function("tiled_divide")
tiled_product = _function("tiled_product")
zipped_divide = _function("zipped_divide")
zipped_product = _function("zipped_product")


def tile(x: Tiled, tiler: Value, where: Value) -> Tiled:
    """One tile of a layout, or a view of one of an array."""
    if isinstance(x, Array):
        return _okl.cut_array(x, _text(tiler), _text(where), True)
    return _layout(_call("tile", x, tiler, where))


def tiles(x: Tiled, tiler: Value) -> Iterator[Tiled]:
    """Every tile, in column-major order."""
    count = int(_call("tile_count", layout_of(x) if isinstance(x, Array) else x, tiler))
    return (tile(x, tiler, where) for where in range(count))


def partition(x: Tiled, workers: Value, worker: Value) -> Tiled:
    """One worker's share of a layout, or a view of its share of an array."""
    if isinstance(x, Array):
        return _okl.cut_array(x, _text(workers), _text(worker), False)
    return _layout(_call("partition", x, workers, worker))


def layout_of(x: Array) -> Layout:
    return _layout(_okl.layout_of(x))


def view(x: Array, layout: Value) -> Array:
    """A view of the memory of `x`, with an axis for each leaf."""
    return _okl.see_through_layout(x, _text(layout), True)


def gather(x: Array, layout: Value) -> Array:
    """The values at the layout's indices, with an axis for each top-level mode. It may be swizzled."""
    return _okl.see_through_layout(x, _text(layout), False)


def scatter(x: Array, layout: Value, values: Any) -> None:
    """Sets the elements that `gather` reads."""
    _okl.scatter_through_layout(x, _text(layout), _creation.asarray(values, dtype=x.dtype, device=x.device))
