"""The tests use whichever `lumaplay` package and program are installed, and the C library under LUMAPLAY_PREFIX."""

import os
import subprocess
import uuid

import pytest
from support import ffmpeg


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="also run the tests that need an NVIDIA GPU")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs an NVIDIA GPU")
    os.environ["LUMAPLAY_SHOW"] = "quiet"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not item.config.getoption("--gpu"):
        pytest.skip("needs an NVIDIA GPU and --gpu")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def name():
    """A live name that no other test has."""
    return uuid.uuid4().hex


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """60 frames of 320x180 at 30 a second, tagged as BT.709."""
    path = tmp_path_factory.mktemp("clips") / "clip.mp4"
    ffmpeg("-f lavfi -i testsrc2=s=320x180:r=30:d=2 -pix_fmt yuv420p -colorspace bt709 -color_range tv -g 12", path)
    return path


@pytest.fixture
def start(tmp_path):
    """Starts programs in the test's folder, and kills them after it."""
    started = []

    def start(*command, **keywords):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([str(word) for word in command], cwd=tmp_path, **(pipes | keywords)))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def display(start, device):
    """A GPU's window must be on the machine's own display."""
    if device == "cuda":
        return os.environ["DISPLAY"]
    return ":" + start("Xvfb", "-displayfd", 1, "-screen", 0, "1400x900x24").stdout.readline().strip()
