"""The standard's inspection API."""

from __future__ import annotations

from okl import _devices, _dtypes
from okl._devices import Device
from okl._dtypes import DType


class Info:
    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 8}

    def default_device(self) -> Device:
        return _devices.default_device()

    def devices(self) -> tuple[Device, ...]:
        return _devices.devices()

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        return {
            "real floating": _dtypes.float64,
            "complex floating": _dtypes.complex128,
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: Device | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's types, so not the 16-bit reals."""
        return {
            name: dtype
            for name, dtype in _dtypes.BY_NAME.items()
            if "float16" not in name and (kind is None or _dtypes.isdtype(dtype, kind))
        }
