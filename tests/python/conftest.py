"""The devices that tests run on. TEST_MODES names them, as for the C tests."""

import os

import pytest

import okl


def open_device(mode: str) -> okl.Device:
    named = os.environ.get("TEST_MODES", "")
    if (named or mode == "dpcpp") and mode.lower() not in named.lower():
        pytest.skip(f"TEST_MODES does not name {mode}")
    try:
        return okl.Device(mode)
    except okl.DeviceError as error:
        if named:
            raise
        pytest.skip(str(error))


@pytest.fixture(autouse=True)
def host() -> okl.Device:
    """A CPU is the default, also on a machine with a GPU."""
    okl.set_default_device("cpu")
    return okl.default_device()


@pytest.fixture(params=["CPU", "OpenCL", "CUDA", "HIP", "dpcpp"])
def device(request: pytest.FixtureRequest, host: okl.Device) -> okl.Device:
    return host if request.param == "CPU" else open_device(request.param)
