"""Memory that is shared with NumPy: DLPack, buffers, and when lazy results over it are computed."""

import gc
import hashlib
import sys
import weakref
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import okl

LARGE = 1 << 16


class Legacy:
    """A producer from before DLPack 1.0."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack__(self) -> Any:
        return self.array.__dlpack__()

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()


IMPORTS: list[Callable[[Any], okl.Array]] = [
    okl.asarray,
    okl.from_dlpack,
    lambda x: okl.from_dlpack(Legacy(x)),
]
EXPORTS: list[Callable[[Any], Any]] = [
    np.asarray,
    np.from_dlpack,
    lambda x: np.from_dlpack(cast(Any, Legacy(x))),
]


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("take", IMPORTS)
def test_a_round_trip_shares_memory_and_ends_its_loan(
    take: Callable[[Any], okl.Array], export: Callable[[Any], Any]
) -> None:
    for dtype in ("bool", "int8", "uint16", "int64", "uint64", "float16", "float32", "complex128"):
        original = np.arange(24).astype(dtype)
        alive, view = weakref.ref(original), original.reshape(4, 6)[::-1, 1::2].T
        ours = take(view)
        back = export(ours)
        assert ours.dtype == view.dtype == back.dtype
        assert (back.strides, back.ctypes.data) == (view.strides, view.ctypes.data)
        del original, view, ours
        assert alive() is not None
        del back
        okl.empty(0)  # A deleter may have run without the GIL, so our next call ends the loan.
        assert alive() is None


def test_read_only_arrays_stay_so() -> None:
    frozen = np.arange(3.0)
    frozen.flags.writeable = False
    for ours in (okl.asarray(frozen), okl.from_dlpack(frozen)):
        assert (
            ours.read_only
            and not np.asarray(ours).flags.writeable
            and not np.from_dlpack(ours).flags.writeable
        )
        with pytest.raises(BufferError, match="read-only"):
            ours.__dlpack__()


def test_buffers_honour_what_is_asked_of_them() -> None:
    x = okl.reshape(okl.arange(6, dtype=okl.int32), (2, 3))
    assert hashlib.sha1(x).digest() == hashlib.sha1(np.arange(6, dtype="int32").data).digest()
    with pytest.raises(BufferError, match="not contiguous"):
        hashlib.sha1(x.T)
    unaligned = np.frombuffer(bytearray(b"\0" + np.arange(3.0).tobytes()), offset=1)
    assert okl.asarray(unaligned).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="not aligned"):
        okl.asarray(unaligned, copy=False)


def test_numpy_gets_copies_from_other_devices(device: okl.Device) -> None:
    x = okl.asarray(np.arange(5.0), device=device)
    assert_array_equal(np.from_dlpack(x, device="cpu"), np.arange(5.0))
    assert okl.from_dlpack(x).device is device
    total = np.ones(5)
    total += x
    assert isinstance(total, np.ndarray) and total.tolist() == [1, 2, 3, 4, 5]
    if not device.is_host:
        with pytest.raises(BufferError, match="copy"):
            x.__dlpack__(dl_device=(1, 0), copy=False)


def test_an_export_computes_earlier_results_and_can_end() -> None:
    x = okl.zeros(3)
    before = x + 1
    view = np.asarray(x)
    during = x + 2
    view += 10
    del view
    assert (before.tolist(), during.tolist(), (x + 1).is_lazy) == ([1] * 3, [2] * 3, True)


class Meddler:
    """Writes the shared memory at every chance."""

    def __init__(self, memory: Any) -> None:
        self.memory = memory

    def __call__(self, *_: object) -> int:
        self.memory += 100
        return 0

    def __radd__(self, other: okl.Array) -> okl.Array:
        return other + self()

    @property
    def zero(self) -> int:
        return self()


MEDDLINGS: list[Callable[[Any, Any], Any]] = [
    lambda x, meddler: (2 * x, meddler())[0],
    lambda x, meddler: 2 * x + meddler(),
    lambda x, meddler: 2 * x + meddler.zero,
    lambda x, meddler: 2 * x + meddler,
    lambda x, meddler: okl.add(x + x, meddler()),
    lambda x, meddler: (2 * x)[meddler() :],
    lambda x, meddler: [y := 2 * x + 0, meddler(), y][2],
    lambda x, meddler: (2 * x if meddler.memory is not None else x) + meddler(),
    lambda x, meddler: sum([x, x]) + meddler(),
    lambda x, meddler: np.float64(2) * x + meddler(),
]


@pytest.mark.parametrize("size", [3, LARGE])
@pytest.mark.parametrize("statement", MEDDLINGS)
def test_a_result_is_computed_before_others_can_write(
    statement: Callable[[Any, Any], Any], size: int
) -> None:
    for _ in range(12):  # The interpreter changes instructions that it has run a few times.
        memory = np.ones(size)
        result = statement(okl.asarray(memory), Meddler(memory))
        memory += 1000
        assert_array_equal(result, 2)


def test_a_proof_is_not_used_for_other_values() -> None:
    def add(x: okl.Array, holder: Any) -> Any:
        return 2 * x + holder.zero

    for size in (3, LARGE):
        memory = np.ones(size)
        for holder in (SimpleNamespace(zero=0), Meddler(memory)):
            assert_array_equal(add(okl.asarray(memory), holder), 2)


@pytest.mark.parametrize("size", [8, LARGE])
def test_a_statement_over_shared_memory_still_fuses(host: okl.Device, size: int) -> None:
    device = okl.Device(host.mode, name="sharing")
    arrays = np.random.default_rng(0).random((3, size))
    x, y, z = (okl.asarray(row, device=device) for row in arrays)
    state, a = SimpleNamespace(z=z), np.float64(0.5)
    for _ in range(12):
        y[1:] = a * x[:-1] + okl.sin(state.z[1:])
        y[1:] += -x[1:] * 2
        y[...] = 2 * y + 1
    assert device.peak_bytes == 0
    assert_allclose(
        arrays[1, 1:], 2 * (0.5 * arrays[0, :-1] + np.sin(arrays[2, 1:]) - 2 * arrays[0, 1:]) + 1, atol=1e-14
    )


def test_nothing_leaks(host: okl.Device) -> None:
    memory = np.ones(8)
    scale = okl.build(
        "@kernel void f(double a, double *x) { for (int i = 0; i < 4; ++i; @tile(4, @outer, @inner)) x[i] *= a; }",
        "f",
    )

    def work() -> None:
        x = okl.from_dlpack(memory)
        x[1:] = np.float64(1) * x[::-1][1:] + okl.zeros(7)
        np.from_dlpack(x), np.asarray(x), x.__dlpack__(), float(x[0]), str(x)
        for array in (x, memory, memory[::2]):
            scale(np.float32(1), array)
        for bad in (
            lambda: x + okl.ones(3),
            lambda: x[9],
            lambda: scale(1, memory.view("int64")),
            lambda: scale(x),
        ):
            with pytest.raises(okl.Error):
                bad()

    def measure(rounds: int) -> tuple[int, int, int]:
        for _ in range(rounds):
            work()
        gc.collect()
        return sys.getrefcount(memory), host.allocated_bytes, sys.getallocatedblocks()

    before, after = measure(50), measure(1000)
    assert before[:2] == after[:2] and after[2] - before[2] < 500
