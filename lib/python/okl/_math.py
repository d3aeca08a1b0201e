"""The element-wise functions and the reductions, which are the extension's own. _math.pyi lists them."""

from okl import _okl

__all__ = [name for name in _okl.math if name != "clip"]
globals().update(_okl.math)
