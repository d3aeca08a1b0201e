"""Graphs: calls of kernels that are recorded once and replayed many times."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

from okl import _okl
from okl._array import Array
from okl._errors import ArgumentError
from okl._function import Function
from okl._kernels import Kernel, Named
from okl._staging import Staging

__all__ = ["Graph"]


class Graph:
    """`Graph((advance, okl.Named("t", 0.0), u, v), (smooth, v))`: each call is a kernel and its arguments.

    Their arrays must be contiguous, and where the device sees them. It runs on the stream that is current
    now, which no other thread may use while it is being made.
    """

    def __init__(self, *calls: Sequence[Any]) -> None:
        steps = [self._stage(kernel, arguments) for kernel, *arguments in calls]
        if not steps:
            raise ArgumentError("a graph needs at least one call")
        self._lock = threading.Lock()
        self._arrays = [x for step in steps for _, x in step.arrays]  # They keep others' memory alive.
        self._written = {id(x): x for step in steps for _, x in step.written}

        def make_calls() -> None:
            for step in steps:
                step.kernel._launch_ready(step.arguments, None)

        self._handle = _okl.record_graph(steps[0].kernel.device.stream._handle, make_calls)

    @staticmethod
    def _stage(kernel: Kernel | Function, arguments: Sequence[Any]) -> Staging:
        if isinstance(kernel, Function):
            kernel, arguments = kernel._resolve(arguments, {})
        staging = Staging(kernel, kernel._bind(arguments, {}))
        if staging.copies:
            raise ArgumentError(
                f"in a graph, the arrays of kernel '{kernel.name}' must be contiguous and on its device"
            )
        if any(isinstance(each, Named) and isinstance(each.value, Array) for each in staging.arguments):
            raise ArgumentError("only numbers can be named; `swap` changes a graph's arrays")
        return staging

    def replay(self, **numbers: complex) -> None:
        """Runs the calls. A named number keeps its new value for later replays."""
        with self._lock:
            for name, number in numbers.items():
                _okl.set_in_graph(self._handle, name, number)
            for x in self._written.values():
                x._open(True)
            _okl.replay_graph(self._handle)

    def swap(self, a: Array, b: Array) -> None:
        """From now on each call that uses `a` uses `b` instead, and the other way round."""
        with self._lock:
            if a.shape != b.shape:
                raise ArgumentError(f"cannot swap arrays of the shapes {a.shape} and {b.shape}")
            a._open(True)
            b._open(True)
            _okl.swap_in_graph(self._handle, a, b)
            self._written.update({id(a): a, id(b): b})
