"""Sharing memory with other libraries, by DLPack and the buffer protocol."""

from __future__ import annotations

from typing import Any

from okl import _okl
from okl._array import Array
from okl._devices import Device, DeviceLike, as_device, default_device, find_device, host_device
from okl._errors import ArgumentError

__all__ = ["from_dlpack"]

_VERSION = (1, 0)
_CPU = (1, 0)
_DEVICE_TYPES = {"CUDA": 2, "OpenCL": 4, "HIP": 10, "dpcpp": 14}
_MODES = {2: "CUDA", 13: "CUDA", 10: "HIP"}  # 13 is managed memory. A cl_mem is no use without its context.
_ON_HOST = (1, 3, 11)  # The last two are pinned.
_NO_SYNCHRONIZATION = -1


def dlpack_device(device: Device) -> tuple[int, int]:
    if device.mode == "dpcpp":  # oneAPI numbers its devices across the platforms.
        numbered = [hardware[1:] for hardware in _okl.list_hardware() if hardware[0] == "dpcpp"]
        return _DEVICE_TYPES["dpcpp"], numbered.index((device.platform_id, device.device_id))
    return _CPU if device.is_host else (_DEVICE_TYPES[device.mode], device.device_id)


def export(
    x: Array,
    stream: object,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    place = tuple(dl_device or dlpack_device(x.device))
    moves = place != dlpack_device(x.device)
    if moves and (place != _CPU or copy is False):
        raise BufferError(
            f"an array on {x.device} cannot go to DLPack's device {place}, unless as a copy on the CPU"
        )
    if copy or moves:
        x = _okl.clone(x, (host_device() if moves else x.device)._address)
    is_versioned = max_version is not None and max_version[0] >= _VERSION[0]
    if x.read_only and not is_versioned:
        raise BufferError("a read-only array needs DLPack 1.0, since older capsules cannot say that it is")
    capsule = _okl.to_capsule(x, dlpack_device(x.device), is_versioned, bool(copy or moves))
    if stream != _NO_SYNCHRONIZATION:
        x.device.finish()
    return capsule


def _ask_for_capsule(x: Any, source: Device, **options: object) -> object:
    # To CUDA's consumers the null stream is 1.
    stream = {} if source.is_host else {"stream": source.stream.handle or int(source.mode == "CUDA")}
    try:
        return x.__dlpack__(max_version=_VERSION, **stream, **options)
    except TypeError:  # It is older than these arguments.
        if options:
            raise
        return x.__dlpack__(**stream)


def host_for(wanted: Device | None) -> Device:
    """The device through which the host's memory reaches `wanted`."""
    return wanted if wanted and wanted.is_host else host_device()


def borrow_dlpack(x: Any, wanted: Device | None, copy: bool | None) -> Array:
    """The producer's memory where it is; or where we cannot use that, its copy on the CPU."""
    device_type, device_id = x.__dlpack_device__()
    if device_type in _MODES:
        place = (_DEVICE_TYPES[_MODES[device_type]], device_id)
        near = wanted or default_device()
        source = near if dlpack_device(near) == place else find_device(_MODES[device_type], 0, device_id)
        return _okl.from_capsule(_ask_for_capsule(x, source), source._address)
    if device_type not in _ON_HOST and (wanted is None or copy is False):
        raise BufferError(
            f"okl cannot use memory of DLPack's device type {device_type}; name a device to copy it to"
        )
    source = host_for(wanted)
    options = {} if device_type in _ON_HOST else {"dl_device": _CPU}
    return _okl.from_capsule(_ask_for_capsule(x, source, **options), source._address)


def place(x: Array, device: Device, copy: bool | None) -> Array:
    if x.device is not device and copy is False:
        raise ArgumentError(f"an array cannot get from {x.device} to {device} without a copy")
    return _okl.clone(x, device._address) if copy or x.device is not device else x


def from_dlpack(x: object, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """Shares the memory of another library's array, unless `copy` or another `device` is asked for."""
    wanted = None if device is None else as_device(device)
    array = x[...] if isinstance(x, Array) else borrow_dlpack(x, wanted, copy)
    return place(array, wanted or array.device, copy)
