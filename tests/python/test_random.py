"""Seeded random views, expressions and reductions agree with NumPy. TEST_PYTHON_ROUNDS makes a long run."""

import operator
import os
import random
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import okl

ROUNDS = int(os.environ.get("TEST_PYTHON_ROUNDS", "0"))
DTYPES = ["bool", "int8", "uint8", "int16", "int32", "uint32", "int64", "float32", "float64", "complex128"]

# A step does the same with either library.
Step = Callable[[Any, Any], Any]


def random_values(rng: random.Random, shape: tuple[int, ...], dtype: str) -> Any:
    """Small whole numbers, so that arithmetic is exact in any order."""
    generator = np.random.default_rng(rng.getrandbits(32))
    values = generator.integers(-4, 5, shape)
    return np.asarray(
        (values + 1j * generator.integers(-2, 3, shape) if "complex" in dtype else values).astype(dtype)
    )


def random_key(rng: random.Random, shape: tuple[int, ...]) -> tuple[Any, ...]:
    key: list[Any] = []
    for size in shape:
        if len(shape) < 5 and rng.random() < 0.1:
            key.append(None)
        ends = [rng.choice([None, None, rng.randint(-size - 1, size + 1)]) for _ in range(2)]
        is_integer = size and rng.random() < 0.15
        key.append(
            rng.randrange(-size, size)
            if is_integer
            else slice(ends[0], ends[1], rng.choice([1, 1, -1, 2, -3]))
        )
    return (*key, ...)


def random_view(rng: random.Random, x: Any) -> Step:
    key, order = random_key(rng, x.shape), tuple(rng.sample(range(x.ndim), x.ndim))
    shape = rng.choice([(-1,), x.shape[::-1], (1, *x.shape)]) if x.size and x.ndim < 5 else x.shape
    return rng.choice([
        lambda xp, a: a[key],
        lambda xp, a: a[key],
        lambda xp, a: xp.permute_dims(a, order),
        lambda xp, a: xp.flip(a, axis=order[:1]),
        lambda xp, a: xp.reshape(a, shape),
        lambda xp, a: xp.broadcast_to(a, (2, *a.shape)) if a.ndim < 4 else a,
    ])  # fmt: skip


def random_rearrangement(rng: random.Random, x: Any) -> Step:
    axis, shift = rng.randrange(-x.ndim, x.ndim), rng.randint(-9, 9)
    picks = [rng.randrange(-x.shape[0], x.shape[0]) for _ in range(3 if x.shape[0] else 0)]
    return rng.choice([
        lambda xp, a: xp.roll(a, shift, axis=axis),
        lambda xp, a: xp.concat([a, xp.flip(a)], axis=axis),
        lambda xp, a: xp.diff(a, axis=axis),
        lambda xp, a: xp.cumulative_sum(a, axis=axis, include_initial=shift > 0),
        lambda xp, a: a[picks],
    ])  # fmt: skip


def random_operation(rng: random.Random, x: Any, device: okl.Device) -> Step:
    shape = tuple(rng.choice([size, size, 1]) for size in x.shape[rng.randint(0, x.ndim) :])
    other = (
        random_values(rng, shape, rng.choice(DTYPES)) if rng.random() < 0.7 else rng.choice([2, 3, 0.5, True])
    )
    names = ["add", "mul", "eq", "ne", "sub"]
    if not np.iscomplexobj(x) and not np.iscomplexobj(other):
        names += ["lt", "ge", "floordiv", "mod", "and_", "xor"]
    function, swaps = getattr(operator, rng.choice(names)), rng.random() < 0.5

    def step(xp: Any, a: Any) -> Any:
        b = okl.asarray(other, device=device) if xp is okl and isinstance(other, np.ndarray) else other
        return function(b, a) if swaps else function(a, b)

    dtype = rng.choice(["float32", "float64", "complex128"])
    return rng.choice([
        step, step, step, step,
        lambda xp, a: xp.where(xp.real(a) > 1, a, step(xp, a)),
        lambda xp, a: xp.astype(a, getattr(xp, dtype)) if not np.iscomplexobj(x) else -a,
    ])  # fmt: skip


def random_reduction(rng: random.Random, x: Any) -> Step:
    name = rng.choice(
        ["sum", "sum", "any", "all", "count_nonzero"]
        + ["min", "max", "argmin", "argmax"] * (not np.iscomplexobj(x))
    )
    axes: Any = tuple(rng.sample(range(x.ndim), rng.randint(0, x.ndim)))
    if name.startswith("arg") or rng.random() < 0.3:
        axes = axes[0] if axes else None
    keeps = rng.random() < 0.3
    return lambda xp, a: getattr(xp, name)(a, axis=axes, keepdims=keeps)


def advance(step: Step, expected: Any, actual: okl.Array) -> tuple[Any, okl.Array]:
    try:
        with np.errstate(all="ignore"):
            result = np.asarray(step(np, expected))
    except (TypeError, ValueError):  # Such as the least of no elements, or the difference of bools.
        with pytest.raises(okl.ArgumentError):
            step(okl, actual)
        return expected, actual
    return result, step(okl, actual)


def run_case(seed: int, device: okl.Device) -> None:
    rng = random.Random(seed)
    shape = tuple(
        rng.choice([0, 1, 2, 3, 5, 7, 7, 17, 40][rng.random() > 0.1 :]) for _ in range(rng.randint(0, 3))
    )
    expected = random_values(rng, shape, rng.choice(DTYPES))
    actual = okl.asarray(expected, device=device, copy=rng.random() < 0.8 or None)
    for _ in range(rng.randint(2, 6)):
        makers: list[Callable[[random.Random, Any], Step]] = [
            random_view,
            lambda r, x: random_operation(r, x, device),
        ] * 3
        maker = rng.choice([*makers, random_reduction, *[random_rearrangement] * bool(expected.ndim)])
        expected, actual = advance(maker(rng, expected), expected, actual)
    assert actual.device is device
    np.testing.assert_array_equal(np.asarray(actual), expected, strict=True, err_msg=f"seed {seed}")


def run_assignment(seed: int, device: okl.Device) -> None:
    """The source overlaps the target, and an earlier lazy result must not see the change."""
    rng = random.Random(seed)
    expected = random_values(rng, (rng.randint(1, 9), rng.randint(1, 30)), "float64")
    actual = okl.asarray(expected, device=device, copy=True)
    key, results = random_key(rng, expected.shape), []
    for xp, x in ((np, expected), (okl, actual)):
        before = x * 2
        x[key] += xp.flip(x)[key] * x[key]
        results.append(np.asarray(x + before))
    np.testing.assert_array_equal(results[1], results[0], err_msg=f"seed {seed}")


def test_random_expressions_agree_with_numpy(device: okl.Device) -> None:
    for seed in range(ROUNDS or (40 if device.is_host else 4)):
        run_case(seed, device)


def test_random_assignments_agree_with_numpy(device: okl.Device) -> None:
    for seed in range(ROUNDS // 10 or (8 if device.is_host else 1)):
        run_assignment(seed, device)
