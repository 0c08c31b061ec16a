"""The C library as it is installed. With the CUDA toolkit at hand, the examples work on the GPU."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import lumaplay
import numpy as np
import pytest
from support import random_nv12, wait_for_log

HERE = Path(__file__).parent


def run(*command, **keywords):
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, **keywords).stdout


@pytest.fixture(scope="module")
def prefix():
    return os.environ.get("LUMAPLAY_PREFIX") or pytest.skip("LUMAPLAY_PREFIX names no C library")


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("examples")
    compiler = shutil.which("nvcc") if pytestconfig.getoption("--gpu") else None
    options = (
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DCMAKE_CUDA_COMPILER={compiler or 'NOTFOUND'}",
        "-DCMAKE_BUILD_TYPE=Release",
    )
    run("cmake", "-S", HERE.parent / "c" / "examples", "-B", folder, *options)
    run("cmake", "--build", folder, "--parallel")
    return folder


def test_every_function_through_pkg_config(prefix, clip, tmp_path):
    flags = run(
        "pkg-config", "--cflags", "--libs", "lumaplay", env=os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    )
    run("cc", "-std=c11", "-Wall", "-Wextra", "-Werror", HERE / "checks.c", *flags.split(), "-o", tmp_path / "checks")
    run(tmp_path / "checks", clip, tmp_path / "out.bin")
    options = {"chroma": "nearest", "to": "rgbpf32le", "width": 32, "filter": "bicubic", "mean": (0.5, 0.25, 0)}
    assert (tmp_path / "out.bin").read_bytes() == np.asarray(lumaplay.Video(clip, **options)[7]).tobytes()


def test_the_example_converts_a_decoders_surface(examples, tmp_path):
    nv12 = random_nv12(642, 362)
    run(examples / "nv12_to_rgb", "642", "362", tmp_path / "rgb24", tmp_path / "argb", input=nv12.tobytes())
    for to in "rgb24", "argb":
        assert (tmp_path / to).read_bytes() == np.asarray(
            lumaplay.convert(nv12, "nv12", matrix="bt709", to=to)
        ).tobytes()


def test_the_faulty_kernel_is_diagnosed_live_and_by_itself(examples, start):
    diagnoser = wait_for_log(start("lumaplay", "diagnose", "live:nv12", "live:rgb", "--json"), "waiting for a program")
    example = start(examples / "faulty_kernel", 3)
    assert example.communicate(timeout=60)[0].startswith("Wrong: BT.601 for BT.709\n") and example.returncode == 1
    assert json.loads(diagnoser.communicate(timeout=60)[0])["headline"] == "Wrong: BT.601 for BT.709"
