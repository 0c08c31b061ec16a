"""Runs the examples of the README and the manual, and follows their links. Rust's examples are doctests."""

import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import lumaplay
import numpy as np
import pytest
from support import PATIENCE, Remote, bt709, ffmpeg, random_nv12, wait_for

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
# These build, install or measure, which takes minutes and changes the machine.
BUILDS = re.compile(r"(\w+=\S+ )*(scripts/|cargo |sudo |pip |micromamba |cmake |build/|python tests/)")
SLOW = re.compile(r"lumaplay (verify|bench)")
# A player would wait for its user, so it gets no window and ends by itself.
PLAYER_ENDS = """lumaplay() {
  case $1 in
    info | convert | compare | diagnose | verify | doctor | bench | completions) command lumaplay "$@" ;;
    *) command lumaplay "$@" $([[ $* == *--headless* ]] || echo --headless --untimed) ;;
  esac
}"""
OWN_TESTS = ("live.md", "remote-control.md")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = re.sub(r"(\\|&&)\n", " ", "".join(blocks(page, "sh"))).splitlines()
    return [line for line in lines if not BUILDS.match(line)]


def each_page(with_examples):
    pages = [page for page in PAGES if page.name not in OWN_TESTS and with_examples(page)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def shell(command):
    words = ["bash", "-o", "pipefail", "-c", f"{PLAYER_ENDS}\n{command}"]
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300, check=False)


def succeed(command):
    result = shell(command)
    assert result.returncode == 0, f"{command}\n{result.stderr}"


def without_figures(text):
    """The figures depend on the version of the encoder."""
    return re.sub(r"\d+(\.\d+)?", "N", text).split()


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, clip):
    """The files that the examples take for granted."""
    monkeypatch.chdir(tmp_path)
    for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    Path("assets").symlink_to(ROOT / "assets")
    for name in ("clip.mp4", "film.mp4", "film.mkv", "high.mp4"):
        shutil.copy(clip, name)
    cue = "1\n00:00:00,000 --> 00:00:02,000\nПривет\n"
    Path("old.srt").write_text(cue, "cp1251")
    for language in ("en", "ru"):
        Path(f"film.{language}.srt").write_text(cue, "utf-8")
    with open("sensor.raw", "wb") as sensor:
        sensor.truncate(4056 * 3040 * 3 // 2)


@each_page(lambda page: commands(page) or blocks(page, "console"))
def test_commands_succeed_and_print_what_the_page_shows(page):
    if page.name == "README.md":
        ffmpeg("-i clip.mp4 -crf 26 low.mp4")
        succeed("lumaplay convert pattern:diagnostic -o out.rgb")
    for session in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
            result = shell(command)
            assert result.returncode in ((0, 1) if shown else (0,)), f"{command}\n{result.stderr}"
            assert without_figures(result.stdout) == without_figures(shown)
    for command in commands(page):
        if "LUMAPLAY_ALL_CASES" in os.environ or not SLOW.match(command):
            succeed(command)


@each_page(lambda page: blocks(page, "python"))
def test_python_runs(page, device, monkeypatch):
    # NumPy's from_dlpack stands in for PyTorch's on the CPU, which saves installing gigabytes.
    torch = pytest.importorskip("torch") if device == "cuda" else SimpleNamespace(from_dlpack=np.from_dlpack, Tensor=())
    monkeypatch.setitem(sys.modules, "torch", torch)

    def my_function(nv12):
        return np.rint(255 * bt709(nv12)).astype(np.uint8)

    nv12 = random_nv12(64, 48)
    names = {"lumaplay": lumaplay, "torch": torch, "nv12": nv12, "mine": my_function(nv12), "my_function": my_function}
    for block in blocks(page, "python"):
        exec(block.replace('"cuda"', f'"{device}"'), names)  # noqa: S102
    assert len(names["video"]) == 60


@each_page(lambda page: blocks(page, "toml"))
def test_config_files_load(page):
    for block in blocks(page, "toml"):
        Path("config.toml").write_text(block)
        result = shell("command lumaplay --config config.toml --list-keys")
        assert (result.returncode, result.stderr) == (0, "")


@each_page(lambda page: blocks(page, "c"))
def test_c_compiles_and_runs(page):
    prefix = os.environ.get("LUMAPLAY_PREFIX") or pytest.skip("LUMAPLAY_PREFIX names no C library")
    for block in blocks(page, "c"):
        include, body = block.split("\n", 1)
        buffers = "enum { w = 64, h = 48, pitch = 128 }; static char y[pitch * h], uv[pitch * h / 2], out[3 * w * h];"
        Path("a.c").write_text(f"#include <stdio.h>\n{include}\nint main() {{ {buffers} void *stream = 0; {body} }}")
        flags = f"$(PKG_CONFIG_PATH={prefix}/lib/pkgconfig pkg-config --cflags --libs lumaplay)"
        result = shell(f"cc -Wall -Werror a.c {flags} && LD_LIBRARY_PATH={prefix}/lib:$LD_LIBRARY_PATH ./a.out")
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_commands_for_live_pictures_read_a_running_program(start):
    nv12 = random_nv12(64, 48)
    rgb = np.rint(255 * bt709(nv12)).astype(np.uint8)
    ffmpeg("-f lavfi -i testsrc2=s=64x48:r=50:d=60 -pix_fmt yuv444p reference.y4m")
    done = threading.Event()

    def program():
        while not done.wait(0.02):
            lumaplay.show(nv12, name="in", format="nv12", matrix="bt709", range="limited")
            lumaplay.show(rgb, name="out")

    writer = threading.Thread(target=program)
    writer.start()
    try:
        window, diagnose, compare, convert = (line.split("#")[0].split() for line in commands(ROOT / "docs/live.md"))
        assert start(*diagnose).wait(PATIENCE) == 0
        assert start(*convert).wait(PATIENCE) == 0
        assert ffmpeg("-i out.png -pix_fmt rgb24 -f rawvideo -") == rgb.tobytes()
        # These two run for as long as the program does.
        for process in (start(*window, "--headless"), start(*compare)):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1)
    finally:
        done.set()
        writer.join()


def test_the_remote_clients_drive_the_player(start, tmp_path):
    page, socket = ROOT / "docs/remote-control.md", str(tmp_path / "socket")
    serve, seek, toggle = (line.replace("/tmp/lumaplay.socket", socket) for line in commands(page))
    player = start(*serve.removesuffix("&").split(), "--headless")
    remote = Remote(socket)
    succeed(seek)
    # socat waits only half a second for its reply.
    wait_for(lambda: remote("get_property", "time-pos") == 1.5)
    remote("set_property", "speed", 0.0625)
    remote("seek", 0, "absolute")
    succeed(toggle)
    wait_for(lambda: remote("get_property", "pause") is False)
    (client,) = blocks(page, "python")
    subprocess.run([sys.executable, "-c", client.replace("/tmp/lumaplay.socket", socket)], check=True, timeout=PATIENCE)
    assert len(list(tmp_path.glob("*.png"))) == 1
    assert player.poll() is None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], path
