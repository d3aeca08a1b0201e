"""Solves the heat equation twice, with array expressions and with a kernel. Usage: plate.py [MODE]"""

import sys

import okl

SIDE, STEPS, RATE = 256, 100, 0.2


def step_with_arrays(u: okl.Array, new: okl.Array) -> None:
    middle = u[1:-1, 1:-1]
    laplacian = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * middle  # Nothing runs yet.
    new[1:-1, 1:-1] = middle + RATE * laplacian  # One kernel, and no temporary.


@okl.kernel
def step_with_kernel(u: okl.Array, new: okl.Array) -> None:
    rows, columns = u.shape
    for i, j in okl.grid(range(1, rows - 1), range(1, columns - 1)):
        laplacian = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1] - 4 * u[i, j]
        new[i, j] = u[i, j] + RATE * laplacian


def main() -> None:
    okl.set_default_device(sys.argv[1] if len(sys.argv) > 1 else None)
    wave = okl.sin(okl.linspace(0, okl.pi, SIDE))
    results = []
    for step in (step_with_arrays, step_with_kernel):
        u, new = wave[:, None] * wave, okl.zeros((SIDE, SIDE))
        for _ in range(STEPS):
            step(u, new)
            u, new = new, u
        results.append(u)
    difference = float(okl.max(abs(results[0] - results[1])))
    print(f"On {okl.default_device().mode} the peak fell to {okl.max(results[0]):.6f}", end="; ")
    print("they agree." if difference < 1e-12 else f"they differ by {difference}.")


if __name__ == "__main__":
    main()
