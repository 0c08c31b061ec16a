"""The comparisons for a machine without a GPU."""

import os
import resource
import statistics
from collections.abc import Iterator
from pathlib import Path

from measure import Row, Setting, report_of, wall_seconds
from workshop import FFMPEG, H264

FRAMES: int = 240


def convert(setting: Setting) -> Iterator[Row]:
    zscale: str = "zscale=min=709:rin=limited:cin=left:r=full:filter=bilinear:dither=none,format=gbrp"
    for pixel_format in ("yuv420p", "nv12"):
        clip: Path = setting.workshop.raw(1920, 1080, pixel_format, FRAMES)
        read: list[object] = ["-threads", 1, "-f", "rawvideo", "-pix_fmt", pixel_format, "-s", "1920x1080", "-i", clip]
        # Both are told the size and the format.
        options: str = f"--size 1920x1080 --format {pixel_format} -q --backend cpu --to rgb24 -o -"
        command: list[object] = [setting.lumaplay, "convert", clip, *options.split()]
        # A second thread reads ahead, and must not have a core of its own.
        pinned: list[object] = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
        alone: float = FRAMES / wall_seconds([*pinned, *command, "--threads", 1])
        # zimg has no packed formats, so FFmpeg packs for it. Being let off that is its best case.
        for peer, filters in (("zscale", f"{zscale},format=rgb24"), ("zscale, left planar", zscale)):
            write: list[object] = ["-vf", filters, "-f", "null", "-"]
            seconds: float = wall_seconds([*pinned, *FFMPEG, "-filter_threads", 1, *read, *write])
            yield Row(f"{pixel_format} to RGB24, 1080p, one core", "fps", alone, peer, FRAMES / seconds)
        yield Row(f"The same on {os.cpu_count()} cores", "fps", FRAMES / wall_seconds(command), "one core", alone)


def window(setting: Setting) -> Iterator[Row]:
    """Needs a display with software OpenGL, on which both windows fit at the video's size."""
    clip: Path = setting.workshop.clip(H264, 60, FRAMES)
    command: list[object] = [setting.lumaplay, clip, "--untimed", "--quit-at-end", "--backend", "cpu", "--json", "-q"]
    ours: float = statistics.median(report_of(*command, "--config", "/dev/null")["fps"] for _ in range(3))
    settings: str = "--no-config --really-quiet --untimed --framedrop=no --no-osc --vo=gpu --gpu-sw"
    mpv: list[object] = ["mpv", *settings.split(), "--scale=bilinear", "--cscale=bilinear", "--dither-depth=no", clip]
    # Like ours, its rate leaves out start-up and the first 20 frames.
    theirs: float = (FRAMES - 20) / (wall_seconds(mpv, 3) - wall_seconds([*mpv, "--frames=20"], 3))
    yield Row(f"Playing {H264.name} in a window, on Mesa", "fps", ours, "mpv", theirs)


def long_film(setting: Setting) -> Iterator[Row]:
    """It takes 10 GB of disk. mpv draws nothing, which spares it the start of OpenGL."""
    noise: list[str] = ["-f", "lavfi", "-i", "testsrc2=s=1920x1080:r=24:d=10,noise=alls=12:allf=t"]
    encode: list[str] = [*H264.encoder.split(), "-g", "48", "-b:v", "30M", "-maxrate", "30M", "-bufsize", "30M"]
    piece: Path = setting.workshop.make("grain.mkv", [*FFMPEG, *noise, *encode])
    film: Path = setting.workshop.make("film.mkv", [*FFMPEG, "-stream_loop", "251", "-i", str(piece), "-c", "copy"])

    def cold(command: list[object]) -> tuple[float, float]:
        """The milliseconds until it has ended, and the megabytes that it read from the disk."""
        with film.open("rb") as file:
            os.fsync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        blocks: int = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
        seconds: float = wall_seconds(command, 1)
        return 1000 * seconds, (resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock - blocks) * 512 / 1e6

    commands: list[list[object]] = [
        [setting.lumaplay, film, "--start", "35:01", "--headless", "--paused", "-q", "--config", "/dev/null"],
        ["mpv", film, "--start=35:01", "--frames=1", "--vo=null", "--no-config", "--really-quiet"],
    ]
    ours, theirs = ([*map(statistics.median, zip(*(cold(command) for _ in range(5))))] for command in commands)
    what: str = f"Opening {film.stat().st_size / 1e9:.1f} GB of Matroska at 35:01, from a cold cache"
    yield Row(what, "ms", ours[0], "mpv", theirs[0])
    yield Row("The same, read from the disk", "MB", ours[1], "mpv", theirs[1])
