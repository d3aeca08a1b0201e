"""Arrays behave as NumPy's do, and refuse bad input clearly."""

import copy
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import okl

GRID = np.arange(24.0).reshape(2, 3, 4)

SAME_IN_BOTH: list[Callable[[Any, Any], Any]] = [
    lambda xp, x: xp.sin(x) * xp.exp(-x / 9) + xp.hypot(x, 2) ** 1.5,
    lambda xp, x: xp.std(x, axis=(0, 2), correction=1, keepdims=True),
    lambda xp, x: xp.clip(x, min=3),
    lambda xp, x: xp.linspace(-1, 2, 7) + xp.arange(7) * xp.ones(7),
    lambda xp, x: xp.tril(x, k=1) + xp.eye(3, 4, k=-1),
    lambda xp, x: xp.stack(xp.meshgrid(x[0, 0], x[0, :, 0])),
    lambda xp, x: xp.tile(xp.repeat(xp.moveaxis(x, 0, -1), 2, axis=1), (2, 1)),
    lambda xp, x: xp.squeeze(xp.expand_dims(xp.unstack(x, axis=1)[2], axis=(0, 2)), 2),
    lambda xp, x: x @ x.mT,
    lambda xp, x: xp.tensordot(x, x[0], axes=2),
    lambda xp, x: x[x % 5 == 1],
    lambda xp, x: x[[1, 0], :, [[3], [-1]]],
    lambda xp, x: x[:, np.array([True, False, True]), np.int64(2)],
    lambda xp, x: xp.take_along_axis(x, xp.argmax(x, axis=1, keepdims=True), axis=1),
    lambda xp, x: xp.searchsorted(x[1, 0], x, side="right"),
    lambda xp, x: xp.argsort(xp.where(x == 7, xp.nan, x * 7 % 5), axis=0, stable=True) + xp.sort(-x % 3),
    lambda xp, x: xp.concat(xp.unique_counts(x * x % 7)),
    lambda xp, x: xp.isin(x, x[1, 2] - 9),
    lambda xp, x: np.float32(2) * xp.astype(x, xp.int8),
    lambda xp, x: xp.asarray([[1, 2.5], [True, 1j]]),
]


@pytest.mark.parametrize("function", SAME_IN_BOTH)
def test_functions_agree_with_numpy(function: Callable[[Any, Any], Any]) -> None:
    actual = function(okl, okl.asarray(GRID, copy=True))
    assert isinstance(actual, okl.Array)
    assert_allclose(np.asarray(actual), function(np, GRID), rtol=1e-14, strict=True)


@pytest.mark.parametrize("shape", [(1,), (3, 0), (5000,), (41, 67)])
def test_sorts_and_masks_agree_with_numpy(shape: tuple[int, ...], device: okl.Device) -> None:
    values = np.random.default_rng(7).choice([*range(-20, 20), np.nan, np.inf, -0.0], shape)
    x = okl.asarray(values, device=device, copy=True)
    for axis in range(len(shape)):
        order = np.argsort(values, axis=axis, stable=True)
        assert okl.argsort(x, axis=axis).tolist() == order.tolist()
        assert (
            np.asarray(okl.sort(x, axis=axis)).tobytes() == np.take_along_axis(values, order, axis).tobytes()
        )
    ranks = np.where(np.isnan(values), 1e9, np.minimum(values, 99))
    assert okl.argsort(x, descending=True).tolist() == np.argsort(-ranks, stable=True).tolist()
    for limit in (-99, 0, 18):
        assert [each.tolist() for each in okl.nonzero(x > limit)] == [
            each.tolist() for each in np.nonzero(values > limit)
        ]
        assert x[x > limit].tolist() == values[values > limit].tolist()


def test_assignment_casts_and_takes_masks_and_indices() -> None:
    expected = np.arange(12).reshape(3, 4)
    actual = okl.asarray(expected, copy=True)
    for x in (expected, actual):
        x[0] = [9.7, 8, 7, 6]
        x[x > 9] = -1.5
        x[::2, [3, 0]] = np.array([50, 60])
        x[1, 0], x[1, 1] = x[1, 1], x[1, 0]
        x[:, 2][x[1, :3] * 0 + np.array([2, -3, 1])] = x[:, 2]
    assert actual.tolist() == expected.tolist()


def test_a_lazy_result_keeps_the_values_of_its_time() -> None:
    x = okl.arange(4.0)
    doubled = 2 * x
    tail = doubled[2:]
    assert doubled.is_lazy
    x += 10
    doubled[3] = 0
    assert (doubled.tolist(), tail.tolist()) == ([0, 2, 4, 0], [4, 0])


def test_sequences_are_operands() -> None:
    x = okl.arange(3)
    assert ((x == [0, 5, 2]).tolist(), (x + range(3)).tolist()) == ([True, False, True], [0, 2, 4])
    assert 2 in x[None] and 3 not in x and [int(each) for each in reversed(x)] == [2, 1, 0]


def test_a_write_to_a_part_is_not_lost() -> None:
    x, z = okl.zeros(2), okl.asarray([1 + 2j])
    x.real[0] = 1
    assert x.tolist() == [1, 0]
    with pytest.raises(okl.ArgumentError, match="read-only"):
        z.imag[0] = 0


def test_a_long_chain_of_lazy_results_works() -> None:
    x = okl.zeros(3)
    for _ in range(2000):
        x = x + 1
    assert x.tolist() == [2000] * 3


def test_a_statement_needs_no_temporary(host: okl.Device) -> None:
    device = okl.Device(host.mode, name="fresh")
    x, y = okl.ones(1 << 20, device=device), okl.ones(1 << 20, device=device)
    y[...] = 2 * x + okl.sin(y)
    y += x * x
    assert float(okl.max(y - x)) == pytest.approx(2 + np.sin(1))
    assert device.peak_bytes < 1.05 * 2 * 8 * x.size


def test_conversions_to_python() -> None:
    x = okl.asarray([[1, -2]], dtype=okl.int8)
    assert (int(x[0, 1]), float(x[0, 1]), bool(x[0, 0]), [5, 6][x[0, 0]], len(x)) == (-2, -2.0, True, 6, 1)
    assert [row.tolist() for row in x] == [[1, -2]]
    assert f"{okl.asarray(2.5):.2f}" == "2.50"
    assert repr(x) == f"okl.Array([[ 1 -2]], dtype=int8, device={x.device.mode})"
    assert x.dtype == np.int8 and x.dtype == np.dtype("int8") and x.dtype != okl.uint8
    for twin in (copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
        twin[...] = twin * 2
        assert (twin.tolist(), twin.device, x.tolist()) == ([[2, -4]], x.device, [[1, -2]])


def test_slices_that_come_again_are_the_same_views() -> None:
    expected = np.arange(200.0).reshape(50, 4)
    x = okl.asarray(expected, copy=True)
    keys: list[Any] = [0, slice(0, 0), None, (..., 0), (0, ...), slice(1 << 70), slice(np.int8(3), None)]
    for count in (0, 0, 45, 3):  # The third round has more than an array keeps.
        for key in keys + [slice(k, k + 2) for k in range(count)]:
            for each in (x, expected):
                each[key] = each[key] + 1
            assert_array_equal(x[key], expected[key], strict=True)
    lazy = x * 2
    rows = [lazy[1] for _ in range(3)]
    rows[2][...] = -1
    assert lazy[1].tolist() == rows[0].tolist() == [-1] * 4


REFUSALS: list[tuple[Callable[[Any], object], type[Exception], str]] = [
    (lambda x: x + okl.ones(5), ValueError, r"\(2, 3, 4\).*\(5,?\)"),
    (lambda x: x[2], IndexError, "2"),
    (lambda x: x[0, 0, 0, 0], IndexError, "indices"),
    (lambda x: x[[5]], IndexError, "range"),
    (lambda x: x[1.0], IndexError, "not float"),
    (lambda x: x & 1, TypeError, "float64"),
    (lambda x: x + "1", TypeError, "str"),
    (lambda x: okl.sum(x, axis=3), okl.ArgumentError, "axis 3"),
    (lambda x: okl.reshape(x, (5, -1)), okl.ArgumentError, r"\(2, 3, 4\)"),
    (lambda x: okl.reshape(x.T, -1, copy=False), ValueError, "no view"),
    (lambda x: bool(x), ValueError, "24 elements"),
    (lambda x: okl.broadcast_to(x, x.shape).__setitem__(0, 1), ValueError, "read-only"),
    (lambda x: okl.astype(x, okl.int32).__iadd__(0.5), TypeError, "without a cast"),
    (lambda x: okl.asarray([[1], [2, 3]]), ValueError, "differ in length"),
    (lambda x: okl.asarray(["a"]), TypeError, "not str"),
    (lambda x: okl.asarray(GRID.astype(">f8")), TypeError, "big-endian"),
    (lambda x: okl.zeros((1,) * 9), ValueError, "at most 8"),
    (lambda x: okl.zeros(1 << 45), MemoryError, "bytes"),
    (lambda x: okl.Device("Abacus"), okl.DeviceError, "Serial"),
    (lambda x: x + okl.ones(4, device="mode: 'Serial', name: 'other'"), ValueError, "device"),
]


@pytest.mark.parametrize(("action", "kind", "words"), REFUSALS)
def test_bad_input_is_refused(action: Callable[[Any], object], kind: type[Exception], words: str) -> None:
    with pytest.raises(kind, match=words):
        action(okl.asarray(GRID))


def test_devices_are_known_by_what_they_are(device: okl.Device) -> None:
    assert okl.Device(device.mode.lower()) is device
    x = okl.asarray(GRID, device=device)
    with okl.Stream(device) as stream:
        start = stream.record()
        y = x + x
    assert_array_equal(y.to_device("cpu"), 2 * GRID)
    assert device.stream.record().seconds_since(start) >= 0
