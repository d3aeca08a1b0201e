"""okl.layout."""

import pickle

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
