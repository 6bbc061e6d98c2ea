"""The installed library and the manual's programs, outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import cubrick
import pytest
import trimesh

ROOT = Path(__file__).parents[2]


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def shell(build, tmp_path):
    if re.search(r"^BUILD_SHARED_LIBS:\w+=ON", (build / "CMakeCache.txt").read_text(), re.MULTILINE):
        pytest.skip("a shared build with tests cannot be installed")
    subprocess.run(["cmake", "--install", build, "--prefix", tmp_path / "prefix"], check=True)
    (libraries,) = {path.parent for path in tmp_path.glob("prefix/**/libcubrick.so")}
    places = {"PATH": tmp_path / "prefix/bin", "PKG_CONFIG_PATH": libraries / "pkgconfig", "LD_LIBRARY_PATH": libraries}
    environment = (
        os.environ
        | {name: f"{place}:{os.environ.get(name, '')}" for name, place in places.items()}
        | {"LIB": str(libraries)}
    )
    return lambda script: subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment, text=True)


@pytest.fixture
def tree(tmp_path, ball):
    """Checks the mesh that the test leaves of it."""
    with cubrick.publish("tree", ball + 40.5):
        yield
    assert trimesh.load_mesh(tmp_path / "tree.ply").volume == pytest.approx(4.19 * 8**3, rel=0.02)


def test_the_manuals_c_program_builds_with_pkg_config(shell, tree, tmp_path):
    (tmp_path / "mesh.c").write_text(dict(blocks("docs/c.md"))["c"])
    shell("cc -std=c99 -Wall -Werror mesh.c $(pkg-config --cflags --libs cubrick) && ./a.out")


def build_with_cmake(shell, folder, code, linking):
    (folder / "app.cpp").write_text(code)
    project = "cmake_minimum_required(VERSION 4.4)\nproject(app CXX)\nadd_executable(app app.cpp)\n"
    (folder / "CMakeLists.txt").write_text(project + linking)
    shell("cmake -B out -G Ninja -DCMAKE_PREFIX_PATH=$PWD/prefix && cmake --build out")


def test_the_readmes_program_builds_with_find_package(shell, tree, tmp_path):
    include, statements = dict(blocks("README.md"))["cpp"].split("\n", 1)
    build_with_cmake(shell, tmp_path, f"{include}\nint main() {{{statements}}}", blocks("docs/building.md")[1][1])
    shell("out/app")


def test_the_manuals_mpi_program_builds_and_the_core_needs_no_mpi(shell, tree, tmp_path):
    manual = dict(blocks("docs/mpi.md"))
    build_with_cmake(shell, tmp_path, manual["cpp"], manual["cmake"])
    shell(f"cubrick convert live:tree -o tree.nii && '{ROOT}/tests/mpi/run' 2 out/app")
    assert "libmpi" not in shell('ldd "$LIB/libcubrick.so" prefix/bin/cubrick')


def test_the_shared_library_exports_only_its_public_interface(shell):
    symbols = shell('nm -DCj --defined-only "$LIB/libcubrick.so"').splitlines()
    headers = "".join(path.read_text() for path in ROOT.glob("include/cubrick/**/*.*"))
    assert {name for name in symbols if name.startswith("cubrick_")} == set(re.findall(r"\b(cubrick_\w+)\(", headers))
    for symbol in symbols:
        name = re.search(r"^cubrick_\w+|cubrick::(?:detail::)?(\w+)", symbol)
        assert name and (not name[1] or re.search(rf"(class|struct) {name[1]}\b[^;]|\b{name[1]}[(<]", headers)), symbol


def test_the_guides_run(shell, tmp_path):
    for language, code in blocks("docs/guides.md"):
        (tmp_path / "guide").write_text(code)
        shell(f"'{sys.executable}' guide" if language == "python" else code)
    assert trimesh.load_mesh(tmp_path / "scan.stl").is_watertight
    assert (tmp_path / "heat-11.png").exists()
