import gc
import itertools
import signal
import subprocess
import sys
import threading

import cubrick
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

CENTRE = np.array([10.3, 15.3, 20.3])


def host(array):
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array.get() if hasattr(array, "get") else array)


def assert_ball(mesh, centre=CENTRE):
    vertices = host(mesh.vertices)
    assert_allclose(np.linalg.norm(vertices - centre, axis=1), 8, atol=0.02)
    assert_allclose(trimesh.Trimesh(vertices, host(mesh.triangles)).volume, 4 / 3 * np.pi * 8**3, rtol=0.02)


def test_results_are_arrays_of_the_kind_that_went_in(put, ball):
    mesh = cubrick.isosurface(array := put(ball), 0, normals=True)
    assert_ball(mesh)
    assert type(mesh.vertices) is type(mesh.triangles) is type(mesh.normals) is type(array)
    assert mesh.vertices.__dlpack_device__() == array.__dlpack_device__()
    assert_allclose(host(mesh.normals), (host(mesh.vertices) - CENTRE) / 8, atol=0.02)


@pytest.mark.parametrize("axes", list(itertools.permutations(range(3))))
def test_components_follow_the_axes_in_any_layout(device, ball, axes):
    assert_ball(cubrick.isosurface(ball.transpose(axes), 0, device=device, space="index"), CENTRE[list(axes)])
    spaced = np.repeat(ball[::-1], 2, axis=2)[::-1, :, ::2].transpose(axes)
    assert_ball(cubrick.isosurface(spaced, 0, device=device), CENTRE[list(axes)])


@pytest.mark.parametrize("dtype", ["bool", "float16", "int8", "uint16", "int64", "float64"])
def test_any_type_gives_the_surface_of_its_values(put, ball, dtype):
    mask = ball > 0
    assert_array_equal(
        host(cubrick.isosurface(put(mask.astype(dtype)), 0.5).vertices),
        cubrick.isosurface(mask * np.float32(1), 0.5).vertices,
    )


def test_unusual_numpy_arrays(ball):
    packed = np.zeros(ball.shape, "u1,f4")
    packed["f1"] = ball
    for array in [ball.astype(">f4"), packed["f1"], ball.tolist(), np.broadcast_to(ball, ball.shape)]:
        assert_ball(cubrick.isosurface(array, 0))
    assert cubrick.isosurface(ball, 99).triangles.shape == (0, 3)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((3, 3)), "3 axes"),
        (np.zeros((0, 3, 3)), "at least one"),
        (np.zeros((2, 2, 2), complex), "complex"),
        (np.full((2, 2, 2), 2**53 + 1), "round"),
        (np.ma.zeros((2, 2, 2)), "mask"),
        ("scan.nii", "cubrick.open"),
        (None, "object"),
    ],
)
def test_what_is_no_volume_is_a_value_error(array, cause):
    with pytest.raises(ValueError, match=cause):
        cubrick.isosurface(array, 0)


def test_errors_are_ordinary(tmp_path, ball):
    with pytest.raises(FileNotFoundError):
        cubrick.load(tmp_path / "absent.nii")
    (tmp_path / "a.nrrd").write_bytes(b"NRRD0004\ntype: \xff\n\n")
    with pytest.raises(OSError, match="not supported"):
        cubrick.load(tmp_path / "a.nrrd")
    with pytest.raises(MemoryError, match="smallest"):
        cubrick.isosurface(ball, 0, device=cubrick.Context("cpu", "1KiB"))
    with pytest.raises(RuntimeError, match="cuda:99"):
        cubrick.isosurface(ball, 0, device="cuda:99")
    with pytest.raises(cubrick.Error, match="'above' or 'below'"):
        cubrick.isosurface(ball, 0, inside="left")


def test_nothing_is_copied_and_arrays_outlive_their_owners(ball):
    volume = cubrick.Volume(ball[:, ::-2])
    assert np.shares_memory(np.from_dlpack(volume), ball)
    assert_array_equal(volume, ball[:, ::-2])

    context = cubrick.Context("cpu")
    vertices, values = cubrick.isosurface(ball, 0, device=context).vertices, cubrick.Volume(ball).to(context).array
    expected = vertices.copy()
    gc.collect()
    cubrick.isosurface(-ball, 1, device=context)
    assert_array_equal(vertices, expected)
    assert_array_equal(values, ball)
    del vertices, values
    assert context.memory_in_use == 0


@pytest.mark.parametrize("dtype", ["int64", "float16", ">f4", "bool"])
def test_a_write_that_would_miss_the_array_is_refused(dtype):
    with pytest.raises(ValueError, match="read-only"):
        cubrick.Volume(np.zeros((2, 2, 2), dtype)).fill(1)


def test_a_volume_has_its_geometry_through_a_file(device, tmp_path, ball):
    cubrick.save(tmp_path / "a.nii.gz", cubrick.Volume(ball, origin=(1, 2, 3), space="LPS", unit="mm"))
    volume = cubrick.load(tmp_path / "a.nii.gz", device=device)
    assert (volume.shape, volume.size, volume.space, volume.unit) == ((24, 30, 40), (40, 30, 24), "RAS", "mm")
    assert "(24, 30, 40) float32" in repr(volume)
    assert_array_equal(volume, ball)
    assert_ball(cubrick.isosurface(volume, 0), (CENTRE[::-1] + [1, 2, 3]) * [-1, -1, 1])
    assert_ball(cubrick.isosurface(volume, 0, space="index"), CENTRE[::-1])


def test_a_files_scale_applies_to_its_values(tmp_path, ball):
    import nibabel

    image = nibabel.Nifti1Image(stored := ball.astype("int16").T, np.eye(4))
    image.header.set_slope_inter(0.5, 10)
    image.to_filename(tmp_path / "a.nii")
    volume = cubrick.load(tmp_path / "a.nii")
    assert_array_equal(volume, stored.T * 0.5 + 10)
    volume[0] = 12
    assert (volume[0, 0, 0], volume.stored[0, 0, 0]) == (12, 4)
    with pytest.raises(ValueError, match="scale"):
        volume[1] = np.ones((30, 40))
    with pytest.raises(BufferError):
        np.from_dlpack(volume)


def test_indexing_is_numpys_and_marks_the_bricks_that_it_touches():
    generator = np.random.default_rng(1)
    expected = np.zeros((70, 5, 130), "int32")
    volume = cubrick.Volume(expected.copy())
    parts = [3, -2, slice(None), slice(65, None), slice(None, 2, -3), slice(4, 4), ..., None, [0, 1], np.int64(1)]
    for value in range(1, 400):
        key = tuple(parts[i] for i in generator.integers(len(parts), size=generator.integers(4)))
        if sum(part is ... for part in key) < 2:
            version = volume.version
            volume[key] = expected[key] = value
            marked = np.zeros(expected.shape, bool)
            for (x, y, z), (width, height, depth) in volume.changed_since(version):
                marked[z : z + depth, y : y + height, x : x + width] = True
            assert marked[key].all()
            assert_array_equal(volume[key], expected[key])
    assert_array_equal(volume, expected)
    version = volume.version
    volume[66, :, 64:70] += 1
    assert volume.changed_since(version) == [((64, 0, 64), (64, 5, 6))]


def test_edits(device):
    volume = cubrick.Volume(expected := np.zeros((6, 7, 8), "uint8")).to(device)
    volume[1:3] = expected[1:3] = 250
    volume[4, :, 2:4] = expected[4, :, 2:4] = np.array([7, 8])
    volume.add(10, overflow="wrap")
    expected += 10
    volume.brush((7, 0, 5), 0.5, 99)
    expected[5, 0, 7] = 99
    assert_array_equal(volume, expected)


def test_slices_samples_and_pictures(device, tmp_path, ball):
    assert_array_equal(np.asarray(plane := cubrick.slice(ball, "y", 7, device=device))[:, 0], ball[:, 7])
    assert_allclose(
        cubrick.sample(ball, [[1, 2, 3.5], [-9, 0, 0]], device=device), [ball[1, 2, 3:5].mean(), np.nan], rtol=1e-6
    )
    assert np.nanmax(cubrick.oblique_slice(ball, CENTRE + [4, 0, 0], (1, 0, 0), device=device)) == pytest.approx(
        4, abs=0.1
    )
    assert np.asarray(cubrick.draw_slice(plane)).max() == 255
    image = cubrick.render(
        ball, size=(40, 30), transfer=[(0, (255, 0, 0), 0), (1, (255, 0, 0), 1)], background=(0, 0, 9), device=device
    )
    assert image.pixels.shape == (30, 40, 3)
    assert image.pixels[0, 0].tolist() == [0, 0, 9] and image.pixels[..., 0].max() > 100
    image.save(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("layers", "overlap"), [(1, 0), (5, 2), (4, 3), (7, 1), (30, 2), (None, 0)])
def test_chunks_cover_a_file_once(device, tmp_path, ball, layers, overlap):
    asked = []
    made = cubrick.generate(ball.shape, "float32", lambda run: asked.extend(run) or ball[run.start : run.stop])
    chunks = list(cubrick.chunks(made, layers=layers, overlap=overlap, device=device))
    assert [z for chunk in chunks for z in chunk.owned] == asked == list(range(24))
    for chunk in chunks:
        assert_array_equal(chunk.volume, ball[chunk.layers])
        assert chunk.volume.index_to_world[2, 3] == chunk.layers.start
    counts = cubrick.write_isosurface(made, 0, tmp_path / "a.ply", device=device)
    assert counts[0] == len(cubrick.isosurface(ball, 0).vertices)


def test_a_long_call_lets_threads_run_and_obeys_ctrl_c():
    endless = np.broadcast_to(np.float32(0), (2**22, 2**11, 2**11))
    started = threading.Event()
    threading.Thread(target=lambda: started.wait() and signal.raise_signal(signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        cubrick.value_range(endless, progress=lambda done: started.set())


def test_an_error_in_a_users_function_comes_through(tmp_path):
    with pytest.raises(ValueError, match="fit int8"):
        cubrick.value_range(cubrick.generate((1, 1, 1), "int8", lambda run: [[[300]]]))
    failing = cubrick.generate(
        (300, 512, 512), "float32", lambda run: 1 / (run.stop < 200) * np.ones((len(run), 512, 512))
    )
    with pytest.raises(ZeroDivisionError):
        cubrick.save(tmp_path / "a.nii", failing)
    assert not (tmp_path / "a.nii").exists()


def test_importing_touches_no_driver_and_no_framework():
    code = (
        "import cubrick, sys; assert 'libcuda.so' not in open('/proc/self/maps').read() and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    assert cubrick.devices()[0].kind == "cpu"


def test_each_device_has_one_default_context(device):
    from cubrick._context import shared_context

    volume = cubrick.Volume(np.zeros((2, 2, 2))).to(device)
    assert shared_context(device) is shared_context(volume.device)
    cubrick.release_cached_memory()
    assert_array_equal(volume[:, 0, 0], 0)


def test_numpy_copies_a_strided_device_array():
    exported = cubrick._core.for_any_dlpack(np.arange(8)[::2])
    copied = np.array(cubrick.DeviceArray(exported))
    assert copied.flags.writeable and copied.tolist() == [0, 2, 4, 6]
