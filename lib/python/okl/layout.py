"""The layout algebra of CuTe, and views of arrays through it. See docs/layouts.md."""

from __future__ import annotations

import array
import ast
import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any, Self, SupportsIndex, TypeAlias, TypeVar

from okl import _creation, _okl
from okl._array import Array

__all__ = [
    "Layout", "blocked_product", "coalesce", "complement", "composition", "filter", "flatten", "gather",
    "layout_of", "left_inverse", "logical_divide", "logical_product", "offset", "partition", "raked_product",
    "right_inverse", "row_major", "scatter", "swizzle", "tile", "tiled_divide", "tiled_product", "tiles",
    "view", "zipped_divide", "zipped_product",
]  # fmt: skip

# A layout, a number, a blank (None), a tuple of these, or the text of any of them.
Value: TypeAlias = "Layout | SupportsIndex | str | tuple[Value, ...] | None"
Tiled = TypeVar("Tiled", "Layout", Array)


def _evaluate(function: str, *arguments: Value) -> Any:
    """A result that is a number or a tuple."""
    return ast.literal_eval(str(Layout._apply(function, *arguments)))


class Layout(_okl.LayoutBase):
    """`Layout((2, (3, 4)), (1, (2, 6)))` or `Layout("(2,(3,4)):(1,(2,6))")`. A shape alone is column-major.

    Calling it gives the index of a coordinate; or the slice, if that holds a None.
    """

    __slots__ = ()

    def __new__(cls, shape: Value, stride: Value = None) -> Self:
        return cls._apply("layout", shape) if stride is None else cls._apply("layout", shape, stride)

    @property
    def shape(self) -> Any:
        return _evaluate("shape", self)

    @property
    def stride(self) -> Any:
        return _evaluate("stride", self)

    @property
    def size(self) -> int:
        return self._describe()[1]

    @property
    def cosize(self) -> int:
        return self._describe()[2]

    @property
    def offset(self) -> int:
        return self._describe()[3]

    def __len__(self) -> int:
        """The rank."""
        return self._describe()[0]

    def __getitem__(self, position: int) -> Layout:
        """One mode."""
        return Layout._apply("mode", self, range(len(self))[operator.index(position)])

    def __iter__(self) -> Iterator[Layout]:
        return (self[position] for position in range(len(self)))

    def coordinate(self, index: int) -> Any:
        return _evaluate("coordinate", self, index)

    def indices(self) -> list[int]:
        """The index of each coordinate in turn."""
        found = array.array("q", [0]) * self.size
        self._list(found)
        return found.tolist()

    def table(self, threads: Value = None) -> str:
        """With the shape of a tile as `threads`, it takes the layout as a map from (thread, value) to that."""
        return self._draw(False, threads)

    def svg(self, threads: Value = None) -> str:
        return self._draw(True, threads)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (str(self),)

    def __repr__(self) -> str:
        return f"Layout({str(self)!r})"


def _function(name: str) -> Callable[..., Layout]:
    apply = functools.partial(Layout._apply, name)

    def call(*arguments: Value) -> Layout:
        return apply(*arguments)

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
        return _okl.cut_array(x, tiler, where, True)
    return Layout._apply("tile", x, tiler, where)


def tiles(x: Tiled, tiler: Value) -> Iterator[Tiled]:
    """Every tile, in column-major order."""
    count = _evaluate("tile_count", layout_of(x) if isinstance(x, Array) else x, tiler)
    return (tile(x, tiler, where) for where in range(count))


def partition(x: Tiled, workers: Value, worker: Value) -> Tiled:
    """One worker's share of a layout, or a view of its share of an array."""
    if isinstance(x, Array):
        return _okl.cut_array(x, workers, worker, False)
    return Layout._apply("partition", x, workers, worker)


def layout_of(x: Array) -> Layout:
    return Layout._of(x)


def view(x: Array, layout: Value) -> Array:
    """A view of the memory of `x`, with an axis for each leaf."""
    return _okl.see_through_layout(x, layout, True)


def gather(x: Array, layout: Value) -> Array:
    """The values at the layout's indices, with an axis for each top-level mode. It may be swizzled."""
    return _okl.see_through_layout(x, layout, False)


def scatter(x: Array, layout: Value, values: Any) -> None:
    """Sets the elements that `gather` reads."""
    _okl.scatter_through_layout(x, layout, _creation.asarray(values, dtype=x.dtype, device=x.device))
