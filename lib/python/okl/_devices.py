"""Devices, streams and events."""

from __future__ import annotations

import json
import os
import weakref
from collections.abc import Mapping
from typing import Any, Self

from okl import _okl
from okl._errors import ArgumentError, DeviceError

__all__ = ["Device", "Event", "Stream", "default_device", "devices", "set_default_device"]

Properties = str | Mapping[str, Any]

BY_ADDRESS: dict[int, Device] = {}
_by_request: dict[str | None, Device] = {}
_by_identity: dict[tuple[str, int, int, str], Device] = {}
_default: Device | None = None
_host: Device | None = None
default_listeners: weakref.WeakSet[Any] = weakref.WeakSet()  # Each has `forget_default_device`.


def properties_text(properties: Properties) -> str:
    return properties if isinstance(properties, str) else json.dumps(dict(properties), default=os.fspath)


class Device:
    """`Device("OpenMP")`, `Device("CUDA", device_id=1)`, or with no mode the best one present.

    The same hardware with the same properties is always the same object, which stays open.
    """

    mode: str
    arch: str
    platform_id: int
    device_id: int
    is_host: bool
    memory_bytes: int
    _address: int
    _request: str | None

    def __new__(cls, mode: Properties | None = None, /, **properties: Any) -> Device:  # noqa: PYI034
        if properties:
            mode = {**(mode if isinstance(mode, Mapping) else {"mode": mode} if mode else {}), **properties}
        request = None if mode is None else properties_text(mode)
        return _by_request.get(request) or _by_request.setdefault(request, cls._open(request))

    @classmethod
    def _open(cls, request: str | None) -> Device:
        self = super().__new__(cls)
        self._address, self._request = _okl.open_device(request), request
        facts = _okl.describe_device(self._address)
        self.mode, self.platform_id, self.device_id, _, self.arch, self.is_host, self.memory_bytes = facts[:7]
        BY_ADDRESS[self._address] = self
        known = _by_identity.setdefault(facts[:4], self)
        if known is not self:
            del BY_ADDRESS[self._address]
            _okl.close_device(self._address)
        return known

    def __repr__(self) -> str:
        numbers = {"platform_id": self.platform_id, "device_id": self.device_id}
        return f"okl.Device({self.mode!r}{''.join(f', {key}={n}' for key, n in numbers.items() if n)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Device, (self._request,)

    @property
    def allocated_bytes(self) -> int:
        return _okl.describe_device(self._address)[7]

    @property
    def peak_bytes(self) -> int:
        return _okl.describe_device(self._address)[8]

    @property
    def compiler(self) -> str:
        """One line on what compiles its kernels."""
        return _okl.describe_compiler(self.mode)

    @property
    def stream(self) -> Stream:
        """The current one, which takes all work that names no other, from every thread."""
        stream = Stream.__new__(Stream)
        stream.device, stream._handle = self, _okl.current_stream(self._address)
        return stream

    def finish(self) -> None:
        """Waits for all its streams."""
        _okl.finish_device(self._address)


DeviceLike = Device | Properties | None


def as_device(device: DeviceLike) -> Device:
    if device is None:
        return default_device()
    if isinstance(device, Device):
        return device
    if not isinstance(device, str | Mapping):
        raise ArgumentError(f"a device is an okl.Device, a mode's name or properties, not {device!r}")
    return host_device() if device == "cpu" else Device(device)


def default_device() -> Device:
    """Where arrays and kernels go unless they are told otherwise. At first it is the best one present."""
    return _default or Device()


def set_default_device(device: DeviceLike, /) -> None:
    global _default
    _default = None if device is None else as_device(device)
    for listener in list(default_listeners):
        listener.forget_default_device()


def host_device() -> Device:
    """The CPU device that holds the host's memory."""
    global _host
    if default_device().is_host:
        return default_device()
    if _host is None:
        try:
            _host = Device("OpenMP")
        except DeviceError:
            _host = Device("Serial")
    return _host


def devices() -> tuple[Device, ...]:
    """Opens each one that is present."""
    return tuple(find_device(*hardware) for hardware in _okl.list_hardware())


def find_device(mode: str, platform_id: int, device_id: int) -> Device:
    if mode in ("OpenCL", "dpcpp"):
        return Device(mode, platform_id=platform_id, device_id=device_id)
    return Device(mode, device_id=device_id) if mode in ("CUDA", "HIP") else Device(mode)


class Event:
    """It happens when the work that came before it in its stream is done."""

    def __init__(self, stream: Stream) -> None:
        self._handle = _okl.record_event(stream._handle)

    def wait(self) -> None:
        _okl.wait_for_event(None, self._handle)

    def seconds_since(self, start: Event) -> float:
        return _okl.seconds_between(start._handle, self._handle)


class Stream:
    """A queue of work. `with stream:` makes it the device's current one."""

    def __init__(self, device: DeviceLike = None) -> None:
        self.device = as_device(device)
        self._handle = _okl.new_stream(self.device._address)

    @property
    def handle(self) -> int:
        """The CUstream, hipStream_t or cl_command_queue."""
        return _okl.unwrap_stream(self._handle)

    def finish(self) -> None:
        _okl.finish_stream(self._handle)

    def record(self) -> Event:
        return Event(self)

    def follow(self, event: Event) -> None:
        """Holds back its later work until the event has happened."""
        _okl.wait_for_event(self._handle, event._handle)

    def _take_over_from(self, other: Stream) -> None:
        # A lazy result runs on whichever stream is current when it is needed, so that must have its inputs.
        self.follow(other.record())
        _okl.make_current(self._handle)

    def __enter__(self) -> Self:
        previous = self.device.stream
        self._take_over_from(previous)
        _outer_streams.setdefault(self.device, []).append(previous)
        return self

    def __exit__(self, *exception: object) -> None:
        _outer_streams[self.device].pop()._take_over_from(self)


_outer_streams: dict[Device, list[Stream]] = {}
