import nibabel
import nrrd
import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"]
TURNED = np.array([[0, -0.6, 1.6, 10.1], [0.5, 0, 0, -20], [0, 0.8, 1.2, 30], [0, 0, 0, 1]])
SHEARED = TURNED + np.diag([0.1, 0, 0, 0])
TO_RAS = {"RAS": np.eye(4), "LAS": np.diag([-1, 1, 1, 1]), "LPS": np.diag([-1, -1, 1, 1])}


def write_nrrd(path, array, matrix, **fields):
    nrrd.write(str(path), array, {"space directions": matrix[:3, :3].T, "space origin": matrix[:3, 3], **fields})
    return path


def load(path):
    """The values, x first, and the matrix into RAS if the file names a space."""
    if path.suffix != ".nrrd":
        image = nibabel.load(path)
        return np.asarray(image.dataobj), image.affine
    array, header = nrrd.read(str(path))
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([*header["space directions"], header["space origin"]])
    assert header.get("space") in [None, "left-posterior-superior"]
    return array, TO_RAS["LPS"] @ matrix if "space" in header else matrix


@pytest.mark.parametrize("name", ["b.nii", "b.NII.GZ", "b.nrrd"])
@pytest.mark.parametrize(
    ("dtype", "space", "matrix"),
    list(zip(TYPES, ["RAS", "LAS", "LPS", None] * 2, [TURNED] * 4 + [SHEARED] * 4, strict=True)),
)
def test_values_and_places_are_kept(cubrick, tmp_path, noise, name, dtype, space, matrix):
    array = noise((7, 6, 50), dtype)
    source = write_nrrd(tmp_path / "a.nrrd", array, matrix, **({"space": space} if space else {"space dimension": 3}))
    cubrick("convert", source, "--budget", "2KiB", "-o", tmp_path / name)
    values, saved = load(tmp_path / name)
    assert values.dtype == array.dtype
    assert_array_equal(values, array)
    assert_allclose(saved, TO_RAS[space or "RAS"] @ matrix, atol=1e-6)
    assert_array_equal(cubrick.values(tmp_path / name), array.T)
    if name != "b.nrrd":
        qform, code = nibabel.load(tmp_path / name).get_qform(coded=True)
        assert code == 0 if matrix is SHEARED else np.allclose(qform, saved, atol=1e-5)


@pytest.mark.parametrize("name", ["b.nii", "b.nrrd"])
@pytest.mark.parametrize(("kind", "slope"), [(nibabel.Nifti1Image, 0.25), (nibabel.Nifti2Image, 0.1)])
def test_scaled_values_are_kept(cubrick, tmp_path, noise, name, kind, slope):
    image = kind(stored := noise((4, 5, 6), "int16"), TURNED)
    image.header.set_slope_inter(slope, -7)
    image.to_filename(tmp_path / "a.nii")
    cubrick("convert", tmp_path / "a.nii", "-o", tmp_path / name)
    assert_array_equal(load(tmp_path / name)[0], stored * slope - 7)
    assert_array_equal(cubrick.values(tmp_path / name), stored.T * slope - 7)


@pytest.mark.parametrize(("shape", "origin"), [((40000, 2, 2), 0), ((2, 2, 2), 1e7 + 0.3)])
def test_nifti_2_takes_what_nifti_1_cannot(cubrick, tmp_path, noise, shape, origin):
    matrix = np.eye(4)
    matrix[0, 3] = origin
    cubrick(
        "convert", write_nrrd(tmp_path / "a.nrrd", array := noise(shape), matrix, space="RAS"), "-o", tmp_path / "b.nii"
    )
    assert isinstance(nibabel.load(tmp_path / "b.nii"), nibabel.Nifti2Image)
    values, saved = load(tmp_path / "b.nii")
    assert_array_equal(values, array)
    assert_array_equal(saved, matrix)


@pytest.mark.parametrize(
    ("unit", "in_nifti", "factor"), [("mm", "mm", 1), ("nm", "micron", 1e-3), ("cm", "mm", 10), ("m", "meter", 1)]
)
def test_units_are_kept(cubrick, tmp_path, noise, unit, in_nifti, factor):
    source = write_nrrd(tmp_path / "a.nrrd", noise((2, 2, 2)), TURNED, space="RAS", **{"space units": [unit] * 3})
    cubrick("convert", source, "-o", tmp_path / "b.nrrd")
    cubrick("convert", source, "-o", tmp_path / "b.nii")
    assert nrrd.read_header(str(tmp_path / "b.nrrd"))["space units"] == [unit] * 3
    image = nibabel.load(tmp_path / "b.nii")
    assert image.header.get_xyzt_units()[0] == in_nifti
    assert_allclose(image.affine[:3], TURNED[:3] * factor, rtol=1e-6)


def test_nothing_is_lost(cubrick, tmp_path, noise):
    source = write_nrrd(tmp_path / "a.nrrd", noise((20, 20, 20)), TURNED, space="RAS")
    contents = source.read_bytes()
    assert "is the input" in cubrick.run("convert", source, "-o", source).stderr
    assert "no spacing" in cubrick.run("convert", source, "-o", tmp_path / "b.npy").stderr
    (tmp_path / "cut.nrrd").write_bytes(contents[:-5])
    assert cubrick.run("convert", tmp_path / "cut.nrrd", "-o", source).returncode == 1
    assert source.read_bytes() == contents
    assert cubrick.run("convert", source, "-o", tmp_path / "b.mha").returncode == 2


@pytest.mark.parametrize("name", ["b.ply", "b.stl", "b.obj"])
@pytest.mark.parametrize("options", [[], ["--normals"]])
def test_meshes_open_in_trimesh(cubrick, tmp_path, name, options):
    depth = 12 - np.linalg.norm(np.indices((32, 32, 32)) - 15.3, axis=0)
    nibabel.Nifti1Image(depth, SHEARED).to_filename(tmp_path / "a.nii")
    report = cubrick("mesh", tmp_path / "a.nii", "--level", 0, "-o", tmp_path / name, *options)
    mesh = trimesh.load_mesh(tmp_path / name)
    assert (len(mesh.vertices), len(mesh.faces), report["device"]) == (report["vertices"], report["triangles"], "cpu")
    assert mesh.is_watertight
    assert_allclose(mesh.volume, 4 / 3 * np.pi * 12**3 * abs(np.linalg.det(SHEARED)), rtol=0.01)
    assert_allclose(mesh.center_mass, (SHEARED @ [15.3, 15.3, 15.3, 1])[:3], atol=0.01)
