import gzip
import re
import shutil

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
SHEARED = np.array([[-0.5, 0.25, 0, 10], [0, 1.5, 0.125, -20], [0.0625, 0, 2, 30], [0, 0, 0, 1]])


def assert_frames(cubrick, path, frames, message):
    assert message in cubrick.refusal(path)
    assert f"from 0 to {len(frames) - 1}" in cubrick.refusal(path, "--frame", len(frames))
    for index, frame in enumerate(frames):
        assert_array_equal(cubrick.values(path, "--frame", index), frame)


@pytest.mark.parametrize("dtype", [*TYPES, "bool", "float16", ">i2", ">f2", ">f4", ">i8"])
@pytest.mark.parametrize("order", "CF")
def test_arrays_of_each_type_in_either_order(cubrick, tmp_path, noise, dtype, order):
    array = noise((5, 7, 35), dtype)
    np.save(tmp_path / "a.npy", np.asarray(array, order=order))
    assert_array_equal(cubrick.values(tmp_path / "a.npy"), array)


def test_a_fortran_array_larger_than_the_budget(cubrick, tmp_path, noise):
    array = noise((131, 203, 197), "int32")
    np.save(tmp_path / "a.npy", np.asfortranarray(array))
    assert_array_equal(cubrick.values(tmp_path / "a.npy", "--budget", "1MiB"), array)


@pytest.mark.parametrize("order", "CF")
def test_arrays_with_other_numbers_of_axes(cubrick, tmp_path, noise, order):
    path = tmp_path / "a.npy"
    for shape in [(6,), (5, 6), (1, 4, 5, 6), (4, 5, 6, 1)]:
        np.save(path, array := np.asarray(noise(shape), order=order))
        assert_array_equal(cubrick.values(path).squeeze(), array.squeeze())
    np.save(path, array := np.asarray(noise((2, 3, 4, 5, 6)), order=order))
    assert_frames(cubrick, path, array.reshape(6, 4, 5, 6), "6 frames")
    np.save(path, array := np.asarray(noise((4, 5, 6, 3)), order=order))
    assert_frames(cubrick, path, np.moveaxis(array, -1, 0), "3 channels")


@pytest.mark.parametrize("array", [np.zeros(3, "complex64"), np.array(["a"]), np.zeros(3, "i4,f4"), np.array([{}])])
def test_arrays_of_other_things_are_refused(cubrick, tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    assert "is not supported" in cubrick.refusal(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("value", "dtype"), [(2**53 + 1, "i8"), (-(2**53) - 1, "i8"), (2**63 - 1, "i8"), (2**64 - 1, "u8")]
)
def test_long_integers_are_read_only_where_exact(cubrick, tmp_path, value, dtype):
    np.save(tmp_path / "a.npy", np.array([2**62, value], dtype))
    assert f"integer {value}," in cubrick.refusal(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (nibabel.Nifti1Image, "a.nii"),
        (nibabel.Nifti2Image, "Größe 脳.nii.gz"),
        (nibabel.Nifti1Pair, "a.img"),
        (nibabel.Nifti2Pair, "a.hdr.gz"),
    ],
)
@pytest.mark.parametrize("endianness", "<>")
def test_a_sheared_nifti_series(cubrick, tmp_path, noise, kind, name, endianness):
    array = noise((4, 5, 6, 3), "int64")
    image = kind(array, SHEARED, kind.header_class(endianness=endianness), dtype="int64")
    image.header.set_xyzt_units("micron", "sec")
    image.to_filename(tmp_path / name)
    assert_frames(cubrick, tmp_path / name, array.T, "3 time points")
    info = cubrick("info", tmp_path / name, "--frame", 1)
    assert (info["index_to_world"], info["space"], info["unit"]) == (SHEARED.tolist(), "RAS", "um")


def test_a_nifti_of_colours(cubrick, tmp_path, noise):
    array = noise((4, 5, 6, 3), "uint8")
    nibabel.Nifti1Image(array.view([("R", "u1"), ("G", "u1"), ("B", "u1")])[..., 0], np.eye(4)).to_filename(
        tmp_path / "a.nii"
    )
    assert_frames(cubrick, tmp_path / "a.nii", array.T, "3 channels")


@pytest.mark.parametrize("encoding", ["raw", "ascii", "gzip", "bzip2"])
@pytest.mark.parametrize("axis", range(4))
def test_nrrd_channels_on_any_axis(cubrick, tmp_path, noise, encoding, axis):
    frames = noise((2, 4, 5, 6), ["int16", "float64", "uint64", "int8"][axis])
    directions = np.insert(SHEARED[:3, :3].T, axis, np.nan, axis=0)
    header = {"encoding": encoding, "space": "LPS", "space directions": directions, "space origin": SHEARED[:3, 3]}
    path = tmp_path / ("a.nhdr" if axis % 2 else "a.nrrd")
    nrrd.write(str(path), np.moveaxis(frames.T, -1, axis), header)
    assert_frames(cubrick, path, frames, "2 frames or channels")
    assert cubrick("info", path, "--frame", 0)["index_to_world"] == SHEARED.tolist()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bigtiff": True, "byteorder": ">"},
        {"rowsperstrip": 7, "compression": "lzw", "predictor": True},
        {"tile": (16, 32), "compression": "zlib"},
        {"compression": "zstd", "metadata": None},
        {"compression": "packbits"},
        {"truncate": True},
        {"ome": True, "metadata": {"axes": "ZYX"}},
        {"imagej": True},
        {"ome": True},
        {"metadata": {"axes": "XYZ", "note": "<OME"}},
        {"rowsperstrip": 7, "compression": "zlib", "predictor": True, "byteorder": ">"},
    ],
)
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_tiff_stacks(cubrick, tmp_path, noise, options, dtype):
    array = noise((9, 37, 45), dtype)
    tifffile.imwrite(tmp_path / "a.TIFF", array, **options)
    assert_array_equal(cubrick.values(tmp_path / "a.TIFF", "--budget", "16KiB"), array)


@pytest.mark.parametrize(
    ("dtype", "bits"), [("bool", None), ("uint8", 4), ("uint16", 12), ("float16", None), ("int64", None)]
)
def test_tiff_samples_of_unusual_sizes(cubrick, tmp_path, noise, dtype, bits):
    array = noise((5, 6, 13), dtype) % 2**bits if bits else noise((5, 6, 13), dtype)
    tifffile.imwrite(tmp_path / "a.tif", array, bitspersample=bits)
    assert_array_equal(cubrick.values(tmp_path / "a.tif"), array)


@pytest.mark.parametrize("truncate", [False, True])
def test_an_imagej_hyperstack(cubrick, tmp_path, noise, truncate):
    array = noise((3, 5, 2, 6, 7))
    metadata = {"axes": "TZCYX", "spacing": 2, "unit": "micron", "xorigin": 4}
    tifffile.imwrite(
        path := tmp_path / "a.tif", array, imagej=True, truncate=truncate, resolution=(2, 4), metadata=metadata
    )
    with tifffile.TiffFile(path) as file:
        assert len(file.pages) == (1 if truncate else 30)
        assert "images=30" in file.pages.first.description
    assert_frames(cubrick, path, array.swapaxes(1, 2).reshape(6, 5, 6, 7), "2 channels for each of 3 time points")
    info = cubrick("info", path, "--frame", 0)
    assert (info["spacing"], info["unit"], info["index_to_world"][0][3]) == ([0.5, 0.25, 2], "um", -2)


@pytest.mark.parametrize("axes", ["TZYX", "ZTYX", "ZCYX", "CZYX"])
@pytest.mark.parametrize("ome", [False, True])
def test_tiff_series_in_any_order(cubrick, tmp_path, noise, axes, ome):
    frames = noise((2, 5, 6, 7))
    tifffile.imwrite(tmp_path / "a.tif", np.moveaxis(frames, 1, axes.index("Z")), ome=ome, metadata={"axes": axes})
    assert_frames(cubrick, tmp_path / "a.tif", frames, "2 time points" if "T" in axes else "2 channels")


@pytest.mark.parametrize("options", [{}, {"tile": (16, 16)}, {"ome": True}, {"truncate": True}])
@pytest.mark.parametrize("axes", ["ZYXS", "ZSYX"])
def test_a_tiff_of_colours(cubrick, tmp_path, noise, axes, options):
    frames = noise((3, 5, 20, 21), "uint8")
    array = np.moveaxis(frames, 0, axes.index("S"))
    tifffile.imwrite(tmp_path / "a.tif", array, photometric="rgb", metadata={"axes": axes}, **options)
    assert_frames(cubrick, tmp_path / "a.tif", frames, "3 channels")


@pytest.mark.parametrize("options", [{}, {"bigtiff": True, "byteorder": ">"}])
def test_a_tiffs_shape_is_found_behind_a_note_or_a_thumbnail(cubrick, tmp_path, noise, options):
    frames = noise((2, 5, 6, 7))
    tifffile.imwrite(path := tmp_path / "a.tif", frames, description="my own note", **options)
    assert_frames(cubrick, path, frames, "2 volumes")
    with tifffile.TiffWriter(path, **options) as file:
        file.write(noise((3, 3)), subfiletype=1)
        file.write(frames)
    assert_frames(cubrick, path, frames, "2 volumes")
    with tifffile.TiffWriter(path, **options) as file:
        for frame in frames:
            file.write(frame)
    assert_frames(cubrick, path, frames, "2 stacks")


def test_a_damaged_tiff_never_gives_other_values(cubrick, tmp_path, noise):
    tifffile.imwrite(path := tmp_path / "a.tif", array := noise((64, 64)) % 7, compression="zlib")
    with tifffile.TiffFile(path) as file:
        start, length = file.pages.first.dataoffsets[0], file.pages.first.databytecounts[0]
    whole = path.read_bytes()
    for place in np.linspace(start, start + length - 1, 40, dtype=int):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        result = cubrick.run("convert", path, "-o", tmp_path / "b.npy")
        assert "damaged" in result.stderr or np.array_equal(np.load(tmp_path / "b.npy")[0], array)

    tifffile.imwrite(path, noise((64, 64), "uint8"), compression="jpeg", metadata=None)
    assert cubrick("info", path)["size"] == [64, 64, 1]
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages.first.tags["ImageWidth"].overwrite(128)
    assert "damaged" in cubrick.refusal(path)


def test_a_tiff_with_itks_spacing(cubrick, tmp_path, noise):
    tifffile.imwrite(tmp_path / "a.tif", noise((5, 6, 7)), software="InsightToolkit", resolution=(50.8, 12.7))
    assert_allclose(cubrick("info", tmp_path / "a.tif")["spacing"], [0.5, 2, 1], rtol=1e-6)


def test_an_ome_tiff_with_several_images(cubrick, tmp_path, noise):
    first, second = noise((5, 6, 7)), noise((2, 6, 8, 9), "float32")
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        file.write(first, metadata={"axes": "ZYX"})
        file.write(second, metadata={"axes": "TZYX", "PhysicalSizeX": 3, "PhysicalSizeXUnit": "Å"})
    assert_frames(cubrick, tmp_path / "a.ome.tif", [first, *second], "2 images with 3 frames")
    assert cubrick("info", tmp_path / "a.ome.tif", "--frame", 2)["unit"] == "angstrom"


def test_an_ome_tiff_over_several_files(cubrick, tmp_path, noise):
    array = noise((3, 6, 7))
    planes = "".join(
        f'<TiffData FirstZ="{2 - n}" IFD="0"><UUID FileName="{n}.tif">u{n}</UUID></TiffData>' for n in range(3)
    )
    (folder := tmp_path / "planes").mkdir()
    for n in range(3):
        xml = f'<OME UUID="u{n}"><Image><Pixels DimensionOrder="XYZCT" SizeZ="3">{planes}</Pixels></Image></OME>'
        tifffile.imwrite(folder / f"{n}.tif", array[2 - n], description=xml, metadata=None)
    assert_array_equal(cubrick.values(folder / "1.tif"), array)
    assert_array_equal(cubrick.values(folder), array)


def test_a_folder_of_slices(cubrick, tmp_path, noise):
    array = noise((12, 6, 7))
    (folder := tmp_path / "срезы 3").mkdir()
    for z, layer in enumerate(array, 1):
        tifffile.imwrite(folder / f"scan 5 z{z}.TIF", layer, imagej=True, resolution=(2, 2), metadata={"unit": "mm"})
    (folder / "._scan 5 z1.TIF").write_text("macOS")
    (folder / "Thumbs.db").write_text("Windows")
    assert_array_equal(cubrick.values(folder, "--budget", "1KiB"), array)
    assert cubrick("info", f"{folder}/")["spacing"] == [0.5, 0.5, 1]

    for stray, cause in [
        ("preview.tif", "not numbered slices"),
        ("scan 5 z02.tif", "both"),
        ("scan 5 z14.tif", "missing"),
    ]:
        shutil.copy(folder / "scan 5 z1.TIF", folder / stray)
        assert re.search(f"{cause}.*{stray}|{stray}.*{cause}", cubrick.refusal(folder))
        (folder / stray).unlink()
    for other, cause in [(array[0, 1:], "differs"), (array[0].astype("int16"), "differs"), (array[:2], "2 pages")]:
        tifffile.imwrite(folder / "scan 5 z7.TIF", other)
        assert re.search(f"z7.TIF.*{cause}", cubrick.refusal(folder))


def test_a_folder_of_slices_and_channels(cubrick, tmp_path, noise):
    frames = noise((2, 11, 6, 7))
    for channel, z in np.ndindex(2, 11):
        tifffile.imwrite(tmp_path / f"Series003_z{z}_ch0{channel}.tif", frames[channel, z])
    assert_frames(cubrick, tmp_path, frames, "2 channels")
    (tmp_path / "Series003_z4_ch01.tif").unlink()
    assert "call for 22 files" in cubrick.refusal(tmp_path, "--frame", 0)


def test_bare_voxels(cubrick, tmp_path, noise):
    array = noise((4, 5, 6), "int16")
    array.tofile(path := tmp_path / "a.raw")
    for size in [["6x5x4"], ["6,5,4"], [6, 5, 4]]:
        assert_array_equal(cubrick.values(path, "--size", *size, "--dtype", "int16"), array)
    (tmp_path / "b.gz").write_bytes(gzip.compress(b"head" + array.astype(">i2").tobytes()))
    for type_ in [[">i2"], ["int16", "--endian", "big"]]:
        assert_array_equal(
            cubrick.values(tmp_path / "b.gz", "--size", "6x5x4", "--offset", 4, "--dtype", *type_), array
        )
    raw = [path, "--size", "6x5x4", "--dtype", "int16"]
    assert_allclose(cubrick("info", *raw, "--spacing", "0.5,1,2")["spacing"], [0.5, 1, 2])
    assert cubrick("render", *raw, "--size", "30x20", "-o", tmp_path / "a.png")["width"] == 30
    assert "--size and --dtype" in cubrick.refusal(path)
    assert "more data" in cubrick.refusal(path, "--size", "6x5x4", "--dtype", "uint8")
    assert "240 bytes" in cubrick.refusal(path, "--size", "6x5x4", "--dtype", "float32")
    assert cubrick.run("info", path, "--size", "6x5x4").returncode == 2


def test_a_jbig_page_is_refused_wherever_it_stands(cubrick, tmp_path, noise):
    for page in [0, 2]:
        tifffile.imwrite(path := tmp_path / "a.tif", noise((5, 6, 7), "uint8"), compression="zlib")
        with tifffile.TiffFile(path, mode="r+b") as file:
            file.pages[page].tags["Compression"].overwrite(tifffile.COMPRESSION.JBIG)
        assert "number 34661" in cubrick.refusal(path)
