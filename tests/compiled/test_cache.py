"""A copy of the package with two small modules added, run as users would run one release after another."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tracker
from tracker.fit.state import pose

INNER = (
    "from tracker.compiled.jit import subkernel\nGAIN = {}\n@subkernel\ndef scaled(x):\n    return GAIN * x\n"
)
OUTER = (
    "from tracker.compiled.jit import kernel\nfrom tracker.inner import scaled\n"
    "@kernel\ndef run(x):\n    return scaled(x)\n"
)
SCRIPT = "import logging; logging.basicConfig(level='INFO'); from tracker.outer import run; print(run(7))"


@pytest.fixture
def package(tmp_path):
    copy = tmp_path / "tracker"
    shutil.copytree(
        Path(tracker.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__", "*.model")
    )
    (copy / "inner.py").write_text(INNER.format(2))
    (copy / "outer.py").write_text(OUTER)
    return copy


def run(package, before="", **variables):
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", before + SCRIPT]
    done = subprocess.run(
        command, cwd=package.parent, env=environment, capture_output=True, text=True, check=True
    )
    return int(done.stdout), done.stderr


@pytest.mark.slow
def test_a_change_in_another_file_is_compiled_and_the_old_code_is_removed(package):
    assert "Compiling" in run(package)[1]
    assert run(package) == (14, "")
    (package / "inner.py").write_text(INNER.format(3))
    assert run(package)[0] == 21
    assert len(list(package.rglob("*.kernel"))) == 1


@pytest.mark.slow
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-900] + bytes(400) + data[-500:]])
def test_a_damaged_cache_is_compiled_again_and_mended(package, damage):
    run(package)
    (path,) = package.rglob("*.kernel")
    path.write_bytes(damage(path.read_bytes()))
    assert run(package)[0] == 14
    assert run(package) == (14, "")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's file size limit and cache folders")
@pytest.mark.parametrize("trouble", ["full", "unwritable"])
def test_a_cache_that_cannot_be_written_is_said_once_and_stops_nothing(package, trouble):
    if trouble == "full":
        value, said = run(package, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99)); ")
    else:
        (package / "__pycache__").touch()
        value, said = run(package, XDG_CACHE_HOME=str(package / "__pycache__"))
    assert (value, said.count("cannot be saved")) == (14, 1)


@pytest.mark.slow
def test_numba_still_finds_its_blas_for_the_host_program():
    script = "import tracker.compiled.jit, numba.np.arraymath as math; assert math._HAVE_BLAS"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_python_can_call_a_subkernel():
    mean = np.complex64([1, -1, 1j, -1j])
    assert pose(mean * np.complex64(2j) + np.complex64(5), mean) == (2j, 5)
