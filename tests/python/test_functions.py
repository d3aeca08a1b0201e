"""Under @okl.kernel a Python function gives what Python would, or an error at its own line."""

import cmath
import inspect
import itertools
import math
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
import pytest
from numpy.testing import assert_allclose

import okl

WEIGHTS = ((0.25, 0.5), (2.0, 4.0))


def expect_same(kernel: okl.Function, device: okl.Device, *arguments: Any) -> None:
    """Python runs it on lists, whose elements are its own numbers."""
    ours = [okl.asarray(x, device=device, copy=True) if isinstance(x, np.ndarray) else x for x in arguments]
    theirs = [x.astype(object) if isinstance(x, np.ndarray) else x for x in arguments]
    kernel(*ours)
    kernel.python_function(*theirs)
    for actual, expected in zip(ours, theirs, strict=True):
        if isinstance(actual, okl.Array):
            assert_allclose(np.asarray(actual), expected.astype(actual.dtype.name), rtol=1e-13)


def collatz(n: int, limit: int = 50) -> int:
    steps = 0
    while n > 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
        if steps == limit:
            break
    return steps


def put(row: Any, k: int, value: Any) -> None:
    row[k] = value


@okl.kernel
def arithmetic(pairs: Any, out: Any, scale: float) -> None:
    for i in okl.parallel(len(pairs)):
        a, b = pairs[i, 0], pairs[i][-1]
        x, y = a * scale, b / 4
        out[i, 0] = a // b + 100 * (a % b) + 10_000 * (a // 4) + 1_000_000 * (a % 4) + (a % -3) / 8
        out[i, 1] = x // y + 100 * (x % y)
        out[i, 2] = (a or 2) ** b + a**3 + abs(x) ** 0.5 - 2**2
        out[i, 3] = (-3 < a <= b != 2) + 2 * (not a) + 4 * (a and b) + (~a << 2 ^ b) + (True + True)
        total: Any = 0
        for k in range(a, -a, b):
            total += k / 2
        for k in range(7, a, -3):
            total = total * 2 + k
        out[i, 4] = total
        count = 0
        for k in range(3):
            out[i, 9] += k / count if a * k > 0 else k
            count += k + 1
        out[i, 9] += k
        a, b = b, a
        put(
            out[i],
            -5,
            collatz(abs(a * b), limit=9) + round(x) + math.floor(y) + int(y) + min(a, x, 1) + max(a, b),
        )
        out[i, 6] = WEIGHTS[a % 2][b % 2] + math.atan2(x, y) + np.tanh(x)
        z = cmath.exp(complex(x, y) * 1j) / (1 + 2j)
        out[i, 7] = z.conjugate().imag + abs(z)
        out[i, 8] = pairs[i - 1, 0] + (a * 1000 >> i) + min(float("inf"), math.log(abs(a) + 1, 3))
        out[i, 8] += np.sign(x) + np.square(b) + np.clip(x, -1, 2) + math.radians(a)
        if pairs.ndim == 3 and pairs.shape[2] > 0:
            out[i, 8] = 0


def test_operators_and_functions_mean_what_they_do_in_python(device: okl.Device) -> None:
    pairs = np.array(list(itertools.product(range(-7, 8), (-3, -2, -1, 1, 2, 5))), "int8")
    expect_same(arithmetic, device, pairs, np.zeros((len(pairs), 10)), 0.75)


def make_loops(radius: int) -> okl.Function:
    @okl.kernel
    def loops(u: Any, v: Any, step: int) -> None:
        rows, columns = u.shape
        total = 0.0
        for i in okl.parallel(rows):
            total = 0.0
            for k in range(2):
                row = u[k]
                total += row[i]
            for k in range(2):
                row = v[i]
                row[k] += total
            if i == rows - 1:
                v[-1, -1] += 1
        for _ in range(2):
            for i, j in okl.grid(range(radius, rows - radius), columns):
                if j == 3:
                    continue
                v[i, j] += u[i - radius, j] + u[i + radius, j - 1]
        for i in okl.parallel(rows - 1, -1, -2):
            for j in okl.parallel(columns - 1, 0, step):
                v[i, j] *= i + j

    return loops


def test_parallel_loops_cover_their_ranges(device: okl.Device) -> None:
    u = np.random.default_rng(1).random((9, 300))
    expect_same(make_loops(2), device, u, np.ones_like(u), -7)


@okl.kernel
def statistics(x: okl.Array, totals: okl.Array, bins: okl.Array, mirrored: okl.Array) -> None:
    totals[0] = x[1]
    for i in okl.parallel(len(x), tile=64):
        with okl.reduce:
            totals[0] += x[i]
            totals[1] = max(totals[1], x[i])
        with okl.atomic:
            bins[int(x[i]) % 3] += 1
    for block in okl.outer(len(x) // 32):
        tile = okl.shared((4, 8), x.dtype)
        own = okl.exclusive(1)
        for t in okl.inner(32):
            tile[t // 8, t % 8] = x[32 * block + t]
            own += t / 2
        for t in okl.inner(32):
            mirrored[32 * block + t] = tile[-1 - t // 8, 7 - t % 8] + own


def test_reductions_atomics_and_shared_arrays_on_numpy_arrays(device: okl.Device) -> None:
    x, totals, bins, mirrored = np.arange(320.0), np.zeros(2), np.zeros(3, "int32"), np.zeros(640)[::2]
    okl.kernel(device=device)(statistics.python_function)(x, totals, bins, mirrored=mirrored)
    assert (totals.tolist(), bins.tolist()) == ([x.sum() + 1, 319], [107, 107, 106])
    assert mirrored.tolist() == (x.reshape(10, 32)[:, ::-1] + 1 + x[:32] / 2).ravel().tolist()


def test_each_type_of_argument_gets_its_own_kernel() -> None:
    @okl.kernel
    def shift(x: okl.Array, y: okl.Array, distance: int, factor: float = 0.1) -> None:
        for i in okl.parallel(2):
            y[i] = factor * x[i + distance]

    for x, distance in ((np.arange(3.0), 1), (np.arange(3.0), -1), (np.arange(3, dtype="float32") + 7, 1)):
        y = np.zeros(2)
        shift(x, y, distance, 0.1)
        assert y.tolist() == (0.1 * x[[distance, 1 + distance]]).tolist()
    assert "py_index" not in shift.source(x, y, 1)


def test_a_graph_may_change_the_sign_of_a_named_integer() -> None:
    @okl.kernel
    def pick(x: okl.Array, y: okl.Array, place: int) -> None:
        y[0] = x[place]

    x, y = okl.arange(8.0)[4:], okl.zeros(1)
    pick(x, y, 1)
    okl.Graph((pick, x, y, okl.Named("place", 1))).replay(place=-1)
    assert y.tolist() == [7]


def test_annotations_are_checked() -> None:
    @okl.kernel
    def typed(n: int, x: Annotated[okl.Array, okl.float32[:, :]]) -> None:
        x[0, 0] = n

    x = np.zeros((1, 1), "float32")
    typed(5, x)
    assert x[0, 0] == 5
    with pytest.raises(TypeError, match=r"'x': it takes float32\[:, :\], not float64\[:\]"):
        typed(5, np.zeros(1))
    with pytest.raises(TypeError, match="'n': it takes int64, not float64"):
        typed(0.5, x)


def undefined(x: Any) -> None:
    for i in okl.parallel(4):
        x[i] = absent  # type: ignore[name-defined]  # noqa: F821  # 'absent' is not defined


def races(x: Any) -> None:
    for i in okl.parallel(4):
        x[0] += i  # okl.reduce


def races_at_the_end(x: Any) -> None:
    for i in okl.parallel(4):
        x[-1] = max(x[-1], i)  # okl.reduce


def races_for_a_variable(x: Any) -> None:
    total = 0
    for i in okl.parallel(4):
        total += x[i]  # 'total' is declared outside the parallel loop


def draw(state: Any, i: int) -> Any:
    state[i] += 1
    return state[i]


def needs_an_order(x: Any) -> None:
    for i in okl.parallel(4):
        x[i] = 7 * x[i] + draw(x, i)  # a call writes what another part


def names_the_step(x: Any) -> None:
    for i in okl.outer(0, 4, step=2):  # type: ignore[call-arg]  # no keyword 'step'
        x[i] = 1


def outlives(x: Any) -> None:
    for i in okl.parallel(4):
        last = x[i]
    x[0] = last  # 'last' has no value here


def real_index(x: Any) -> None:
    for i in okl.parallel(4):
        x[i / 2] = 1  # an index must be an integer


def makes_list(x: Any) -> None:
    for i in okl.parallel(4):
        x[i] = [k for k in range(i)]  # ListComp


def recurses(x: Any) -> None:
    recurses(x)  # recursively


def host_reads(x: Any) -> None:
    for i in okl.parallel(int(x[0])):  # memory
        x[i] = 1


@pytest.mark.parametrize(
    "function",
    [
        undefined,
        races,
        races_at_the_end,
        races_for_a_variable,
        needs_an_order,
        names_the_step,
        outlives,
        real_index,
        makes_list,
        recurses,
        host_reads,
    ],
)
def test_an_error_shows_the_python_line(function: Callable[[Any], None]) -> None:
    """The last comment of the faulty line has words of the message."""
    lines, first = inspect.getsourcelines(function)
    [(number, line)] = [pair for pair in enumerate(lines, first) if "#" in pair[1]]
    with pytest.raises(okl.SourceError) as raised:
        okl.kernel(function)(np.zeros(4))
    heading, quoted = str(raised.value).splitlines()[:2]
    assert heading.startswith(f"{__file__}:{number}: error: ") and line.rpartition("# ")[2].strip() in heading
    assert quoted.strip() == line.strip()
