"""Times Python's kernel calls, and array statements beside NumPy, numexpr and Numba.

Usage: python_speed.py [calls | small | large] [CASE...]

The statements are the first 13 of arrays.c, on about 1,000 and 10 million doubles. NumPy runs the same text,
and "shared" is okl on NumPy's memory. numexpr gets `out=`. Numba gets fast math, and a loop that is parallel
at the large size.
"""

import math
import os
import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numba
import numexpr
import numpy as np

import okl

ROUND_SECONDS = 0.003
COLUMNS = ("okl", "shared", "Numba", "NumPy", "numexpr")
INSIDE = {1: "1:-1", 2: "1:-1, 1:-1", 3: "1:-1, 1:-1, 1:-1"}


def neighbours(rank: int) -> list[str]:
    return [
        f"x[{', '.join(shifted if k == axis else '1:-1' for k in range(rank))}]"
        for axis in range(rank)
        for shifted in (":-2", "2:")
    ]


def stencil(rank: int) -> str:
    return f"y[{INSIDE[rank]}] = {' + '.join(neighbours(rank))} - {2 * rank} * x[{INSIDE[rank]}]"


# For each, the rank of x, y and z; the statement; and Numba's loop. u and v are vectors as long as a side.
EACH, ROWS = "for i in prange(n): ", "for i in prange(n):\n  for j in range(n): "
CASES = {
    "axpy": (1, "y[...] = a * x + z", EACH + "y[i] = a * x[i] + z[i]"),
    "polynomial": (
        1,
        "y[...] = ((a * x + 2) * x + 3) * x + 4",
        EACH + "y[i] = ((a * x[i] + 2) * x[i] + 3) * x[i] + 4",
    ),
    "reversed": (1, "y[...] = x[::-1] - z", EACH + "y[i] = x[n - 1 - i] - z[i]"),
    "sine": (1, "y[...] = a * x + sin(z)", EACH + "y[i] = a * x[i] + np.sin(z[i])"),
    "wave-packet": (
        1,
        "y[...] = exp(-x * x) * cos(a * z)",
        EACH + "y[i] = np.exp(-x[i] * x[i]) * np.cos(a * z[i])",
    ),
    "3-point": (
        1,
        "y[1:-1] = a * (x[:-2] - 2 * x[1:-1] + x[2:])",
        "for i in prange(n - 2): y[i + 1] = a * (x[i] - 2 * x[i + 1] + x[i + 2])",
    ),
    "5-point": (
        2,
        stencil(2),
        (
            "for i in prange(n - 2):\n  for j in range(n - 2):\n"
            "   y[i+1, j+1] = x[i, j+1] + x[i+2, j+1] + x[i+1, j] + x[i+1, j+2] - 4 * x[i+1, j+1]"
        ),
    ),
    "7-point": (
        3,
        stencil(3),
        (
            "for i in prange(n - 2):\n  for j in range(n - 2):\n   for k in range(n - 2):\n"
            "    y[i+1, j+1, k+1] = (x[i, j+1, k+1] + x[i+2, j+1, k+1] + x[i+1, j, k+1] + x[i+1, j+2, k+1]"
            " + x[i+1, j+1, k] + x[i+1, j+1, k+2] - 6 * x[i+1, j+1, k+1])"
        ),
    ),
    "transposed": (
        2,
        "y[...] = x + a * z.T",
        (
            "for b in prange((n + 31) // 32):\n  for c in range(0, n, 32):\n   for i in range(32 * b, min(32 * b + 32, n)):\n"
            "    for j in range(c, min(c + 32, n)): y[i, j] = x[i, j] + a * z[j, i]"
        ),
    ),
    "broadcast": (2, "y[...] = x * u + u[:, None]", ROWS + "y[i, j] = x[i, j] * u[j] + u[i]"),
    "row-sums": (
        2,
        "v = xp.sum(x, axis=1)",
        "for i in prange(n):\n  s = 0.0\n  for j in range(n): s += x[i, j]\n  v[i] = s",
    ),
    "column-sums": (
        2,
        "v = xp.sum(x, axis=0)",
        (
            "parts = np.zeros((8, n))\n for b in prange(8):\n  for i in range(b * n // 8, (b + 1) * n // 8):\n"
            "   for j in range(n): parts[b, j] += x[i, j]\n v[:] = parts.sum(axis=0)"
        ),
    ),
    "dot": (1, "total = float(xp.vecdot(x, z))", "s = 0.0\n " + EACH + "s += x[i] * z[i]\n return s"),
}
FOR_NUMEXPR = {"row-sums": "sum(x, axis=1)", "column-sums": "sum(x, axis=0)", "dot": "sum(x * z)"}


def microseconds(*runs: tuple[str, dict[str, Any]], rounds: int = 8) -> list[float]:
    """The least time of each statement. They take turns, so that the machine's moods hit all alike."""
    timers, repeats = [timeit.Timer(statement, globals=names) for statement, names in runs], []
    for timer in timers:
        timer.timeit(1)
        repeats.append(math.ceil(ROUND_SECONDS / timer.timeit(1)))
    samples = [
        [min(timer.repeat(2, count)) / count for timer, count in zip(timers, repeats, strict=True)]
        for _ in range(rounds)
    ]
    return [1e6 * min(times) for times in zip(*samples, strict=True)]


def for_numexpr(name: str, statement: str, rank: int) -> str:
    """It takes only names, so the views are made in the call."""
    if name in FOR_NUMEXPR:
        return f"evaluate({FOR_NUMEXPR[name]!r}, dict(x=x, z=z))"
    target, text = statement.split(" = ")
    views = [
        view
        for view in (*neighbours(rank), f"x[{INSIDE[rank]}]", "x[::-1]", "z.T", "u[:, None]")
        if view in text
    ]
    for k, view in enumerate(views):
        text = text.replace(view, f"w{k}")
    given = "".join(f", w{k}={view}" for k, view in enumerate(views))
    return f"evaluate({text!r}, dict(a=a, x=x, z=z, u=u{given}), out={target})"


def for_numba(loop: str, is_parallel: bool) -> Callable[..., Any]:
    names: dict[str, Any] = {"np": np, "prange": numba.prange}
    exec(f"def run(a, x, y, z, u, v):\n n = len(x)\n {loop}", names)  # noqa: S102
    compiled: Callable[..., Any] = numba.njit(parallel=is_parallel, fastmath=True)(names["run"])
    return compiled


def time_case(name: str, count: int) -> list[float]:
    rank, statement, loop = CASES[name]
    side = round(count ** (1 / rank))
    shapes = {**dict.fromkeys("xyz", (side,) * rank), **dict.fromkeys("uv", (side if rank > 1 else 1,))}
    theirs = {key: np.random.default_rng(0).random(shape) for key, shape in shapes.items()}
    ours = {key: okl.asarray(x, copy=True) for key, x in theirs.items()}
    shared = {key: okl.asarray(x) for key, x in theirs.items()}
    own, lent, numpy = (
        {"xp": xp, "a": 0.5, "sin": xp.sin, "cos": xp.cos, "exp": xp.exp, **arrays}
        for xp, arrays in ((okl, ours), (okl, shared), (np, theirs))
    )
    peers = numpy | {"evaluate": numexpr.evaluate, "run": for_numba(loop, count > 1000)}
    close = microseconds((statement, own), (statement, lent), ("run(a, x, y, z, u, v)", peers))
    np.testing.assert_allclose(ours["y"], theirs["y"], atol=1e-12)
    # These have threads of their own, which go on spinning after a call.
    far = microseconds((statement, numpy), (for_numexpr(name, statement, rank), peers), rounds=2)
    return close + far


def time_statements(count: int, names: list[str]) -> None:
    print(f"{count:,} elements, in microseconds:\n{'':12}" + "".join(f"{name:>10}" for name in COLUMNS))
    rows = []
    for name in names:
        rows.append(time_case(name, count))
        print(
            f"{name:12}" + "".join(f"{time:10.{2 if count <= 1000 else 0}f}" for time in rows[-1]), flush=True
        )
    gains = (statistics.geometric_mean(row[k] / row[0] for row in rows) for k in range(len(COLUMNS)))
    print(f"{'mean ratio':12}" + "".join(f"{gain:10.2f}" for gain in gains))


@okl.kernel
def axpy(a: float, x: okl.Array, y: okl.Array) -> None:
    for i in okl.parallel(len(y)):
        y[i] += a * x[i]


def time_calls() -> None:
    source = """@kernel void axpy(const int n, const double a, const double *x, double *y) {
      for (int i = 0; i < n; ++i; @tile(256, @outer, @inner)) y[i] += a * x[i];
    }"""
    for xp in (okl, np):
        names = {"built": okl.build(source, "axpy"), "axpy": axpy, "x": xp.zeros(8), "y": xp.zeros(8)}
        for kind, call in (("OKL", "built(8, 0.5, x, y)"), ("Python", "axpy(0.5, x, y)")):
            print(
                f"A kernel in {kind} on arrays of {xp.__name__}: {microseconds((call, names))[0]:.2f} microseconds"
            )


def main() -> None:
    okl.set_default_device("cpu")
    numexpr.set_num_threads(len(os.sched_getaffinity(0)))
    parts = sys.argv[1:2] or ["calls", "small", "large"]
    if "calls" in parts:
        time_calls()
    for part, count in (("small", 1000), ("large", 10_000_000)):
        if part in parts:
            time_statements(count, sys.argv[2:] or list(CASES))


if __name__ == "__main__":
    main()
