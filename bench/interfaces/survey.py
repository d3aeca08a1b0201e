"""survey.py BUILD [PEER]: times each feature through each interface, and prints the tables in microseconds.

It needs NumPy, and `ninja -C BUILD all interface-calls`. PEER is calls.cpp, built against OCCA.
"""

import math
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import okl

SIZES = (1024, 1 << 22)
KERNEL = Path(__file__).with_name("axpy.okl")
Times = dict[str, float]

ONLY_IN_OKL = {
    "Build a cached kernel": "xp.build(KERNEL, 'axpy')",
    "Make a stream": "xp.Stream(x.device)",
    "Record an event and wait": "stream.record().wait()",
    "Divide a layout": "xp.layout.zipped_divide(layout, tiler)",
    "Axpy: a kernel": "axpy(n, a, x, y)",
    "Axpy: a graph": "graph.replay()",
    "Axpy: a loop": "loop(a, x, y)",
}
IN_NUMPY_TOO = {
    "Allocate from the host": "xp.asarray(host, copy=True)",
    "Slice": "x[1:]",
    "Write": "y[...] = host",
    "Read": "host[...] = y",
    "Copy": "y[...] = x",
    "Fill": "y[...] = a",
    "Axpy: a statement": "y.__iadd__(a * x)",
    "A dot product's value": "float(xp.vecdot(x, y))",
    "A real FFT": "xp.fft.rfft(x)",
    "Multiply 8 x 8 matrices": "matrices @ matrices",
    "Factor and solve them": "xp.linalg.solve(matrices, matrices)",
    "A running sum": "xp.cumulative_sum(x)",
    "Gather": "x[order]",
    "Scatter": "y[order] = x",
    "Select by a mask": "x[x > 0.5]",
    "Sort": "xp.sort(x)",
    "Arg-sort": "xp.argsort(x)",
}


def least_microseconds(timer: timeit.Timer) -> float:
    timer.timeit(1)
    repeats = math.ceil(0.005 / timer.timeit(1))
    return 1e6 * min(timer.repeat(5, repeats)) / repeats


@okl.kernel
def loop(a: float, x: okl.Array, y: okl.Array) -> None:
    for i in okl.parallel(len(y)):
        y[i] += a * x[i]


def time_python(xp: Any, n: int) -> Times:
    generator = np.random.default_rng(0)
    host = generator.random(n)
    values = {"x": host, "y": host, "matrices": host.reshape(-1, 8, 8), "order": generator.permutation(n)}
    names = {name: xp.asarray(each, copy=True) for name, each in values.items()}
    names |= {"xp": xp, "n": n, "a": 1e-9, "host": host, "KERNEL": KERNEL, "loop": loop}
    if xp is okl:
        axpy = okl.build(KERNEL, "axpy")
        names |= {
            "axpy": axpy,
            "graph": okl.Graph((axpy, n, 1e-9, names["x"], names["y"])),
            "stream": okl.default_device().stream,
            "layout": okl.layout.Layout("((8,16),(4,32)):((1,32),(8,512))"),
            "tiler": okl.layout.Layout("(4,8):(8,1)"),
        }
    statements = IN_NUMPY_TOO | (ONLY_IN_OKL if xp is okl else {})
    return {name: least_microseconds(timeit.Timer(each, globals=names)) for name, each in statements.items()}


def time_program(program: Path, n: int) -> Times:
    lines = subprocess.check_output([program, str(n), KERNEL], text=True).splitlines()
    return {name: float(time) for name, time in (line.split("\t") for line in lines)}


def print_calls(columns: dict[str, Callable[[int], Times]], n: int) -> None:
    times = [time(n) for time in columns.values()]
    print(f"| {n:,} doubles | {' | '.join(columns)} |\n| --- |{' ---: |' * len(columns)}")
    for name in dict.fromkeys(name for each in times for name in each):
        cells = (f"{float(f'{each[name]:.3g}'):,g}" if name in each else "" for each in times)
        print(f"| {name} | {' | '.join(cells)} |")
    print()


def print_commands(command: Path, folder: str) -> None:
    run = f"run -m OpenMP --repeat 0 {KERNEL.name} axpy a=2 x=ramp:n y=zeros:n"
    lines = (
        *("version", "modes", "info", "cache list", "layout (8,8):(8,1)"),
        *(f"{verb} {KERNEL.name}" for verb in ("check", "translate", "translate -m CUDA")),
        f"compile -m OpenMP {KERNEL.name} axpy",
        *(f"{run} n={n} -o y=y.npy" for n in SIZES),
    )
    Path(folder, KERNEL.name).write_text(KERNEL.read_text())
    print("| `okl ...` | µs |\n| --- | ---: |")
    for line in lines:
        names = {"run": subprocess.check_output, "words": [command, *line.split()], "folder": folder}
        time = least_microseconds(timeit.Timer("run(words, cwd=folder)", globals=names))
        print(f"| `{line}` | {time:,.0f} |")


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    programs = build / "bench" / "interfaces"
    okl.set_default_device("OpenMP")
    columns: dict[str, Callable[[int], Times]] = {
        "C": lambda n: time_program(programs / "calls-c", n),
        "Fortran": lambda n: time_program(programs / "calls-fortran", n),
        "`occa.hpp`": lambda n: time_program(programs / "calls-cpp", n),
        "OCCA": lambda n: time_program(Path(sys.argv[2]).resolve(), n) if sys.argv[2:] else {},
        "Python": lambda n: time_python(okl, n),
        "NumPy": lambda n: time_python(np, n),
    }
    for n in SIZES:
        print_calls(columns, n)
    with tempfile.TemporaryDirectory() as folder:
        print_commands(build / "bin" / "okl", folder)


if __name__ == "__main__":
    main()
