"""Times each feature through C++, C, Python and the command line, on a tiny and a large input.

    PYTHONPATH=build/python python3 benchmarks/interfaces.py cpu build/bin    # or cuda

Times are medians in ms, and but for commands the best of three rounds.
A command's is that of its whole process, with its files.
"""

import functools
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cubrick
import numpy as np
from peers import flying_edges

LEVEL = 0.25
ROUNDS = 3
SIZES = {"tiny": ((11, 13, 17), 10), "large": ((281, 307, 331), 300_000)}
Doors = dict[str, Callable[[], object]]


def median_ms(run: Callable[[], object]) -> float:
    """As cubrick-bench takes it."""
    samples: list[float] = []
    while len(samples) < 9 or (len(samples) < 202 and sum(samples[2:]) < 500):
        start = time.perf_counter()
        run()
        samples.append(1e3 * (time.perf_counter() - start))
    return statistics.median(samples[2:])


def times_of(doors: Doors) -> dict[str, float]:
    return {feature: median_ms(run) for feature, run in doors.items()}


def make_inputs(folder: Path, shape: tuple[int, int, int], count: int) -> None:
    """Smooth blobs, regions between them, and short motions."""
    generator = np.random.default_rng(5)
    z, y, x = np.ogrid[tuple(map(slice, shape))]
    waves = generator.normal(0, 0.1, (6, 4))
    field: Any = sum(
        np.sin(a * x + b * y + c * z + 40 * phase).astype("float32") for a, b, c, phase in waves
    ) - np.float32(1)
    field[0, 0, 0] = 9
    cubrick.save(folder / "volume.nii", volume := cubrick.Volume(field))
    cubrick.Obstacles(volume, level=LEVEL).grow(max(count // 300, 3)).save(folder / "regions.yaml")
    np.save(folder / "points.npy", points := generator.random((count, 3)) * shape[::-1])
    poses = np.dstack([points[:, None] + generator.normal(0, 2, (count, 2, 3)), generator.normal(size=(count, 2, 4))])
    np.save(folder / "motions.npy", poses)
    (folder / "body.obj").write_text("".join("v {} {} {}\n".format(*v) for v in itertools.product([-1, 1], repeat=3)))


def through_native(device: str, programs: Path, folder: Path) -> dict[str, dict[str, float]]:
    flags = [f"--benchmark_filter=^{device}/interface/", f"--benchmark_out={folder / 'times.json'}"]
    environment = os.environ | {"CUBRICK_INTERFACE_INPUTS": str(folder)}
    subprocess.run([programs / "cubrick-bench", *flags], check=True, stdout=subprocess.DEVNULL, env=environment)
    rows = json.loads((folder / "times.json").read_text())["benchmarks"]
    return {
        row["name"].split("/")[2]: {name: float(ms) for name, ms in (note.split("=") for note in row["label"].split())}
        for row in rows
    }


def through_python(device: str, folder: Path) -> Doors:
    scan, saved, picture = (str(folder / name) for name in ["volume.nii", "out.nii", "out.png"])
    volume = cubrick.load(scan, device=device)
    live = cubrick.publish("interfaces-python", volume)
    certs, body = cubrick.CertSet(folder / "regions.yaml", device=device), cubrick.Body(folder / "body.obj")
    points, motions = np.load(folder / "points.npy"), np.load(folder / "motions.npy")
    keys: Any = np.arange(len(points))
    if device != "cpu":
        import cupy

        keys = cupy.asarray(keys)

    def edit() -> None:
        with live.edit() as voxels:
            voxels.fill(1, ((0, 0, 0), (8, 8, 8)))

    return {
        "load": lambda: cubrick.load(scan, device=device),
        "save": lambda: cubrick.save(saved, volume),
        "range": lambda: cubrick.value_range(volume),
        "mesh": lambda: cubrick.isosurface(volume, LEVEL),
        "slice": lambda: cubrick.slice(volume, "y", 3),
        "render": lambda: cubrick.render(volume, size=(256, 256)).save(picture),
        "edit": edit,
        "locate": lambda: certs.locate(points),
        "certify": lambda: certs.certify(body, motions),
        "grow": lambda: cubrick.Obstacles(volume, level=LEVEL).grow(20),
        "hash": lambda: cubrick.HashMap("int64", "int64").insert(keys, keys),
    }


def through_commands(device: str, programs: Path, folder: Path) -> Doors:
    lines = {
        "save": "convert volume.nii -o out.nii",
        "range": "info volume.nii",
        "mesh": f"mesh volume.nii --level {LEVEL} -o out.ply",
        "slice": "slice volume.nii --axis y --index 3 -o out.npy",
        "render": "render volume.nii --size 256x256 -o out.png",
        "locate": "certs locate regions.yaml points.npy",
        "certify": "certs check regions.yaml motions.npy --body body.obj",
        "grow": f"certs grow volume.nii --level {LEVEL} --count 20 -o out.yaml",
    }
    run = functools.partial(subprocess.run, check=True, cwd=folder, stdout=subprocess.DEVNULL)
    return {
        name: functools.partial(run, [programs / "cubrick", *line.split(), "--device", device])
        for name, line in lines.items()
    }


def compare_with_peers(field: Any) -> None:
    from skimage.measure import marching_cubes

    ours = median_ms(lambda: cubrick.isosurface(field, LEVEL).vertices)
    other_order = np.asfortranarray(field)
    in_other_order = median_ms(lambda: cubrick.isosurface(other_order, LEVEL).vertices)
    print(f"isosurface of a NumPy array: {ours:.2f} ms, and {in_other_order:.2f} in Fortran order")
    peers: Doors = {"VTK": flying_edges(field, LEVEL), "scikit-image": lambda: marching_cubes(field, LEVEL)}
    for (name, peer), target in zip(peers.items(), [3, 20], strict=True):
        ratio = median_ms(peer) / ours
        print(f"{ratio:.1f}x {name} (target {target}: {'met' if ratio >= target else 'MISSED'})")


def main() -> None:
    device, programs = sys.argv[1], Path(sys.argv[2]).resolve()
    for size, (shape, count) in SIZES.items():
        with tempfile.TemporaryDirectory() as scratch:
            make_inputs(folder := Path(scratch), shape, count)
            doors = through_python(device, folder)
            rounds = [through_native(device, programs, folder) | {"Python": times_of(doors)} for _ in range(ROUNDS)]
            columns = {
                name: {feature: min(one[name][feature] for one in rounds) for feature in times}
                for name, times in rounds[0].items()
            }
            columns["command"] = times_of(through_commands(device, programs, folder))
            del doors  # Its live volume's name is needed again.
            print(f"{size:<8}", *(f"{name:>10}" for name in columns))
            for feature in columns["Python"]:
                print(
                    f"{feature:<8}",
                    *(f"{times[feature]:10.4f}" if feature in times else " " * 10 for times in columns.values()),
                )
            if (device, size) == ("cpu", "large"):
                compare_with_peers(np.array(cubrick.load(folder / "volume.nii")))


if __name__ == "__main__":
    main()
