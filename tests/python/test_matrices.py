"""Norms, diagonals, cross products and powers agree with NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

import okl

BATCH = np.random.default_rng(0).integers(-4, 5, (2, 3, 4)).astype(float)

CALLS: list[Callable[[Any, Any], Any]] = [
    lambda linalg, x: linalg.cross(x, x[0, :, ::-1], axis=-2),
    lambda linalg, x: linalg.diagonal(x, offset=2),
    lambda linalg, x: linalg.diagonal(x, offset=-5),
    lambda linalg, x: linalg.trace(x, offset=-1),
    lambda linalg, x: linalg.matrix_power(x[..., :3], 0),
    lambda linalg, x: linalg.matrix_power(x[..., :3], 5),
    lambda linalg, x: linalg.matrix_power(x[..., :3], -2),
    lambda linalg, x: linalg.vector_norm(x + 1j),
    lambda linalg, x: linalg.vector_norm(x, axis=(0, 2), ord=3, keepdims=True),
    lambda linalg, x: linalg.vector_norm(x, axis=1, ord=0),
    lambda linalg, x: linalg.vector_norm(x, axis=1, ord=-np.inf),
    lambda linalg, x: linalg.matrix_norm(x),
    lambda linalg, x: linalg.matrix_norm(x, ord=1, keepdims=True),
    lambda linalg, x: linalg.matrix_norm(x, ord=-np.inf),
]


@pytest.mark.parametrize("call", CALLS)
def test_results_agree_with_numpy(call: Callable[[Any, Any], Any]) -> None:
    actual = call(okl.linalg, okl.asarray(BATCH, copy=True))
    np.testing.assert_allclose(np.asarray(actual), call(np.linalg, BATCH), atol=1e-14, strict=True)


def test_what_does_not_fit_is_refused() -> None:
    x = okl.asarray(BATCH)
    with pytest.raises(okl.ArgumentError, match=r"\(2, 3, 4\) and \(3, 4\) must both have 3"):
        okl.linalg.cross(x, x[0])
    with pytest.raises(okl.ArgumentError, match="not square"):
        okl.linalg.matrix_power(x, 2)
    with pytest.raises(okl.UnsupportedError, match="singular values"):
        okl.linalg.matrix_norm(x, ord=2)
