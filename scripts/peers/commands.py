"""Whole processes as a user runs them, beside FFmpeg on every core."""

import ctypes
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import Report, Row, Setting, report_of, wall_seconds, words
from on_gpu import bench, headless
from workshop import FFMPEG, H264, HEVC, RATE, Video

FRAMES: dict[Video, int] = {H264: 6000, HEVC: 2400}
PNGS: int = 600
SMALL_CARD_BYTES: int = 3 << 29
SMALL_CARD_FRAMES: int = 10 * RATE


def pair(setting: Setting, video: Video, frames: int) -> tuple[Path, Path]:
    return setting.workshop.clip(video, 60, frames, "16M"), setting.workshop.clip(video, 60, frames, "4M")


def compare_rate(setting: Setting, a: Path, b: Path, frames: int, *options: object) -> float:
    return frames / wall_seconds([setting.lumaplay, "compare", a, b, "--min-psnr", 0, "-q", *options], 3)


def png_rates(setting: Setting, clip: Path, frames: int, *options: object) -> tuple[float, float]:
    """Ours, and FFmpeg's."""
    with tempfile.TemporaryDirectory(dir=setting.workshop.folder) as folder:
        ours: list[object] = [setting.lumaplay, "convert", clip, "--frames", f"0-{frames - 1}", "-q", "--force"]
        theirs: list[object] = [*FFMPEG, "-i", clip, "-frames:v", frames, "-pix_fmt", "rgb24"]
        return (
            frames / wall_seconds([*ours, *options, "-o", f"{folder}/%d.png"], 3),
            frames / wall_seconds([*theirs, f"{folder}/%d.png"], 1),
        )


def gpu_commands(setting: Setting) -> Iterator[Row]:
    for video, frames in FRAMES.items():
        a, b = pair(setting, video, frames)
        engines: float = bench(setting, a)["decode_convert_fps"]
        pairs: float = compare_rate(setting, a, b, frames)
        yield Row(f"compare, {video.name}", "pairs/s", pairs, "what the engines allow", engines / 2)

        ours: float = frames / wall_seconds([setting.lumaplay, "convert", a, "--to", "rgb24", "-q", "-o", "-"], 3)
        theirs: float = frames / wall_seconds([*FFMPEG, "-i", a, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"], 1)
        yield Row(f"convert to RGB24, {video.name}", "fps", ours, "FFmpeg", theirs)

        ours, theirs = png_rates(setting, a, PNGS)
        yield Row(f"convert to {PNGS} PNGs, {video.name}", "fps", ours, "FFmpeg", theirs)

        example: Path = setting.lumaplay.parent / "examples" / "time_device_frames"
        passes: Report = report_of(example, a)
        # The rate of decoding and converting leaves out starting the decoders, as only the second pass does.
        for name in ("first", "second"):
            what: str = f"device_frames(), {name} pass, {video.name}"
            yield Row(what, "fps", passes[f"{name}_fps"], "decode and convert", engines)


def vmaf(setting: Setting) -> Iterator[Row]:
    for video, frames in FRAMES.items():
        a, b = pair(setting, video, frames)
        ours: float = compare_rate(setting, a, b, frames, "--metrics", "vmaf")
        what: str = f"compare --metrics vmaf, {video.name}"
        yield Row(what, "pairs/s", ours, "what the engines allow", bench(setting, a)["decode_convert_fps"] / 2)
        yield Row(what, "pairs/s", ours, "FFmpeg's libvmaf", libvmaf_rate(setting, video, frames // 5))


def libvmaf_rate(setting: Setting, video: Video, frames: int) -> float:
    a, b = pair(setting, video, frames)
    filters: list[object] = ["-lavfi", f"libvmaf=n_threads={len(os.sched_getaffinity(0))}", "-f", "null", "-"]
    return frames / wall_seconds([setting.vmaf_ffmpeg, *FFMPEG[1:], "-i", b, "-i", a, *filters], 1)


def cpu_commands(setting: Setting) -> Iterator[Row]:
    for video, frames in ((H264, 600), (HEVC, 120)):
        a, b = pair(setting, video, frames)
        ours: float = compare_rate(setting, a, b, frames, "--backend", "cpu")
        filters: list[object] = ["-lavfi", "[0][1]psnr;[0][1]ssim", "-f", "null", "-"]
        theirs: float = frames / wall_seconds([*FFMPEG, "-i", a, "-i", b, *filters], 3)
        yield Row(f"compare on the CPU, {video.name}", "pairs/s", ours, "FFmpeg", theirs)
    ours = compare_rate(setting, *pair(setting, H264, 120), 120, "--backend", "cpu", "--metrics", "vmaf")
    yield Row(f"VMAF on the CPU, {H264.name}", "pairs/s", ours, "FFmpeg", libvmaf_rate(setting, H264, 120))
    ours, theirs = png_rates(setting, pair(setting, H264, 600)[0], 120, "--backend", "cpu")
    yield Row(f"convert to 120 PNGs on the CPU, {H264.name}", "fps", ours, "FFmpeg", theirs)


def diagnosing(setting: Setting) -> Iterator[Row]:
    source: Path = setting.workshop.raw(H264.width, H264.height, "nv12", 1)

    def milliseconds(matrix: str) -> float:
        convert: list[str] = words([setting.lumaplay, "convert", source, "--matrix", matrix, "-q", "-o"])
        picture: Path = setting.workshop.make(f"{matrix}.rgb", convert)
        command: list[object] = [setting.lumaplay, "diagnose", source, picture, "--matrix", "bt709", "-q"]
        return 1000 * wall_seconds(command, status=int(matrix != "bt709"))

    yield Row("diagnose of a wrong matrix, 1080p", "ms", milliseconds("bt601"), "a right one", milliseconds("bt709"))


@contextmanager
def gpu_memory_cut_to(free_bytes: int) -> Iterator[None]:
    """Holds the rest of the first GPU's memory."""
    driver: ctypes.CDLL = ctypes.CDLL("libcuda.so.1")
    context, address = ctypes.c_void_p(), ctypes.c_uint64()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    if (
        driver.cuInit(0)
        or driver.cuCtxCreate_v2(ctypes.byref(context), 0, 0)
        or driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
        or driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(max(free.value - free_bytes, 1)))
    ):
        raise RuntimeError("the GPU's memory could not be taken")
    try:
        yield
    finally:
        driver.cuCtxDestroy_v2(context)


def small_card(setting: Setting) -> Iterator[Row]:
    clip: Path = setting.workshop.clip(HEVC, 60, SMALL_CARD_FRAMES, "16M")
    with gpu_memory_cut_to(SMALL_CARD_BYTES):
        for way, speed in (("forward", 1), ("in reverse", -1)):
            played: Report = report_of(*headless(setting, clip, "--speed", speed))
            what: str = f"4K60 with 1.5 GiB free, {way}, by {played['decoder']}"
            yield Row(what, "frames", played["frames_shown"], "all", SMALL_CARD_FRAMES)
