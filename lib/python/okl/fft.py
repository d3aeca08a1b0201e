"""The Fourier transforms of the array API standard, and plans. See docs/linalg.md."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Literal

from okl import _dtypes, _math, _okl
from okl._array import Array, Axes, find_axes
from okl._creation import arange, astype, empty, zeros
from okl._devices import Device, DeviceLike
from okl._dtypes import DType
from okl._errors import ArgumentError
from okl._manipulation import roll

__all__ = [
    "Plan", "fft", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifftn", "ifftshift", "ihfft", "irfft",
    "irfftn", "rfft", "rfftfreq", "rfftn",
]  # fmt: skip

Norm = Literal["backward", "ortho", "forward"]
Sizes = Sequence[int] | None

_NORMS: tuple[Norm, ...] = ("backward", "ortho", "forward")
_MOST_AXES = 3


def _norm_code(norm: Norm) -> int:
    if norm not in _NORMS:
        raise ArgumentError(f"norm must be one of {_NORMS}, not {norm!r}")
    return _NORMS.index(norm)


class Plan:
    """Transforms along 1 to 3 `axes` of signals with the shape, type and device of `like`.

    For a real type they are `rfftn` and `irfftn`. With `measure`, a CPU looks for its fastest algorithm.
    """

    def __init__(
        self, like: Array, /, *, axes: Axes = None, norm: Norm = "backward", measure: bool = False
    ) -> None:
        self._handle, code, shape = _okl.plan_fft(
            like._device, like._dtype, like.shape, axes, _norm_code(norm), measure
        )
        self._sides = (shape, _dtypes.BY_CODE[code]), (like.shape, like.dtype)
        self._device = like.device

    def forward(self, signal: Array, /, *, out: Array | None = None) -> Array:
        return self._run(signal, out, False)

    def inverse(self, spectrum: Array, /, *, out: Array | None = None) -> Array:
        return self._run(spectrum, out, True)

    def _run(self, x: Array, out: Array | None, is_inverse: bool) -> Array:
        if out is None:
            shape, dtype = self._sides[is_inverse]
            out = empty(shape, dtype=dtype, device=self._device)
        _okl.transform(self._handle, x, out, is_inverse)
        return out


@functools.lru_cache(maxsize=16)
def _plan(device: Device, dtype: DType, shape: tuple[int, ...], axes: tuple[int, ...], norm: Norm) -> Plan:
    return Plan(empty(shape, dtype=dtype, device=device), axes=axes, norm=norm)


def _resized(x: Array, shape: tuple[int, ...]) -> Array:
    """Cut short, or filled up with zeros."""
    if x.shape == shape:
        return x
    common = tuple(slice(min(sizes)) for sizes in zip(x.shape, shape, strict=True))
    x = x[common]
    if x.shape == shape:
        return x
    padded = zeros(shape, dtype=x.dtype, device=x.device)
    padded[common] = x
    return padded


def _transform(x: Array, s: Sizes, axes: Sizes, norm: Norm, *, is_real: bool, is_inverse: bool) -> Array:
    along = tuple(find_axes(range(-len(x.shape if s is None else s), 0) if axes is None else axes, x.ndim))
    if not along or (s is not None and len(s) != len(along)):
        raise ArgumentError(f"cannot transform to the sizes {s} along the axes {along}")
    sizes = list(x.shape)
    if is_real and is_inverse and s is None:
        sizes[along[-1]] = 2 * (sizes[along[-1]] - 1)
    for axis, size in zip(along, s or (), strict=False):
        sizes[axis] = sizes[axis] if size == -1 else size
    if any(sizes[axis] < 1 for axis in along):
        raise ArgumentError(f"an FFT needs points, but the shape is {tuple(sizes)}")

    if len(along) > _MOST_AXES:
        stages = [(along[-_MOST_AXES:], is_real), (along[:-_MOST_AXES], False)]
        for part, is_halved in reversed(stages) if is_inverse else stages:
            x = _transform(
                x, [sizes[axis] for axis in part], part, norm, is_real=is_halved, is_inverse=is_inverse
            )
        return x

    dtype = _dtypes.result_type(x, 1j)
    plan = _plan(x.device, _dtypes.part_of(dtype) if is_real else dtype, tuple(sizes), along, norm)
    return plan._run(_resized(x, plan._sides[not is_inverse][0]), None, is_inverse)


def fftn(x: Array, /, *, s: Sizes = None, axes: Sizes = None, norm: Norm = "backward") -> Array:
    return _transform(x, s, axes, norm, is_real=False, is_inverse=False)


def ifftn(x: Array, /, *, s: Sizes = None, axes: Sizes = None, norm: Norm = "backward") -> Array:
    return _transform(x, s, axes, norm, is_real=False, is_inverse=True)


def rfftn(x: Array, /, *, s: Sizes = None, axes: Sizes = None, norm: Norm = "backward") -> Array:
    return _transform(x, s, axes, norm, is_real=True, is_inverse=False)


def irfftn(x: Array, /, *, s: Sizes = None, axes: Sizes = None, norm: Norm = "backward") -> Array:
    return _transform(x, s, axes, norm, is_real=True, is_inverse=True)


def _sizes(n: int | None) -> Sizes:
    return None if n is None else (n,)


def fft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    return fftn(x, s=_sizes(n), axes=(axis,), norm=norm)


def ifft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    return ifftn(x, s=_sizes(n), axes=(axis,), norm=norm)


def rfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    return rfftn(x, s=_sizes(n), axes=(axis,), norm=norm)


def irfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    return irfftn(x, s=_sizes(n), axes=(axis,), norm=norm)


def _opposite(norm: Norm) -> Norm:
    return _NORMS[-1 - _norm_code(norm)]


def hfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    return irfft(_math.conj(x), n=n, axis=axis, norm=_opposite(norm))


def ihfft(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
    return _math.conj(rfft(x, n=n, axis=axis, norm=_opposite(norm)))


def fftfreq(n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    steps = ifftshift(arange(-(n // 2), (n + 1) // 2, device=device))
    return astype(steps / (n * d), dtype or _dtypes.float64, copy=False)


def rfftfreq(n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: DeviceLike = None) -> Array:
    return astype(arange(n // 2 + 1, device=device) / (n * d), dtype or _dtypes.float64, copy=False)


def _shifted(x: Array, axes: Axes, sign: int) -> Array:
    along = tuple(find_axes(range(x.ndim) if axes is None else axes, x.ndim))
    return roll(x, tuple(sign * (x.shape[axis] // 2) for axis in along), axis=along)


def fftshift(x: Array, /, *, axes: Axes = None) -> Array:
    return _shifted(x, axes, 1)


def ifftshift(x: Array, /, *, axes: Axes = None) -> Array:
    return _shifted(x, axes, -1)
