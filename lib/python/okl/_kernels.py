"""Kernels that are written in OKL: building, tuning and calling them."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from okl import _okl
from okl._array import Array
from okl._creation import asarray
from okl._devices import Device, DeviceLike, Stream, as_device, properties_text
from okl._errors import ArgumentError
from okl._staging import Named, Parameter, Staging

__all__ = ["Kernel", "Named", "build", "tune"]

Source = str | os.PathLike[str]


class Kernel(_okl.KernelBase):
    """A kernel for one device, from `okl.build`. Call it with numbers and arrays, and optionally `stream=`."""

    name: str
    device: Device
    parameters: tuple[Parameter, ...]
    defines: dict[str, Any]

    def _set_up(self, name: str, device: Device, defines: Mapping[str, Any] | None = None) -> Kernel:
        self.name, self.device, self.defines = name, device, dict(defines or {})
        self.parameters = tuple(Parameter(*facts) for facts in self._list_parameters())
        return self

    def __repr__(self) -> str:
        parameters = ", ".join(f"{each.type} {each.name}".replace("* ", "*") for each in self.parameters)
        return f"<okl.Kernel {self.name}({parameters}) on {self.device.mode}>"

    def _bind(self, arguments: Sequence[Any], keywords: dict[str, Any]) -> list[Any]:
        names = [parameter.name for parameter in self.parameters]
        rest = names[len(arguments) :]
        if len(arguments) > len(names) or set(keywords) != set(rest):
            given = f"{len(arguments)}{''.join(f' and {name}=' for name in keywords)}"
            raise ArgumentError(
                f"kernel '{self.name}' takes {len(names)} arguments ({', '.join(names)}) but was given {given}"
            )
        return [*arguments, *(keywords[name] for name in rest)]

    def _call(self, arguments: tuple[Any, ...], keywords: dict[str, Any] | None) -> None:
        """The extension calls this for whatever it cannot pass as it is."""
        keywords = dict(keywords or {})
        stream = take_stream(keywords, [parameter.name for parameter in self.parameters])
        self._run(self._bind(arguments, keywords), stream)

    def _run(self, arguments: Sequence[Any], stream: Stream | None) -> None:
        staging = Staging(self, arguments)
        self._launch_ready(staging.arguments, stream)
        if stream and staging.copies:
            stream.finish()
        staging.copy_back()

    def _launch_ready(self, arguments: Sequence[Any], stream: Stream | None) -> None:
        if self._launch(stream and stream._handle, tuple(arguments)) is NotImplemented:
            raise ArgumentError(
                f"kernel '{self.name}' was given a value that does not suit its parameter: {self!r}"
            )


def take_stream(keywords: dict[str, Any], parameter_names: Sequence[str]) -> Stream | None:
    stream = None if "stream" in parameter_names else keywords.pop("stream", None)
    if stream is not None and not isinstance(stream, Stream):
        raise ArgumentError(f"stream must be an okl.Stream, not {type(stream).__name__}")
    return stream


def _request(source: Source, name: str, device: Device, properties: Mapping[str, Any]) -> Any:
    is_text = isinstance(source, str) and "@" in source and "{" in source
    path, text = (b"", source) if is_text else (os.fsencode(source), None)
    return Kernel, device._address, path, text, name, properties_text(properties)


def _with_defines(properties: Mapping[str, Any] | None, defines: Mapping[str, Any] | None) -> dict[str, Any]:
    merged = dict(properties or {})
    merged["defines"] = {**merged.get("defines", {}), **(defines or {})}
    return merged


def build(
    source: Source,
    name: str,
    /,
    *,
    device: DeviceLike = None,
    defines: Mapping[str, Any] | None = None,
    properties: Mapping[str, Any] | None = None,
) -> Kernel:
    """Builds the `@kernel` called `name`. `source` is OKL, or the path of a file of it."""
    target, merged = as_device(device), _with_defines(properties, defines)
    kernel: Kernel = _okl.build(_request(source, name, target, merged), -1)
    return kernel._set_up(name, target, merged["defines"])


def tune(
    source: Source,
    name: str,
    /,
    arguments: Sequence[Any],
    choices: Mapping[str, Sequence[Any]],
    *,
    device: DeviceLike = None,
    defines: Mapping[str, Any] | None = None,
    properties: Mapping[str, Any] | None = None,
) -> Kernel:
    """Builds it with the defines among `choices` that run fastest on `arguments`, which it does not change.

    The winner is stored for later runs, and is in the kernel's `defines`.
    """
    target = as_device(device or next((x.device for x in arguments if isinstance(x, Array)), None))
    merged = _with_defines(properties, defines)
    merged["tune"] = {**merged.get("tune", {}), "defines": {key: list(each) for key, each in choices.items()}}
    ready = tuple(_for_tuning(value, target) for value in arguments)
    kernel, winner = _okl.tune(_request(source, name, target, merged), ready)
    found = {
        key: next(v for v in each if f" {key}={_spell(v)} " in f" {winner} ") for key, each in choices.items()
    }
    result: Kernel = kernel._set_up(name, target, merged["defines"] | found)
    return result


def _spell(define: object) -> str:
    return define if isinstance(define, str) else json.dumps(define)


def _for_tuning(value: Any, device: Device) -> Any:
    if not hasattr(value, "ndim"):
        return value
    return (
        asarray(value, device=device, copy=True) if value.ndim or isinstance(value, Array) else value.item()
    )
