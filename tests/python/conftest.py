import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

BUILD = Path(os.environ.get("CUBRICK_BUILD", "build")).resolve()
sys.path.insert(0, str(BUILD / "python"))
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@pytest.fixture(autouse=True)
def build(monkeypatch, tmp_path):
    """Child processes find the same package, and the same live volumes."""
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "python"), prepend=os.pathsep)
    monkeypatch.setenv("CUBRICK_RUNTIME_DIR", str(tmp_path))
    return BUILD


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    import cubrick

    if not any(info.fit and info.kind == request.param for info in cubrick.devices()):
        assert os.environ.get("CUBRICK_REQUIRE_GPU") != "1"
        pytest.skip("no GPU")
    return request.param


@pytest.fixture(params=["numpy", "torch", "cupy", "jax"])
def put(request, device):
    """Copies a NumPy array into a framework, on the device."""
    if (request.param, device) in [("numpy", "cuda"), ("cupy", "cpu")]:
        pytest.skip("it has no arrays there")
    module = pytest.importorskip(request.param)
    if request.param == "jax":
        return lambda array: module.device_put(array, module.devices(device)[0])
    return (lambda array: module.tensor(array, device=device)) if request.param == "torch" else module.array


@pytest.fixture
def ball():
    """The depth within a ball of radius 8 around (10.3, 15.3, 20.3)."""
    z, y, x = np.indices((24, 30, 40))
    return (8 - np.sqrt((z - 10.3) ** 2 + (y - 15.3) ** 2 + (x - 20.3) ** 2)).astype("float32")


@pytest.fixture
def interrupted():
    """Has a call get Ctrl-C's handler run, once it has used 20 ms."""

    def run(call):
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        with pytest.raises(KeyboardInterrupt):
            call()

    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    yield run
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, before)
