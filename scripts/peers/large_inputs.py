"""Time and memory for each kind of input at ten times its usual size."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import Command, Row, Setting, words
from workshop import FFMPEG, RATE, Video

SMALL: Video = Video("180p H.264", 320, 180, "-pix_fmt yuv420p -c:v libx264 -preset veryfast")
FIRST_PICTURE: list[str] = ["--headless", "--paused", "--no-audio", "--config", "/dev/null"]


def cost_of(command: Command) -> tuple[float, float]:
    """Milliseconds from start to exit, and the peak of resident megabytes."""
    started: float = time.perf_counter()
    process: subprocess.Popen[bytes] = subprocess.Popen(words(command), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{words(command)} failed")
    return 1000 * (time.perf_counter() - started), usage.ru_maxrss * 1024 / 1e6


def sparse(path: Path, header: bytes, length: int) -> Path:
    with path.open("wb") as file:
        file.write(header)
        file.truncate(len(header) + length)
    return path


def large_inputs(setting: Setting) -> Iterator[Row]:
    folder: Path = setting.workshop.folder
    short: Path = setting.workshop.clip(SMALL, 60, 2 * RATE)

    def film(hours: int) -> Command:
        return ["info", setting.workshop.clip(SMALL, 60, hours * 3600 * RATE, "50k")]

    def raw(gigabytes: int) -> Command:
        frame: int = 1920 * 1080 * 3 // 2
        return [sparse(folder / "sparse_1920x1080.nv12", b"", gigabytes * 10**9 // frame * frame), *FIRST_PICTURE]

    def array(frames: int) -> Command:
        fields: str = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({frames}, 3, 224, 224)}}"
        header: bytes = b"\x93NUMPY\x01\x00\x76\x00" + f"{fields:117}\n".encode()
        return [sparse(folder / "sparse.npy", header, frames * 3 * 224 * 224 * 4), *FIRST_PICTURE]

    def subtitles(cues: int) -> Command:
        stamps: list[str] = [time.strftime("%H:%M:%S", time.gmtime(second)) for second in range(cues)]
        path: Path = folder / "many.srt"
        path.write_text("".join(f"{at + 1}\n{it},000 --> {it},900\nLine {at}\n\n" for at, it in enumerate(stamps)))
        return [short, "--sub-file", path, *FIRST_PICTURE]

    def episodes(count: int) -> Command:
        series: Path = folder / f"series-{count}"
        if not series.exists():
            series.mkdir()
            for number in range(count):
                (series / f"episode {number}.mp4").hardlink_to(short)
        return [series, *FIRST_PICTURE]

    def encodes(count: int) -> Command:
        return ["compare", short, *[setting.workshop.clip(SMALL, 60, 2 * RATE, "200k")] * count, "--min-psnr", 0]

    def late_encode(frames: int) -> Command:
        whole: Path = setting.workshop.clip(SMALL, 60, frames, "200k")
        late: Path = setting.workshop.make(f"late-{frames}.mp4", [*FFMPEG, "-ss", "1", "-i", str(whole), "-c", "copy"])
        return ["compare", setting.workshop.clip(SMALL, 60, frames), late, "--min-psnr", 0, "--allow-unpaired"]

    cases: list[tuple[str, Callable[[int], Command], int]] = [
        ("info of {} hour(s) at 60 fps", film, 1),
        ("First picture of {} GB of raw 1080p", raw, 10),
        ("First picture of {} tensors in .npy", array, 1000),
        ("First picture with {} subtitles", subtitles, 2000),
        ("First picture of a folder of {} files", episodes, 200),
        ("compare of {} encodes", encodes, 3),
        ("compare of {} frames with a late start", late_encode, 1200),
    ]
    for what, command, usual in cases:
        small, large = (cost_of([setting.lumaplay, *command(size), "--quiet"]) for size in (usual, 10 * usual))
        for unit, of_large, of_small in zip(("ms", "MB"), large, small):
            yield Row(what.format(10 * usual), unit, of_large, f"with {usual}", of_small)
