import contextlib
import json
import subprocess
import sys

import cubrick
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def test_a_block_commits_unless_it_raises(device, ball):
    with cubrick.publish("ball", ball, device=device) as live:
        reader = cubrick.attach("ball")
        with live.edit() as volume:
            volume[2] = ball[2] = 5
        with pytest.raises(KeyError), live.edit() as volume:
            volume.fill(7)
            raise KeyError
        with pytest.raises(ValueError, match="closed"):
            volume.fill(7)
        with reader.snapshot() as snapshot:
            assert snapshot.version == live.version == 2
            assert_array_equal(snapshot, ball)
            assert_array_equal(cubrick.isosurface(snapshot, 0).vertices, cubrick.isosurface(ball, 0).vertices)
            with pytest.raises(ValueError, match="read-only"):
                snapshot[0] = 1
        with pytest.raises(TimeoutError):
            reader.wait_newer(2, timeout=0.01)
    with pytest.raises(cubrick.PublisherGone):
        reader.wait_newer(2)
    with pytest.raises(ConnectionError):
        cubrick.attach("ball", timeout=0)


def test_arrays_keep_their_values_after_their_block_and_their_owner(device):
    context = cubrick.Context(device)
    live = cubrick.publish("a", np.zeros((70, 8, 8), "int32"), device=context)
    reader = cubrick.attach("a")
    kept = {}
    with live.edit() as volume:
        volume.fill(1)
        kept[1] = volume.array
    with pytest.raises(KeyError), live.edit() as volume:
        volume.fill(2)
        kept[2] = volume.array
        raise KeyError
    for value in range(3, 9):
        with live.edit() as volume:
            volume.fill(value)
        if value == 4:
            with reader.snapshot() as snapshot:
                kept[4] = snapshot.array
    del live, reader, volume, snapshot
    for value, array in kept.items():
        assert_array_equal(array, value)
        assert device != "cpu" or not array.flags.writeable
    del kept, array
    assert context.memory_in_use == 0


def test_a_name_that_is_rebound_in_each_block_takes_no_more_copies(ball):
    live = cubrick.publish("a", ball, device=(context := cubrick.Context("cpu")))
    for value in range(20):
        with live.edit() as volume:
            array = np.from_dlpack(volume)
            array[...] = value
    assert context.peak_memory <= 2 * ball.nbytes


@pytest.mark.parametrize(
    "code",
    [
        "import threading, time; threading.Thread(target=lambda: reader.wait_newer(1), daemon=True).start()\n"
        "time.sleep(0.2)",
        "snapshot = reader.snapshot()\n"
        "if os.fork() == 0:\n  try: cubrick.isosurface(snapshot, 0)\n  except cubrick.LiveError: os._exit(0)\n"
        "assert os.wait()[1] == 0",
    ],
)
def test_daemon_threads_and_forks_do_no_harm(code):
    start = "import cubrick, os; live = cubrick.publish('a', [[[0.0]]]); reader = cubrick.attach('a')"
    subprocess.run([sys.executable, "-c", f"{start}\n{code}"], check=True)


def test_an_edit_can_read_itself_and_its_arrays_are_frozen_after_it(ball):
    with cubrick.publish("a", ball).edit() as volume:
        volume.paste(cubrick.generate(ball.shape, "float32", lambda run: volume[run.start : run.stop] + 1))
        layer = volume[3]
    assert_array_equal(layer, ball[3] + 1)
    assert not layer.flags.writeable


def test_frameworks_write_edits_and_read_snapshots(device, put, ball):
    live = cubrick.publish("a", put(np.zeros_like(ball)))
    with live.edit() as volume:
        volume[...] = array = put(ball)
        volume[2] = put(ball[2])
    module = sys.modules[type(array).__module__.replace("jaxlib", "jax").split(".")[0]]
    taken = getattr(module, "numpy", module).from_dlpack(cubrick.attach("a").snapshot())
    assert taken.tolist() == ball.tolist()


def test_another_program_meshes_what_pytorch_writes_on_a_side_stream(device, build, tmp_path):
    torch = pytest.importorskip("torch")
    stream = torch.cuda.Stream() if device == "cuda" else None
    live = cubrick.publish("wall", torch.zeros((200, 200, 200), device=device))
    command = [
        build / "bin/cubrick",
        "mesh",
        "live:wall",
        "--level",
        "0.5",
        "-o",
        tmp_path / "a.ply",
        "--follow",
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as mesher, live:
        mesher.stdout.readline()
        for version in range(2, 200):
            with live.edit() as volume, torch.cuda.stream(stream):
                tensor = torch.from_dlpack(volume)
                tensor.zero_()
                tensor[:version, :, :100] = 1
        live.close()
        results = list(map(json.loads, mesher.stdout))
    assert results[-1]["version"] == 199
    for result in results:
        assert (result["vertices"], result["device"]) == (200 * (100 + result["version"]), live.device)


@pytest.mark.parametrize("use", ["array", "volume", "export"])
def test_work_and_exports_wait_for_the_producers_stream(device, ball, use):
    torch = pytest.importorskip("torch")
    if device == "cpu":
        pytest.skip("the CPU has no streams")
    source, tensor = torch.tensor(ball, device=device), torch.zeros(ball.shape, device=device)
    volume = cubrick.Volume(tensor)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        tensor.copy_(source)
        if use != "export":
            assert cubrick.value_range(tensor if use == "array" else volume) == (ball.min(), ball.max())
        stored = volume.stored
    with torch.cuda.stream(torch.cuda.Stream()):
        assert_array_equal(torch.from_dlpack(stored).cpu(), ball)


@pytest.mark.parametrize("ending", [None, KeyError])
def test_a_write_after_the_block_reaches_no_version(ending):
    live = cubrick.publish("a", expected := np.zeros((130, 70, 70), "int32"))
    reader = cubrick.attach("a")
    for value in range(1, 6):
        with contextlib.suppress(KeyError), live.edit() as volume:
            volume[value] = value
            kept = np.from_dlpack(volume) if value % 2 else volume[120][3:]
            if ending:
                raise ending
            expected[value] = value
        kept[...] = -1
        assert_array_equal(reader.snapshot(), expected)
        assert (kept == -1).all()
    del kept
    for _ in range(3):
        with live.edit() as volume:
            assert_array_equal(volume, expected)


def test_work_waits_for_cupys_current_stream_and_takes_flipped_arrays(device, ball):
    cupy = pytest.importorskip("cupy")
    if device == "cpu":
        pytest.skip("CuPy has no arrays there")
    source, array, ballast = cupy.array(ball), cupy.zeros(ball.shape, "float32"), cupy.ones(2**26)
    for step in range(1, 3):  # The first also compiles, which waits.
        cupy.cuda.runtime.deviceSynchronize()
        with cupy.cuda.Stream(non_blocking=True):
            for _ in range(200):
                ballast += 1
            cupy.multiply(source, step, out=array)
            mesh = cubrick.isosurface(array[::-1], step)
        assert_array_equal(mesh.vertices.get(), cubrick.isosurface(step * ball[::-1], step).vertices)
