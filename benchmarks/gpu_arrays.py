"""Times what Python adds to short calls on a GPU, for each framework's arrays.

    PYTHONPATH=build/python python3 benchmarks/gpu_arrays.py

Each call takes turns with the bare binding that it ends in. Times are medians in microseconds.
The last two rows are the frameworks' own cost for one array, by their standard DLPack calls.
"""

import functools
import statistics
import time
from collections.abc import Callable
from typing import Any

import cubrick
import cupy
import jax
import numpy as np
import torch
from cubrick import _core

PUT: dict[str, Callable[[Any], Any]] = {
    "PyTorch": lambda array: torch.tensor(array, device="cuda"),
    "CuPy": cupy.asarray,
    "JAX": jax.numpy.asarray,
}


def in_turns(*calls: Callable[[], object]) -> list[float]:
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(500):
        for call, times in zip(calls, samples, strict=True):
            start = time.perf_counter()
            call()
            times.append(1e6 * (time.perf_counter() - start))
    return [statistics.median(times[50:]) for times in samples]


def main() -> None:
    generator = np.random.default_rng(1)
    context = cubrick.Context("cuda")
    field, keys = generator.random((11, 13, 17), "float32"), np.arange(10, dtype="int32")
    points, motions = generator.random((10, 3)), generator.random((10, 2, 7))
    voxels, options = cubrick.Volume(field).to(context)._native, _core.SurfaceOptions(False, False, False, False)
    table = cubrick.HashMap("int32", "int32", device=context)
    bare_table = table._settled(keys)[1]
    certs, body = cubrick.CertSet([(np.eye(3), np.ones(3))], device=context), cubrick.Body([[0, 0, 0]])
    rows: list[tuple[str, Any, Callable[[Any], object], Callable[[Any], object]]] = [
        (
            "isosurface",
            field,
            lambda _: _core.isosurface(context._native, voxels, 0.5, options, None),
            lambda array: cubrick.isosurface(array, 0.5, device=context),
        ),
        ("insert", keys, lambda array: bare_table.insert(array, array), lambda array: table.insert(array, array)),
        ("find", keys, bare_table.find, table.find),
        ("locate", points, lambda array: certs._native.locate(array, 0), certs.locate),
        (
            "certify",
            motions,
            lambda array: certs._native.certify(body._native, array, 0),
            functools.partial(certs.certify, body),
        ),
    ]
    print(f"{'':<12}{'bare':>9}", *(f"{name:>9}" for name in PUT))
    for name, array, bare, call in rows:
        carried = context._native.carry(array)
        pairs = [
            in_turns(functools.partial(bare, carried), functools.partial(call, put(array))) for put in PUT.values()
        ]
        print(f"{name:<12}{pairs[0][0]:9.1f}", *(f"{whole - base:+9.1f}" for base, whole in pairs))
    carried = context._native.carry(keys)
    adopters = [torch.from_dlpack, cupy.from_dlpack, jax.numpy.from_dlpack]
    for name, calls in [
        ("__dlpack__", [put(keys).__dlpack__ for put in PUT.values()]),
        ("from_dlpack", [functools.partial(adopt, cubrick.DeviceArray(carried)) for adopt in adopters]),
    ]:
        print(f"{name:<21}", *(f"{in_turns(call)[0]:9.1f}" for call in calls))

    large = torch.nn.functional.avg_pool3d(torch.rand((1, 289, 315, 339), device="cuda"), 9, 1)[0]
    orders = [large, large.permute(2, 1, 0).contiguous().permute(2, 1, 0)]
    times = in_turns(*(functools.partial(cubrick.isosurface, array, 0.52) for array in orders))
    print("isosurface of a large tensor: {:.1f} in C order, and {:.1f} in Fortran order".format(*times))


if __name__ == "__main__":
    main()
