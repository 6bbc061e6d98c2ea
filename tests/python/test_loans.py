"""Arrays that go in as they are, and those that only look as if they could."""

import contextlib
import weakref

import cubrick
import numpy as np
import pytest
from cubrick import _core
from numpy.testing import assert_array_equal


def test_a_capsule_is_fit_only_if_a_job_can_read_it_as_it_is():
    def fits(array, dense=True, row=(2, 3), **options):
        return _core.device_if_fit(array.__dlpack__(**options), dense, row) == "cpu"

    rows = np.zeros((4, 2, 3))
    assert fits(rows) and fits(rows.reshape(4, 6)) and fits(rows[:1]) and fits(rows[::2], dense=False)
    assert fits(rows, max_version=(1, 0)) and fits(rows.ravel(), row=())
    assert not any(map(fits, [rows[::2], rows[::-1], rows[0], rows.reshape(4, 3, 2), rows.ravel()[:6], np.zeros(())]))
    assert not fits(np.zeros(49, "uint8")[1:].view(float).reshape(1, 6))
    assert _core.exchange(object(), 0) is None


def test_unusual_tensors_give_their_values(device, ball):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(ball, device=device)
    negated = torch.complex(tensor, -tensor).conj().imag
    assert negated.is_neg()
    for array in [negated, torch.nn.Parameter(tensor), torch.nn.Parameter(tensor) * 1, tensor.bfloat16()[1:, ::2]]:
        assert cubrick.value_range(array) == (array.min().item(), array.max().item())
    with pytest.raises((TypeError, RuntimeError, BufferError), match="layout|[Ss]parse"):
        cubrick.value_range(tensor.to_sparse())


def test_a_tensor_without_memory_is_an_error():
    torch = pytest.importorskip("torch")
    with torch._subclasses.FakeTensorMode(), pytest.raises(RuntimeError):
        cubrick.value_range(torch.ones(4, 4, 4)[1:])


def test_a_job_keeps_the_storage_that_a_tensor_gives_up(device, tmp_path):
    torch = pytest.importorskip("torch")
    tensor, others = torch.ones((256, 256, 256), device=device), []

    def replace(done):
        tensor.data = torch.zeros(1, device=device)
        others[:] = others or [torch.rand((256, 256, 256), device=device)]

    tight = cubrick.Context(device, "8MiB")
    assert cubrick.write_isosurface(tensor, 0.5, tmp_path / "a.ply", progress=replace, device=tight) == (0, 0)


def test_a_tensor_is_let_go_whether_it_is_taken_or_refused(device):
    torch = pytest.importorskip("torch")
    certs = cubrick.CertSet([(np.eye(3), np.ones(3))], device=device)
    for shape in [(4, 3), (0, 3), (3,), (3, 4)]:
        tensor = torch.zeros(shape, dtype=torch.float64, device=device)
        with pytest.raises(ValueError, match="shape") if shape == (3, 4) else contextlib.nullcontext():
            assert (certs.locate(tensor).region == 0).all()
        watcher = weakref.ref(tensor.untyped_storage())
        assert watcher() is not None
        del tensor
        assert watcher() is None


@pytest.mark.parametrize("stream", ["default", "side"])
def test_each_job_waits_for_the_producers_stream(device, tmp_path, stream):
    torch = pytest.importorskip("torch")
    if device == "cpu":
        pytest.skip("the CPU has no streams")
    certs, body = cubrick.CertSet([(np.eye(3), np.ones(3))], device=device), cubrick.Body([[0, 0, 0]])
    table, tight = cubrick.HashMap("int64", "int64", device=device), cubrick.Context(device, "4MiB")
    table.insert([0], [7])
    jobs = {
        "mesh": lambda a: cubrick.isosurface(a, 2).vertices.tolist(),
        "mesh on the CPU": lambda a: cubrick.isosurface(a, 2, device="cpu").vertices.tolist(),
        "mesh in a budget": lambda a: cubrick.write_isosurface(a[:, ::2], 2, tmp_path / "a.ply", device=tight),
        "slice": lambda a: np.asarray(cubrick.slice(a, 0, 1)).tolist(),
        "save": lambda a: cubrick.save(tmp_path / "a.npy", a) or np.load(tmp_path / "a.npy").tolist(),
        "publish": lambda a: np.asarray((live := cubrick.publish("a", a)) and cubrick.attach(live.name).snapshot()),
        "sample": lambda a: cubrick.sample(np.indices((5, 5, 5))[0], a.view(-1, 3), device=device).tolist(),
        "locate": lambda a: certs.locate(a.view(-1, 3)).region.tolist(),
        "certify": lambda a: certs.certify(body, a.view(-1, 14)).certified.tolist(),
        "find": lambda a: table.find(a.view(torch.int64))[0].tolist(),
    }
    source = torch.tensor(np.random.default_rng(2).uniform(1.5, 3, (6, 7, 8)), device=device)
    for name, job in jobs.items():
        expected, tensor = job(source), torch.full_like(source, 0.5 if name == "certify" else 0)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream() if stream == "side" else None):
            torch.cuda._sleep(100_000_000)
            assert_array_equal(job(tensor.copy_(source)), expected, name)


def test_work_waits_for_jax(device):
    jax = pytest.importorskip("jax")
    advance = jax.jit(lambda start: jax.lax.fori_loop(0, 3000, lambda _, array: jax.numpy.roll(array, 1) + 1, start))
    start = jax.device_put(np.zeros((8, 16, 16), "float32"), jax.devices(device)[0])
    for step in range(2):  # The first also compiles.
        assert cubrick.value_range(advance(start + step)) == (3000 + step, 3000 + step)
