"""okl.layout."""

import copy
import pickle
from typing import Any

import pytest

import okl
from okl import layout
from okl.layout import Layout


def test_a_layout_is_a_value() -> None:
    a = Layout((2, (3, 4)))
    assert a == Layout("(2,(3,4)):(1,(2,6))") == pickle.loads(pickle.dumps(a))
    assert (a.shape, a.stride, a.size, a.cosize, len(a)) == ((2, (3, 4)), (1, (2, 6)), 24, 24, 2)
    assert list(a) == [Layout(2, 1), a[-1]]
    assert a(1, (2, 3)) == a(23) == 23
    assert a.coordinate(23) == (1, (2, 3))
    assert (a(None, 2).offset, a(None, 2).indices()) == (4, [4, 5])
    assert str(layout.zipped_divide((4, 9), (2, 3))) == "((2,3),(2,3)):((1,4),(2,12))"
    assert layout.composition(a, (None, Layout(3, 1))).shape == (2, 3)
    assert "T1V0" in Layout((2, 2)).table(threads=(2, 2))
    assert a.svg().startswith("<svg")
    with pytest.raises(okl.ArgumentError, match=r"\(6,8\):\(1,6\), \(4,4\).*does not divide 6"):
        layout.tile(Layout((6, 8)), (4, 4), 0)


def test_a_value_may_be_written_many_ways() -> None:
    a = Layout((2, (3, 4)))
    listed: Any = [2, ["3", okl.asarray(4)]]
    assert {a, Layout(listed), Layout(a), Layout((a[0], a[1])), copy.deepcopy(a), eval(repr(a))} == {a}
    assert a != Layout(24)
    assert Layout((4,)).shape == (4,)


def test_a_bad_value_is_refused() -> None:
    endless: list[Any] = []
    endless.append(endless)
    cases: list[tuple[Any, type[Exception], str]] = [
        ((), okl.ArgumentError, "at least one item"),
        ((1,) * 1000, okl.ArgumentError, "at most 64 modes"),
        (2**63, okl.ArgumentError, "does not fit in 64 bits"),
        ((2, "3\u00d74"), okl.ArgumentError, "expected the end"),
        (okl.zeros(2), okl.ArgumentError, "an array is no layout"),
        ((2, 1.5), TypeError, "float"),
        (endless, RecursionError, "in a layout"),
    ]
    for value, error, words in cases:
        with pytest.raises(error, match=words):
            Layout(value)
    with pytest.raises(okl.ArgumentError, match="cannot take 5 arguments"):
        layout.coalesce(1, 2, 3, 4, 5)


def test_tiles_and_shares_write_through(device: okl.Device) -> None:
    a = layout.view(okl.arange(1, 49, device=device), (6, 8))
    tile = layout.tile(a, (3, 4), (0, 1))
    assert tile.tolist() == [[25, 31, 37, 43], [26, 32, 38, 44], [27, 33, 39, 45]]
    assert [int(each[0, 0]) for each in layout.tiles(a, (3, 4))] == [1, 4, 25, 28]
    share = layout.partition(tile, (3, 2), (0, 0))
    before = share + 0
    share[...] = 0
    assert before.tolist() == [[25, 37]]
    assert a[0].tolist() == [1, 7, 13, 19, 0, 31, 0, 43]


def test_a_swizzle_is_gathered_and_scattered() -> None:
    banks = layout.swizzle(layout.row_major((2, 2)), 1, 0, 1)
    x = okl.zeros(4, dtype=okl.int32)
    zeros = layout.gather(x, banks)
    layout.scatter(x, banks, [[1, 2], [3, 4]])
    assert x.tolist() == [1, 2, 4, 3]
    assert layout.gather(x, banks).tolist() == [[1, 2], [3, 4]]
    assert zeros.tolist() == [[0, 0], [0, 0]]
