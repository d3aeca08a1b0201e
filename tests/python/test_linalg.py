"""okl.linalg and okl.fft agree with NumPy. TEST_LINALG_TRIALS adds the devices that are slow to compile."""

import os
from collections.abc import Callable
from ctypes.util import find_library
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose

import okl

pytestmark = pytest.mark.skipif(
    not all(map(find_library, ["openblas", "fftw3"])), reason="needs OpenBLAS and FFTW"
)

RANDOM = np.random.default_rng(9)
REAL = RANDOM.standard_normal((2, 3, 4, 4))
COMPLEX = REAL + 1j * RANDOM.standard_normal(REAL.shape)

SAME_IN_BOTH: list[Callable[[Any, Any, Any], Any]] = [
    lambda xp, x, z: z[:, :1] @ x[0, :, ::-1].mT,
    lambda xp, x, z: x[0, 0, 0] @ x,
    lambda xp, x, z: xp.linalg.tensordot(z, x, axes=([1, 3], [1, 2])),
    lambda xp, x, z: xp.linalg.solve(x, x[0, 0, 0]),
    lambda xp, x, z: xp.linalg.solve(x[0], x[:, :1, :, :2]),
    lambda xp, x, z: xp.linalg.inv(x),
    lambda xp, x, z: xp.fft.fft(x, n=6, axis=1, norm="ortho"),
    lambda xp, x, z: xp.fft.ifftn(z),
    lambda xp, x, z: xp.fft.rfftn(x, s=(3, 5), axes=(3, 0), norm="forward"),
    lambda xp, x, z: xp.fft.irfftn(z),
    lambda xp, x, z: xp.fft.hfft(z, n=5),
    lambda xp, x, z: xp.fft.ihfft(x, axis=-2),
    lambda xp, x, z: xp.fft.fftshift(xp.fft.fftfreq(5, d=0.5)),
]


@pytest.mark.parametrize("case", SAME_IN_BOTH)
def test_agrees_with_numpy(
    case: Callable[[Any, Any, Any], Any], device: okl.Device, host: okl.Device
) -> None:
    if device is not host and "TEST_LINALG_TRIALS" not in os.environ:
        pytest.skip("TEST_LINALG_TRIALS is not set")
    found = case(okl, okl.asarray(REAL, device=device), okl.asarray(COMPLEX, device=device))
    assert_allclose(np.asarray(found.to_device(host)), case(np, REAL, COMPLEX), atol=1e-12, strict=True)


def test_a_product_in_place_leaves_earlier_values_alone() -> None:
    a = okl.asarray([[1.0, 2.0], [3.0, 4.0]])
    doubled = 2 * a
    okl.linalg.gemm(1, a, a, -1, a)
    okl.linalg.gemv(1, doubled, a[1], 0, a[0])
    assert_allclose(a, [[96, 216], [12, 18]])
    assert okl.linalg.nrm2(okl.asarray([3e200, 4e200])) == pytest.approx(5e200)


def test_a_solver_factors_once() -> None:
    bands = okl.asarray([[0.0, 1, 1], [0, 0, 3], [2, 2, 0]])
    lu = okl.linalg.LU(bands, bands=(1, 1))
    assert_allclose(lu.solve(okl.asarray([2.0, 5, 13])), [1, 2, 3])
    with pytest.raises(okl.ArgumentError, match="the matrix is singular"):
        lu.refactor(0 * bands)


def test_a_plan_runs_both_ways() -> None:
    signal = okl.asarray([2.0, 3, -1, 4])
    plan = okl.fft.Plan(signal)
    assert_allclose(plan.forward(signal), [8, 3 + 1j, -6])
    assert_allclose(plan.inverse(okl.asarray([4.0, 0, 0]), out=signal), [1, 1, 1, 1])
    with pytest.raises(okl.ArgumentError, match=r"signal of the shape \(4,\), not \(3,\)"):
        plan.forward(signal[1:])
