"""Drives the player's window with random actions, and fails if what the process holds grows.

Every frame of the clips shows its file and number as stripes. The next action waits until the screen has the frame
that the last one must lead to, so none is merged or lost. Run it through scripts/soak.
"""

import argparse
import ctypes
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from ctypes import byref, c_char_p, c_int, c_uint, c_ulong, c_void_p
from pathlib import Path

FRAMES = 300
RATE = 25
STRIPES = 16
CLIPS: dict[str, tuple[str, str]] = {
    "h264.mp4": ("640:360", "-f lavfi -i anullsrc=d=12 -c:v libx264 -preset veryfast -g 15"),
    "nv12_320x180.nv12": ("320:180", "-pix_fmt nv12 -f rawvideo"),
    "hevc.mkv": (
        "512:288",
        "-pix_fmt yuv420p10le -c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=15",
    ),
    "yuv422.y4m": ("256:144", "-pix_fmt yuv422p"),
    "mpeg2.ts": ("384:216", "-c:v mpeg2video -bf 2 -g 12 -q:v 4"),
}
# Far enough apart that a picture left over from another width reads wrongly.
WIDTHS = (320, 368, 424, 488)
MOVES: dict[str, int] = {
    "period": 1,
    "comma": -1,
    "Shift_L+Right": RATE,
    "Shift_L+Left": -RATE,
    "Right": 5 * RATE,
    "Left": -5 * RATE,
    "End": FRAMES,
    "Home": -FRAMES,
}
SHARES: dict[str, int] = {"seek": 45, "step": 45, "resize": 8, "file change": 2}
SAMPLES = 20
# How far each may rise. Over a full run, 16 MiB is about 3 KiB an action.
ALLOWED: dict[str, int] = {"host MiB": 16, "GPU MiB": 16, "threads": 0, "descriptors": 0}
PATIENCE = 60.0


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE).stdout


def code_of(file: int, frame: int) -> int:
    """A bit for each stripe, from the left. The last is always white."""
    return frame | file << 10 | 1 << (STRIPES - 1)


def make_clips(folder: Path) -> None:
    for file, (name, (size, options)) in enumerate(CLIPS.items()):
        luma = f"16+219*mod(floor((N+{code_of(file, 0)})/pow(2,X)),2)"
        source = f"color=s={STRIPES}x2:r={RATE},trim=end_frame={FRAMES},format=yuv420p"
        graph = f"{source},geq=lum='{luma}':cb=128:cr=128,scale={size}:flags=neighbor,setsar=1"
        output_of("ffmpeg", "-nostdin", "-v", "error", "-f", "lavfi", "-i", graph, *options.split(), str(folder / name))


class Window:
    """Calls the two libraries that xdotool is built on, as starting it for each action takes longer than the action."""

    def __init__(self, pid: int) -> None:
        found = output_of("xdotool", "search", "--sync", "--all", "--onlyvisible", "--pid", str(pid), "--name", "luma")
        output_of("xdotool", "windowfocus", "--sync", found.split()[0])
        self.x11, self.xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self.x11.XOpenDisplay.restype = self.x11.XGetImage.restype = c_void_p
        self.x11.XStringToKeysym.restype = c_ulong
        self.display, self.id = c_void_p(self.x11.XOpenDisplay(None)), c_ulong(int(found.split()[0]))

    def press(self, chord: str) -> None:
        symbols = [c_ulong(self.x11.XStringToKeysym(c_char_p(name.encode()))) for name in chord.split("+")]
        keys = [self.x11.XKeysymToKeycode(self.display, symbol) & 0xFF for symbol in symbols]
        for key, is_down in [(key, True) for key in keys] + [(key, False) for key in reversed(keys)]:
            self.xtest.XTestFakeKeyEvent(self.display, key, is_down, c_ulong(0))
        self.x11.XFlush(self.display)

    def size(self) -> tuple[int, int]:
        width, height, unused = c_uint(), c_uint(), byref(c_ulong())
        self.x11.XGetGeometry(
            self.display, self.id, unused, unused, unused, byref(width), byref(height), unused, unused
        )
        return width.value, height.value

    def resize(self, width: int, height: int) -> None:
        self.x11.XResizeWindow(self.display, self.id, width, height)
        deadline = time.monotonic() + PATIENCE
        while self.size() != (width, height):
            if time.monotonic() > deadline:
                sys.exit("the window manager does not let the window be resized")

    def code(self) -> int:
        """What the stripes across the middle of the window say."""
        (width, height), all_planes, whole_pixels = self.size(), c_ulong(0xFFFFFFFF), c_int(2)
        row = c_void_p(self.x11.XGetImage(self.display, self.id, 0, height // 2, width, 1, all_planes, whole_pixels))
        middles = [(2 * stripe + 1) * width // (2 * STRIPES) for stripe in range(STRIPES)]
        bits = [int(self.x11.XGetPixel(row, x, 0)) >> 15 & 1 for x in middles]
        self.x11.XDestroyImage(row)
        return sum(bit << stripe for stripe, bit in enumerate(bits))


class Soak:
    def __init__(self, pid: int, seed: int) -> None:
        self.pid, self.window, self.random = pid, Window(pid), random.Random(seed)
        self.file, self.frame, self.width = 0, 0, 0
        self.done: Counter[str] = Counter()
        self.resize(WIDTHS[0])

    def wait_for_screen(self, action: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while (shown := self.window.code()) != code_of(self.file, self.frame):
            if time.monotonic() > deadline:
                sys.exit(f"after {action}, the screen has {shown:#x}, not frame {self.frame} of file {self.file}")
            time.sleep(0.0003)

    def target_of(self, key: str) -> int:
        return min(max(self.frame + MOVES[key], 0), FRAMES - 1)

    def move(self, key: str) -> None:
        self.frame = self.target_of(key)
        self.window.press(key)
        self.wait_for_screen(key)

    def resize(self, width: int) -> None:
        # Taller than the picture, which then fills the width.
        self.width = width
        self.window.resize(width, self.random.randint(width * 3 // 4, width))
        self.wait_for_screen("a resize")

    def change_file(self, step: int) -> None:
        self.file, self.frame = (self.file + step) % len(CLIPS), 0
        self.window.press("Shift_L+period" if step > 0 else "Shift_L+comma")
        self.wait_for_screen("a file change")

    def act(self) -> None:
        """Does one thing that changes the picture."""
        (kind,) = self.random.choices(list(SHARES), list(SHARES.values()))
        if kind == "resize":
            self.resize(self.random.choice([width for width in WIDTHS if width != self.width]))
        elif kind == "file change":
            self.change_file(self.random.choice([-1, 1]))
        else:
            keys = [key for key, frames in MOVES.items() if (abs(frames) == 1) == (kind == "step")]
            self.move(self.random.choice([key for key in keys if self.target_of(key) != self.frame]))
        self.done[kind] += 1

    def sample(self, on_gpu: bool) -> dict[str, int]:
        """What the player holds, always on the same file and with a full cache."""
        while self.file != 0:
            self.change_file(1 if 2 * self.file > len(CLIPS) else -1)
        self.resize(WIDTHS[0])
        for key in ["End", "Left", "Home", *["Shift_L+Right"] * 4]:
            self.move(key)
        process = Path(f"/proc/{self.pid}")
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        held = {
            "host MiB": int(status["VmRSS"].split()[0]) // 1024,
            "threads": int(status["Threads"]),
            "descriptors": len(os.listdir(process / "fd")),
        }
        if on_gpu:
            used = output_of("nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits")
            held["GPU MiB"] = sum(map(int, used.split()))
        return held


def is_flat(samples: list[dict[str, int]]) -> bool:
    """Leaves out the first quarter, in which caches fill. Passing peaks do not count: a leak raises the troughs."""
    quarter, verdicts = len(samples) // 4, []
    for name in samples[0]:
        values = [sample[name] for sample in samples]
        early, late = sorted(values[quarter : 2 * quarter])[quarter // 2], min(values[-quarter:])
        verdicts.append(late - early <= ALLOWED[name])
        print(f"{name:12} {early:5} -> {late:5}  {'flat' if verdicts[-1] else 'GROWS'}  {values}")
    return all(verdicts)


def run(player: subprocess.Popen[bytes], arguments: argparse.Namespace) -> bool:
    soak, samples, started = Soak(player.pid, arguments.seed), [], time.monotonic()
    for part in range(1, SAMPLES + 1):
        deadline = started + arguments.seconds * part / SAMPLES
        while soak.done.total() < arguments.actions * part / SAMPLES and time.monotonic() < deadline:
            soak.act()
        samples.append(soak.sample(arguments.route != "upload"))
        print(f"{soak.done.total():6} actions, {time.monotonic() - started:4.0f} s: {samples[-1]}", file=sys.stderr)
    soak.window.press("q")
    summary = json.loads(player.communicate(timeout=PATIENCE)[0])
    print(f"{soak.done.total()} actions in {time.monotonic() - started:.0f} s: {dict(soak.done)}")
    print(", ".join(f"{key} {summary[key]}" for key in ["route", "decoder", "frames_shown", "gl_errors"]))
    return is_flat(samples) and player.returncode == 0 and summary["gl_errors"] == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument(
        "--route", choices=["upload", "interop", "readback"], default="upload", help="upload is the CPU"
    )
    parser.add_argument("--actions", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="do fewer actions rather than take longer")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        make_clips(Path(folder))
        # The cache holds a part of each clip, so that frames are decoded and evicted all the time.
        options = ["--paused", "--loop", "--json", "--quiet", "--cache", "16MiB", "--route", arguments.route]
        no_vsync = {"vblank_mode": "0", "__GL_SYNC_TO_VBLANK": "0"}
        environment = os.environ | no_vsync | {"XDG_CONFIG_HOME": folder, "WINIT_X11_SCALE_FACTOR": "1"}
        environment.pop("WAYLAND_DISPLAY", None)
        command = [os.path.abspath(os.environ["LUMAPLAY_BIN"]), *options, *CLIPS]
        player = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE)
        try:
            sys.exit(0 if run(player, arguments) else 1)
        finally:
            player.kill()


if __name__ == "__main__":
    main()
