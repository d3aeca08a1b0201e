"""Kernels that are written in OKL are called like functions, on whatever arrays."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import okl

AXPY = """@kernel void axpy(const int n, const double a, const double *x, double *y) {
  for (int i = 0; i < n; ++i; @tile(TILE, @outer, @inner)) y[i] += a * x[i];
}"""


def build_axpy(device: okl.Device | None = None) -> okl.Kernel:
    return okl.build(AXPY, "axpy", device=device, defines={"TILE": 16})


def test_any_array_can_be_an_argument(device: okl.Device) -> None:
    axpy, grid = build_axpy(device), np.arange(12.0).reshape(3, 4)
    expected, frozen = grid.copy(), np.broadcast_to(1.0, 12)
    axpy(12, 2, frozen, grid)
    axpy(np.int16(3), np.float32(0.5), grid[:, 0], grid[::-1, 1])
    axpy(y=grid[::2], x=grid[::2], a=1.0, n=8, stream=okl.Stream(device))
    expected += 2
    expected[::-1, 1] += expected[:, 0] / 2
    expected[::2] *= 2
    assert_array_equal(grid, expected)


def test_lazy_results_are_computed_before_a_kernel_writes_their_inputs() -> None:
    x = okl.arange(4.0)
    earlier = x + 1
    build_axpy()(4, 10, x * 2, x)
    assert (x.tolist(), earlier.tolist()) == ([0, 21, 42, 63], [1, 2, 3, 4])


def test_structs_vectors_and_complex_numbers_pass(tmp_path: Path) -> None:
    path = tmp_path / "naïve kernels.okl"
    path.write_text("""typedef struct { double mass; int id, spare; } particle;
    @kernel void weigh(particle one, float2 v, double _Complex z, const float *none, particle *all) {
      for (int i = 0; i < 2; ++i; @tile(2, @outer, @inner)) all[i].mass = one.id + v.y + cimag(z) + !none;
    }""")
    particles = np.zeros(2, [("mass", "f8"), ("id", "i4"), ("spare", "i4")])
    particles["id"] = 7
    okl.build(path, "weigh")(particles[0], (0, 20), 300j, None, particles)
    assert particles.tolist() == [(328, 7, 0)] * 2


X = np.ones(8)
BAD_CALLS: list[tuple[tuple[Any, ...], str]] = [
    ((8, 1, X), r"takes 4 arguments \(n, a, x, y\) but was given 3"),
    ((8.5, 1, X, X), "'n'.*8.5"),
    ((1 << 40, 1, X, X), "'n'.*does not fit"),
    ((8, "1", X, X), "'a'.*not str"),
    ((8, X, X, X), "'a'.*not ndarray"),
    ((8, 1, [1.0], X), "'x'.*not list"),
    ((8, 1, X.astype("float32"), X), "'x'.*double.*float"),
    ((8, 1, X.astype(">f8"), X), "'x'.*big-endian"),
    ((8, 1, X, np.broadcast_to(X, 8)), "'y'.*read-only"),
    ((4, 1, X[::2], X[:4]), "'y'.*overlaps 'x'"),
]


@pytest.mark.parametrize(("arguments", "words"), BAD_CALLS)
def test_a_bad_argument_is_named(arguments: tuple[Any, ...], words: str) -> None:
    with pytest.raises(okl.ArgumentError, match=words):
        build_axpy()(*arguments)
    assert_array_equal(X, 1)


def test_failures_have_their_kinds() -> None:
    with pytest.raises(okl.SourceError, match=r":2:\d+: error: .*TILE"):
        okl.build(AXPY, "axpy")
    with pytest.raises(OSError, match="absent.okl"):
        okl.build("absent.okl", "axpy")
    with pytest.raises(okl.PropertyError, match="okl/cpu"):
        okl.build(AXPY, "axpy", defines={"TILE": 4}, properties={"okl": {"cpu": "abacus"}})
    with pytest.raises(okl.LaunchError):
        okl.build(AXPY, "axpy", defines={"TILE": "(n - 8)"})(8, 1, X, X)


def test_a_graph_replays_with_new_numbers_and_swapped_arrays() -> None:
    x, y = okl.ones(4), okl.zeros(4)
    graph = okl.Graph((build_axpy(), 4, okl.Named("a", 2.0), x, y))
    earlier = y + 1
    graph.replay()
    graph.swap(x, y)
    graph.replay(a=10)
    assert (x.tolist(), y.tolist(), earlier.tolist()) == ([21] * 4, [2] * 4, [1] * 4)
    with pytest.raises(okl.ArgumentError, match="contiguous"):
        okl.Graph((build_axpy(), 2, 1, x[::2], y))


def test_tuning_picks_a_choice_and_leaves_the_arguments(tmp_path: Path) -> None:
    y = np.zeros(8)
    properties = {"tune": {"file": tmp_path / "winners.json"}}
    axpy = okl.tune(AXPY, "axpy", (8, 2.0, X, y), {"TILE": [16, 32]}, properties=properties)
    axpy(8, 2.0, X, y)
    assert axpy.defines["TILE"] in (16, 32) and y.tolist() == [2] * 8


def test_other_threads_run_during_a_kernel() -> None:
    source = """@kernel void spin(volatile int *flags) {
      for (int i = 0; i < 1; ++i; @tile(1, @outer, @inner)) { flags[0] = 1; while (!flags[1]) {} }
    }"""
    flags = np.zeros(2, "int32")
    thread = threading.Thread(target=okl.build(source, "spin", device="Serial"), args=(flags,))
    thread.start()
    while not flags[0]:
        time.sleep(0.001)
    flags[1] = 1
    thread.join()


def test_threads_share_kernels_and_arrays() -> None:
    axpy, common = build_axpy(), okl.ones(4) * 2

    def work(k: int) -> Any:
        y = okl.zeros(4)
        for _ in range(200):
            axpy(4, k, common, y)
            y += okl.asarray(np.ones(4))
        return y.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [[400 * k + 200] * 4 for k in range(8)]


FORK_AND_EXIT = """
import array, os, threading, okl
okl.set_default_device("cpu")
def work():
    x = okl.asarray(array.array("d", [1] * 50000))
    return float(okl.sum(okl.evaluate(okl.ones(50000) + 1) + x))
def keep_working():
    while True: work()
work()
threading.Thread(target=keep_working, daemon=True).start()
for _ in range(20):
    if not (child := os.fork()): os._exit(work() != 150000)
    assert os.waitpid(child, 0)[1] == 0
kept = okl.ones(3).__dlpack__(), okl.asarray(bytearray(3)), okl.Stream()
"""


def test_a_process_forks_and_exits_while_a_thread_works() -> None:
    command = [sys.executable, "-W", "ignore", "-c", FORK_AND_EXIT]
    done = subprocess.run(command, capture_output=True, timeout=120, check=False, cwd=os.sep)
    assert (done.returncode, done.stderr) == (0, b"")


def test_the_example_runs() -> None:
    example = Path(__file__).parents[2] / "examples" / "plate.py"
    done = subprocess.run([sys.executable, example, "cpu"], capture_output=True, timeout=120, check=True)
    assert b"they agree" in done.stdout
