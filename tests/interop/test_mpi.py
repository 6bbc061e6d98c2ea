"""cubrick-mpi and the heat example, under mpirun."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
import trimesh

MPIRUN = Path(__file__).parents[1] / "mpi/run"


@pytest.fixture
def over(cubrick):
    def run(ranks, *words, program="cubrick-mpi"):
        command = [MPIRUN, ranks, cubrick.program.with_name(program), *words]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def scan(tmp_path, noise):
    nibabel.save(nibabel.Nifti1Image(noise((23, 17, 40), "int16"), np.diag([-2, 1, 3, 1])), tmp_path / "scan.nii.gz")
    return tmp_path / "scan.nii.gz"


@pytest.mark.parametrize("library", ["ompio", "^ompio"])
@pytest.mark.parametrize(("ranks", "name"), [(1, "a.ply"), (2, "a.obj"), (3, "a.stl"), (7, "12:30 é.ply")])
def test_the_mesh_is_the_same_file(cubrick, over, scan, tmp_path, monkeypatch, library, ranks, name):
    monkeypatch.setenv("OMPI_MCA_io", library)
    options = [scan, "--level", 40.5, "--close", "--normals", "--budget", "200KiB", "-o"]
    alone = cubrick("mesh", *options, tmp_path / name)
    (tmp_path / "out: all").mkdir()
    result = json.loads(over(ranks, "mesh", *options, tmp_path / "out: all" / name, "--json").stdout)
    assert (result["ranks"], result["triangles"]) == (ranks, alone["triangles"])
    assert [path.read_bytes() for path in (tmp_path / "out: all").iterdir()] == [(tmp_path / name).read_bytes()]


@pytest.mark.parametrize("name", ["a.tif", "fortran.npy", "text.nrrd", "series.nii", "a.raw"])
def test_ranks_find_their_layers_in_any_file(cubrick, over, noise, tmp_path, name):
    voxels, path, options = noise((19, 6, 7), "int64"), tmp_path / name, []
    if name == "a.tif":
        tifffile.imwrite(path, voxels, compression="zlib")
    elif name == "fortran.npy":
        np.save(path, np.asfortranarray(voxels))
    elif name == "text.nrrd":
        nrrd.write(str(path), voxels.T, {"encoding": "ascii"})
    elif name == "series.nii":
        nibabel.save(nibabel.Nifti1Image(noise((7, 6, 19, 3), "int16"), np.eye(4)), path)
        options = ["--frame", 1]
    else:
        path.write_bytes(voxels.astype(">i4").tobytes())
        options = ["--size", "7,6,19", "--dtype", ">i4"]
    cubrick("mesh", path, *options, "--level", 0, "-o", tmp_path / "alone.ply")
    assert over(3, "mesh", path, *options, "--level", 0, "-o", tmp_path / "all.ply").returncode == 0
    assert (tmp_path / "all.ply").read_bytes() == (tmp_path / "alone.ply").read_bytes()


def test_info_and_an_empty_mesh_speak_once(cubrick, over, scan, tmp_path):
    assert json.loads(over(3, "info", scan, "--json").stdout) == cubrick("info", scan) | {"ranks": 3}
    assert over(3, "mesh", scan, "--level", 1e6, "-o", tmp_path / "a.ply").stderr.count("no cell crosses") == 1


@pytest.mark.parametrize(
    ("status", "cause", "options"),
    [(1, "truncated", []), (1, "smallest that would do", ["--budget", "1KiB"]), (2, "--follow", ["--follow"])],
)
def test_an_error_is_told_once_and_leaves_the_output(over, scan, tmp_path, status, cause, options):
    scan.write_bytes(scan.read_bytes()[:-300])
    (tmp_path / "a.ply").write_text("earlier")
    result = over(3, "mesh", scan, "--level", 0, "-o", tmp_path / "a.ply", *options)
    assert (result.returncode, result.stderr.count("cubrick: "), result.stderr.count(cause)) == (status, 1, 1)
    assert (tmp_path / "a.ply").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def has_unnamed_files(folder):
    search = ["sh", "-c", 'find /proc/[0-9]*/fd -lname "$0/*(deleted)"', folder]
    return subprocess.run(search, capture_output=True, check=False).stdout != b""


def test_ctrl_c_leaves_nothing(cubrick, tmp_path):
    with (tmp_path / "a.raw").open("wb") as file:
        file.truncate(2**40)
    words = ["mesh", "a.raw", "--size", f"1024,1024,{2**20}", "--dtype", "uint8", "--level", "1", "-o", "a.ply"]
    with subprocess.Popen([MPIRUN, "2", cubrick.program.with_name("cubrick-mpi"), *words], cwd=tmp_path) as job:
        while job.poll() is None and not has_unnamed_files(tmp_path):
            time.sleep(0.1)
        assert job.poll() is None
        job.send_signal(signal.SIGINT)
    assert job.returncode != 0
    assert os.listdir(tmp_path) == ["a.raw"]


def test_the_heat_example_gives_one_surface_on_any_grid(over, tmp_path):
    reports = [over(ranks, tmp_path / f"{ranks}.ply", program="cubrick-heat").stdout for ranks in (1, 8)]
    assert reports[0] == reports[1] and "step 90" in reports[0]
    alone, welded = (trimesh.load_mesh(tmp_path / f"{ranks}.ply", process=False) for ranks in (1, 8))
    assert welded.is_watertight and welded.euler_number == 2
    assert sorted(welded.triangles.tolist()) == sorted(alone.triangles.tolist())


@pytest.fixture
def hosts(tmp_path):
    """Two network namespaces with host names of their own, joined by a cable and to nothing else."""
    names = [f"cubrick{os.getpid()}{side}" for side in "ab"]
    if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", names[0]], check=False).returncode:
        pytest.skip("it takes the right to make network namespaces")
    try:
        steps = [
            f"netns add {names[1]}",
            f"link add cable netns {names[0]} type veth peer name cable netns {names[1]}",
        ]
        for number, name in enumerate(names, 1):
            steps += [f"-n {name} addr add 192.0.2.{number}/24 dev cable"]
            steps += [f"-n {name} link set {link} up" for link in ("cable", "lo")]
        for step in steps:
            subprocess.run(["ip", *step.split()], check=True)
        agent = tmp_path / "enter"
        agent.write_text(
            f'#!/bin/sh\n[ "$1" = 192.0.2.1 ] && host={names[0]} || host={names[1]}\nshift\n'
            'exec ip netns exec $host unshare --uts sh -c "hostname $host; $*"\n'
        )
        agent.chmod(0o755)
        yield agent, names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], check=False)


def test_two_hosts_make_the_same_mesh(cubrick, hosts, scan, tmp_path):
    agent, names = hosts

    def run(program, *words):
        network = f"--mca plm_rsh_agent {agent} --mca btl_tcp_if_include cable --mca mpi_yield_when_idle 1"
        command = f"{MPIRUN} 5 -x ASAN_OPTIONS -x LSAN_OPTIONS -H 192.0.2.1:2,192.0.2.2:3 {network} {program}"
        return subprocess.check_output([agent, "192.0.2.1", "BTL=self,vader,tcp", command, *map(str, words)], text=True)

    assert sorted(run("hostname").split()) == [names[0]] * 2 + [names[1]] * 3
    run(cubrick.program.with_name("cubrick-mpi"), "mesh", scan, "--level", 0, "-o", tmp_path / "all.ply")
    cubrick("mesh", scan, "--level", 0, "-o", tmp_path / "alone.ply")
    assert (tmp_path / "all.ply").read_bytes() == (tmp_path / "alone.ply").read_bytes()
    run(cubrick.program.with_name("cubrick-heat"), tmp_path / "heat.ply")
    assert trimesh.load_mesh(tmp_path / "heat.ply", process=False).is_watertight
