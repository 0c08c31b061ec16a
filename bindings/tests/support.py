"""Expected values that owe nothing to lumaplay, and ways to run programs."""

import json
import socket
import subprocess
import time

import numpy as np
import pytest

PATIENCE = 60


def ffmpeg(options, *paths):
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *options.split(), *map(str, paths)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def decoded(path, width, height):
    """Every frame as (H * 3 // 2, W) in NV12."""
    raw = ffmpeg(f"-noautorotate -i {path} -pix_fmt nv12 -f rawvideo -")
    return np.frombuffer(raw, np.uint8).reshape(-1, height * 3 // 2, width)


def random_nv12(width, height, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height * 3 // 2, width), np.uint8)


def bt709(nv12):
    """ITU-T H.273 for limited range, with each pixel taking its own block's chroma. It is clipped and not rounded."""
    height = len(nv12) * 2 // 3
    y = (nv12[:height] - 16.0) / 219
    u, v = ((nv12[height:, at::2].repeat(2, 0).repeat(2, 1) - 128.0) / 224 for at in (0, 1))
    red, blue = y + 2 * (1 - 0.2126) * v, y + 2 * (1 - 0.0722) * u
    return np.stack([red, (y - 0.2126 * red - 0.0722 * blue) / 0.7152, blue], -1).clip(0, 1)


def host(tensor):
    return np.asarray(tensor.cpu())


def placed(array, device):
    return pytest.importorskip("torch").tensor(array, device="cuda") if device == "cuda" else array


def wait_for(attempt):
    deadline = time.monotonic() + PATIENCE
    while not (result := attempt()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def wait_for_log(process, words):
    lines = []
    while not lines or words not in lines[-1]:
        lines.append(process.stderr.readline())
        assert lines[-1], f"'{words}' is not in {lines}"
    return process


class Remote:
    """A client of --input-ipc-server."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        wait_for(lambda: self.socket.connect_ex(str(path)) == 0)
        self.lines = self.socket.makefile()

    def __call__(self, *command):
        self.socket.sendall(json.dumps({"command": command}).encode() + b"\n")
        return next(reply for reply in map(json.loads, self.lines) if "error" in reply).get("data")
