"""Times nibabel, pynrrd, tifffile and VTK beside Cubrick, on the same files and in the same run.

    python3 benchmarks/file_peers.py build/bin    # needs nibabel, pynrrd, tifffile, imagecodecs, vtk

A read is the median time from a file in the page cache to all its voxels in fresh memory.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import nibabel
import nrrd
import numpy as np
import tifffile
import vtk
from peers import median_ms

DATA = Path(os.environ.get("CUBRICK_DATA", "../shared/data")).resolve()


def read(path: Path) -> Any:
    if path.is_dir():
        return tifffile.imread(sorted(path.iterdir()))
    if path.suffix == ".tif":
        return tifffile.imread(path)
    if path.suffix == ".nrrd":
        return nrrd.read(str(path))[0]
    image: Any = nibabel.load(path, mmap=False)
    return image.dataobj.get_unscaled()


def make_files(folder: Path) -> None:
    """The scans as they are, and one of them with noise in every encoding."""
    for pattern in ["volumes/*.nii.gz", "volumes/*.nrrd", "volumes/*.tif", "formats/tiff/[Bi]*", "formats/nifti/an*"]:
        for path in DATA.glob(pattern):
            (folder / path.name).symlink_to(path)
    bonsai = read(DATA / "volumes/bonsai_ct.nii.gz").T
    scan = bonsai * np.uint16(16) + np.random.default_rng(1).integers(0, 16, bonsai.shape, np.uint16)
    nifti: Any = nibabel.Nifti1Image
    for name in ["plain.nii", "gzip.nii.gz"]:
        nifti(scan.T, np.eye(4)).to_filename(folder / name)
    nifti(scan.T, np.eye(4), nifti.header_class(endianness=">"), dtype=">f4").to_filename(folder / "swapped.nii")
    for encoding, layers in [("raw", 256), ("gzip", 256), ("bzip2", 32), ("ascii", 8)]:
        nrrd.write(str(folder / f"{encoding}.nrrd"), scan[:layers].T, {"encoding": encoding}, compression_level=6)
    tifffile.imwrite(folder / "plain.tif", scan)
    tifffile.imwrite(folder / "imagej.tif", scan, imagej=True, byteorder=">", metadata={"axes": "ZYX"})
    tifffile.imwrite(folder / "tiled.tif", scan, tile=(64, 64), compression="zlib")
    tifffile.imwrite(folder / "lzw.tif", scan, compression="lzw")
    (folder / "slices").mkdir()
    for z, layer in enumerate(scan):
        tifffile.imwrite(folder / "slices" / f"{z:03}.tif", layer)


def report(name: str, ours: float, theirs: float, target: float) -> None:
    verdict = "met" if theirs >= target * ours else "MISSED"
    print(
        f"{name:<28}{ours:9.2f} ms, peer {theirs:9.2f} ms {theirs / ours:5.1f}x (target {target}: {verdict})",
        flush=True,
    )


def time_reading(programs: Path, path: Path) -> None:
    flags = [f"--benchmark_filter=^read/{path.name}/", f"--benchmark_out={path.parent.parent / 'times.json'}"]
    environment = os.environ | {"CUBRICK_READ_FOLDER": str(path.parent)}
    subprocess.run([programs / "cubrick-bench", *flags], check=True, stdout=subprocess.DEVNULL, env=environment)
    ours = json.loads((path.parent.parent / "times.json").read_text())["benchmarks"][0]["real_time"]
    report(path.name, ours, median_ms(lambda: len(read(path))), 1)


def mesh_with_vtk(path: Path, level: float, output: Path) -> int:
    reader = vtk.vtkNIFTIImageReader()
    reader.SetFileName(str(path))
    surface = vtk.vtkFlyingEdges3D(compute_normals=False, compute_gradients=False, compute_scalars=False)
    surface.SetValue(0, level)
    surface.SetInputConnection(reader.GetOutputPort())
    writer = vtk.vtkPLYWriter()
    writer.SetFileName(str(output))
    writer.SetFileTypeToBinary()
    writer.SetInputConnection(surface.GetOutputPort())
    return int(writer.Write())


def time_meshing(programs: Path, output: Path) -> None:
    """Cubrick's time is that of its whole process, and VTK's lacks Python's start."""
    name = "volumes/heptane_sim.nii.gz"
    files = json.loads((DATA / "expected.json").read_text())["files"]
    level = next(file["iso"]["level"] for file in files if file["path"] == name)
    command: list[str | Path] = [programs / "cubrick", "mesh", DATA / name, "--level", str(level), "-o", output]
    ours = median_ms(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL).returncode)
    vtk.vtkSMPTools.SetBackend("STDThread")
    report("cubrick mesh heptane_sim", ours, median_ms(lambda: mesh_with_vtk(DATA / name, level, output)), 2)


def main() -> None:
    programs = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "files")).mkdir()
        make_files(folder)
        for path in sorted(folder.iterdir()):
            time_reading(programs, path)
        time_meshing(programs, Path(scratch, "mesh.ply"))


if __name__ == "__main__":
    main()
