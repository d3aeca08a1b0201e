"""The names that have a meaning inside `@okl.kernel`. Called from Python itself, the loops run serially."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from okl._dtypes import DType
from okl._errors import UnsupportedError

__all__ = [
    "atomic",
    "barrier",
    "exclusive",
    "grid",
    "inner",
    "local",
    "outer",
    "parallel",
    "reduce",
    "shared",
]


def parallel(*bounds: int, tile: int = 256) -> range:
    """A `range` whose iterations are independent. `tile` of them make a block."""
    return range(*bounds)


def grid(*axes: int | range, tile: Sequence[int] | None = None) -> Iterator[tuple[int, ...]]:
    """Independent iterations over up to three axes, the last of which moves fastest."""
    return itertools.product(*(axis if isinstance(axis, range) else range(axis) for axis in axes))


def outer(*bounds: int) -> range:
    """A `range` of blocks: OKL's @outer."""
    return range(*bounds)


def inner(*bounds: int) -> range:
    """A `range` of lanes in a block: OKL's @inner."""
    return range(*bounds)


def shared(shape: int | tuple[int, ...], dtype: DType) -> Any:
    """An array of constant shape that the lanes of a block share. It is not initialised."""
    raise UnsupportedError("okl.shared works only inside a kernel")


def local(shape: int | tuple[int, ...], dtype: DType) -> Any:
    """A private array of constant shape. It is not initialised."""
    raise UnsupportedError("okl.local works only inside a kernel")


def exclusive(value: Any) -> Any:
    """The first value of a block's variable of which each lane has its own, through all `inner` loops."""
    raise UnsupportedError("okl.exclusive works only inside a kernel")


def barrier() -> None:
    """No lane of the block goes on until all have arrived."""
    raise UnsupportedError("okl.barrier works only inside a kernel")


# `with okl.atomic: bins[k] += 1` makes each update indivisible.
atomic = contextlib.nullcontext()
# `with okl.reduce: total[0] += x[i]` combines the values of all the iterations, in a fixed order.
reduce = contextlib.nullcontext()
