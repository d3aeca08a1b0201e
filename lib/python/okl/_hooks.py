"""What the extension calls back, by name."""

from __future__ import annotations

from okl._array import Array
from okl._creation import asarray
from okl._dtypes import dtype_code  # noqa: F401
from okl._errors import *
from okl._indexing import get_item, set_item  # noqa: F401
from okl._lookahead import prove_used_at_once  # noqa: F401


def to_operand(obj: object, beside: Array) -> Array | None:
    """Another library's array, a sequence, or a number of a derived class, on the device of `beside`."""
    is_sequence = isinstance(obj, list | tuple | range) and beside.ndim  # `[0] * n[2]` repeats the list.
    is_operand = is_sequence or isinstance(obj, float | complex | memoryview) or hasattr(obj, "__dlpack__")
    return asarray(obj, device=beside.device) if is_operand else None


def to_assigned(obj: object, target: Array) -> Array:
    return asarray(obj, dtype=target.dtype if isinstance(obj, list | tuple) else None, device=target.device)
