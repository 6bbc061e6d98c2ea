"""Runs the command line against other libraries' readers and writers."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


class Cubrick:
    def __init__(self, folder):
        self.program = Path(os.environ.get("CUBRICK_BUILD", "build"), "bin/cubrick").resolve()
        self.folder = folder

    def run(self, *words):
        return subprocess.run([self.program, *map(str, words)], capture_output=True, text=True, check=False)

    def __call__(self, *words):
        result = self.run(*words, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def values(self, path, *options):
        """Slowest axis first."""
        self("convert", path, *options, "-o", self.folder / "values.npy")
        return np.load(self.folder / "values.npy")

    def refusal(self, path, *options):
        result = self.run("info", path, *options)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.stderr
        return result.stderr


@pytest.fixture
def cubrick(tmp_path):
    return Cubrick(tmp_path)


@pytest.fixture
def noise():
    generator = np.random.default_rng(7)

    def make(shape, dtype="uint16"):
        if np.dtype(dtype).kind == "f":
            return generator.normal(0, 100, shape).astype(dtype)
        if np.dtype(dtype).kind == "b":
            return generator.random(shape) < 0.5
        limits = np.iinfo(dtype)
        return generator.integers(max(limits.min, -(2**53)), min(limits.max, 2**53), shape, endpoint=True).astype(dtype)

    return make
