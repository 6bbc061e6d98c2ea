"""Times other isosurface libraries beside Cubrick, on the same inputs and in the same run.

    python3 benchmarks/peers.py cpu  build/bin/cubrick-bench    # needs vtk, nibabel
    python3 benchmarks/peers.py cuda build/bin/cubrick-bench    # needs torch; diso, cupmb, isoext

Each time is the median from a volume in the device's memory to a finished mesh there.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
Extractor = Callable[[], int]
"""Makes a finished mesh, and returns its number of vertices."""


def generate(xp: Any, name: str) -> tuple[Array, float]:
    """The volume and level of a Cubrick benchmark, made with NumPy or CuPy."""
    if name == "bonsai_ct":
        import nibabel

        path = Path(os.environ.get("CUBRICK_DATA", "../shared/data"), "volumes/bonsai_ct.nii.gz")
        image: Any = nibabel.load(path)
        return np.ascontiguousarray(np.asarray(image.dataobj).T), 40.5
    shape, side = name.split("/")
    n = int(side)
    index = xp.arange(n, dtype=xp.float64)

    def on_axes(values: Array) -> tuple[Array, Array, Array]:
        single = values.astype(xp.float32)
        return single[None, None, :], single[None, :, None], single[:, None, None]

    if shape == "sphere":
        x, y, z = on_axes((index - (n - 1) / 2) ** 2)
        return xp.sqrt(x + y + z) - xp.float32(0.4 * n), 0.0
    sin_x, sin_y, sin_z = on_axes(xp.sin(index * 16 * math.pi / n))
    cos_x, cos_y, cos_z = on_axes(xp.cos(index * 16 * math.pi / n))
    return sin_x * cos_y + sin_y * cos_z + sin_z * cos_x, 0.1


def flying_edges(volume: Array, level: float) -> Extractor:
    import vtk
    from vtk.util.numpy_support import numpy_to_vtk

    vtk.vtkSMPTools.SetBackend("STDThread")
    vtk.vtkSMPTools.Initialize(len(os.sched_getaffinity(0)))
    image = vtk.vtkImageData()
    image.SetDimensions(volume.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(volume.ravel()))
    surface = vtk.vtkFlyingEdges3D()
    surface.SetInputData(image)
    surface.SetValue(0, level)
    surface.ComputeNormalsOff()
    surface.ComputeGradientsOff()
    surface.ComputeScalarsOff()

    def extract() -> int:
        surface.Modified()
        surface.Update()
        return int(surface.GetOutput().GetNumberOfPoints())

    return extract


def finished(vertices: Array) -> int:
    import torch

    torch.cuda.synchronize()
    return len(vertices)


def diso(volume: Array, level: float) -> Extractor:
    """The compiled call, which is faster than the public DiffMC because that pads the grid."""
    import torch
    from diso import _C

    grid = torch.from_dlpack(volume)
    marcher = _C.CUMCFloat()
    return lambda: finished(marcher.forward(grid, level)[0])


def isoext(volume: Array, level: float) -> Extractor:
    import isoext
    import torch

    grid = isoext.UniformGrid(list(volume.shape))
    grid.set_values(torch.from_dlpack(volume))
    return lambda: finished(isoext.marching_cubes(grid, level)[0])


def cupmb(volume: Array, level: float) -> Extractor:
    """Its mesh repeats the vertices between its blocks."""
    from cupmb import AutotuningRigor, ParallelMarchingBlocks

    n = len(volume)
    lookup = f"""
    namespace cupmb {{
    template <typename T, typename I, I dim>
    __device__ __forceinline__
    T scalar(const trove::array<T, dim>&, const trove::array<I, dim>& i, const float* field) {{
      const size_t x = min((int)trove::get<0>(i), {n - 1}), y = min((int)trove::get<1>(i), {n - 1});
      return field[x + {n} * (y + {n} * (size_t)min((int)trove::get<2>(i), {n - 1}))] - {level}f;
    }}
    }}"""
    marcher = ParallelMarchingBlocks(
        3,
        lookup,
        N=n - 1,
        x0=0.0,
        L=n - 1.0,
        extra_params=[("field", "T*")],
        autotuning_rigor=AutotuningRigor.MEASURE,
    )
    return lambda: finished(marcher(field=volume)[0])


def median_ms(extract: Extractor) -> float:
    samples = []
    for _ in range(11):
        start = time.perf_counter()
        extract()
        samples.append(1e3 * (time.perf_counter() - start))
    return statistics.median(samples[2:])


def cubrick_ms(program: str, device: str, name: str) -> float:
    with tempfile.NamedTemporaryFile("r") as results:
        flags = [f"--benchmark_filter=^{device}/mesh/{name}/iterations", f"--benchmark_out={results.name}"]
        subprocess.run([program, *flags], check=True, stdout=subprocess.DEVNULL)
        return float(json.load(results)["benchmarks"][0]["real_time"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("program", help="the path of cubrick-bench")
    arguments = parser.parse_args()
    xp: Any = np
    names, peers, target = ["sphere/512", "gyroid/512", "bonsai_ct"], [flying_edges], 3
    if arguments.device == "cuda":
        import cupy

        xp = cupy
        names = ["sphere/128", "sphere/512", "gyroid/512", "sphere/1024", "gyroid/1024"]
        peers, target = [diso, cupmb, isoext], 2

    for name in names:
        ours = cubrick_ms(arguments.program, arguments.device, name)
        print(f"{name:<12} {'cubrick':<13}{ours:9.3f} ms", flush=True)
        volume, level = generate(xp, name)
        for peer in peers:
            try:
                extract = peer(volume, level)
                theirs = median_ms(extract)
                verdict = "met" if theirs >= target * ours else "MISSED"
                row = f"{theirs:9.3f} ms {extract():>9} vertices {theirs / ours:5.1f}x (target {target}: {verdict})"
                del extract
            except Exception as error:  # A peer that is missing or fails is a result too.
                row = f" does not run: {error!r:.300}"
            print(f"{'':<12} {peer.__name__:<13}{row}", flush=True)


if __name__ == "__main__":
    main()
