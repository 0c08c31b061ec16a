"""The Python package beside torchcodec, PyNvVideoCodec and PyTorch, all in this process."""

import importlib
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from commands import FRAMES
from measure import Report, Row, Setting, Usage, words
from workshop import FFMPEG, H264, HEVC, RATE

MODULES: tuple[str, ...] = ("torch", "lumaplay", "torchcodec", "PyNvVideoCodec")
BATCH: int = 60
# A reader with one engine has reached its steady rate long before this many frames.
FRAMES_ON_ONE_ENGINE: int = 1200
SHORT_CLIPS: int = 200
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

Reader = Callable[[list[int]], object]


def modules(count: int) -> list[Any]:
    """The first so many of `MODULES`, or none if one is missing."""
    try:
        return [importlib.import_module(name) for name in MODULES[:count]]
    except ModuleNotFoundError as error:
        print(f"Skipped, since this Python has no {error.name}", file=sys.stderr)
        return []


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    torch: Any = sys.modules["torch"]
    torch.cuda.synchronize()
    started: float = time.perf_counter()
    work(*arguments)
    torch.cuda.synchronize()
    return time.perf_counter() - started


def reading(read: Reader, frames: int, limit: int) -> tuple[float, float]:
    """Frames a second in order up to `limit`, and milliseconds for 16 scattered ones."""

    def in_order() -> None:
        for start in range(0, limit, BATCH):
            read(list(range(start, start + BATCH)))

    read([0])
    rate: float = limit / seconds_of(in_order)
    draws: list[list[int]] = [sorted(random.Random(seed).sample(range(frames), 16)) for seed in range(3)]
    return rate, 1000 * statistics.median(seconds_of(read, draw) for draw in draws)


def python_readers(setting: Setting) -> Iterator[Row]:
    if not modules(4):
        return
    torch, lumaplay, torchcodec, nvc = modules(4)

    def ours(clip: Path, decoders: int | None) -> Reader:
        lumaplay.empty_cache()
        video: Any = lumaplay.Video(clip, device="cuda", decoders=decoders)
        return lambda numbers: torch.from_dlpack(video[numbers])

    def of_nvidia(clip: Path) -> Reader:
        video: Any = nvc.SimpleDecoder(str(clip), use_device_memory=True, output_color_type=nvc.OutputColorType.RGBP)
        return lambda numbers: [torch.from_dlpack(frame) for frame in video.get_batch_frames_by_index(numbers)]

    for video in (H264, HEVC):
        frames: int = FRAMES[video]
        clip: Path = setting.workshop.clip(video, 60, frames, "16M")
        peers: dict[str, tuple[float, float]] = {
            "torchcodec": reading(
                torchcodec.decoders.VideoDecoder(clip, device="cuda").get_frames_at, frames, FRAMES_ON_ONE_ENGINE
            ),
            "PyNvVideoCodec": reading(of_nvidia(clip), frames, FRAMES_ON_ONE_ENGINE),
        }
        torch.cuda.empty_cache()
        rate, scattered = reading(ours(clip, None), frames, frames)
        alone: float = reading(ours(clip, 1), frames, FRAMES_ON_ONE_ENGINE)[0]
        for peer, (their_rate, their_scattered) in peers.items():
            yield Row(f"A whole file to tensors, {video.name}", "fps", rate, peer, their_rate)
            yield Row(f"The same with one decoder, {video.name}", "fps", alone, peer, their_rate)
            yield Row(f"16 scattered frames, {video.name}", "ms", scattered, peer, their_scattered)


def python_short_clips(setting: Setting) -> Iterator[Row]:
    if not modules(3):
        return
    torch, lumaplay, torchcodec = modules(3)

    def clip(hue: int) -> Path:
        source: list[str] = ["-f", "lavfi", "-i", f"testsrc2=s=1280x720:r=30:d=2,hue=h={hue}"]
        return setting.workshop.make(f"short-{hue}.mp4", [*FFMPEG, *source, *H264.encoder.split()])

    clips: list[Path] = [clip(index % 8 * 45) for index in range(SHORT_CLIPS)]
    mean, std = (torch.tensor(values, device="cuda").view(3, 1, 1) for values in (MEAN, STD))

    def spread(count: int) -> list[int]:
        return [index * (count - 1) // 7 for index in range(8)]

    def ours(path: Path) -> None:
        video: Any = lumaplay.Video(
            path, device="cuda", layout="chw", dtype="float16", width=224, height=224, mean=MEAN, std=STD
        )
        torch.from_dlpack(video[spread(len(video))])

    def theirs(path: Path) -> None:
        video: Any = torchcodec.decoders.VideoDecoder(path, device="cuda")
        frames: Any = video.get_frames_at(spread(len(video))).data / 255
        ((torch.nn.functional.interpolate(frames, (224, 224), mode="bilinear", antialias=True) - mean) / std).half()

    def rate(read: Callable[[Path], None], threads: int) -> float:
        read(clips[0])
        with ThreadPoolExecutor(threads) as pool:
            return SHORT_CLIPS / seconds_of(lambda: list(pool.map(read, clips)))

    for threads in (1, 8):
        what: str = f"8 frames from each of {SHORT_CLIPS} clips of 720p, {threads} thread(s)"
        yield Row(what, "clips/s", rate(ours, threads), "torchcodec", rate(theirs, threads))


def python_pictures(setting: Setting) -> Iterator[Row]:
    if not modules(2):
        return
    torch, lumaplay = modules(2)
    # They take turns, so that no L2 cache holds one.
    pictures: list[Any] = [torch.randint(16, 236, (3240, 3840), dtype=torch.uint8, device="cuda") for _ in range(16)]
    matrix: Any = torch.tensor([[1, 0, 1.5748], [1, -0.1873, -0.4681], [1, 1.8556, 0]], device="cuda")
    resize: Any = torch.nn.functional.interpolate

    def in_pytorch(nv12: Any) -> object:
        chroma: Any = (nv12[2160:].view(1, 1080, 1920, 2).permute(0, 3, 1, 2) - 128.0) / 224
        yuv: Any = torch.cat([(nv12[None, :2160] - 16.0) / 219, resize(chroma, scale_factor=2, mode="bilinear")[0]])
        rgb: Any = (matrix @ yuv.view(3, -1)).clamp_(0, 1).view(1, 3, 2160, 3840)
        return resize(rgb, (640, 640), mode="bilinear", antialias=True).half()

    def on_gpu(work: Callable[[Any], object]) -> float:
        """Microseconds of the GPU's time. The calls are queued behind a long kernel, so the host's time does not count."""
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        times: list[float] = []
        for _ in range(7):
            work(pictures[0])
            torch.cuda._sleep(20_000_000)
            start.record()
            results: list[object] = [work(picture) for picture in pictures[1:9]]
            end.record()
            end.synchronize()
            times.append(1000 * start.elapsed_time(end) / len(results))
        return min(times)

    def as_tensor(nv12: Any) -> object:
        return lumaplay.convert(nv12, "nv12", width=640, height=640, layout="chw", dtype="float16")

    what: str = "4K NV12 to 640x640 float16 CHW"
    yield Row(
        f"{what}, kernel", "µs", on_gpu(as_tensor), "to RGB24", on_gpu(lambda nv12: lumaplay.convert(nv12, "nv12"))
    )

    def each(work: Callable[[Any], object]) -> None:
        for picture in pictures:
            work(picture)

    ours, theirs = (
        statistics.median(seconds_of(each, work) for _ in range(9)) / len(pictures) for work in (as_tensor, in_pytorch)
    )
    yield Row(f"{what}, call after call", "µs", 1e6 * ours, "PyTorch", 1e6 * theirs)
    yield from showing(setting, lumaplay, "4K", pictures)
    large: list[Any] = [torch.randint(16, 236, (10368, 12288), dtype=torch.uint8, device="cuda") for _ in range(2)]
    yield from showing(setting, lumaplay, "12K", large)


def ask(address: Path, *command: str) -> Any:
    with socket.socket(socket.AF_UNIX) as player:
        player.connect(str(address))
        player.sendall(json.dumps({"command": command}).encode() + b"\n")
        return next(reply for reply in map(json.loads, player.makefile()) if "error" in reply).get("data")


def showing(setting: Setting, lumaplay: Any, size: str, pictures: list[Any]) -> Iterator[Row]:
    os.environ["LUMAPLAY_SHOW"] = "quiet"
    name: str = f"benchmark {size} {os.getpid()}"

    def show(nv12: Any) -> None:
        lumaplay.show(nv12, name, "nv12")

    def at_60_a_second(count: int) -> list[float]:
        """The medians of the microseconds until a call returns, and until its copy is made. The caller stays busy."""
        started: float = time.perf_counter()
        times: list[tuple[float, float]] = []
        for call in range(count):
            while (before := time.perf_counter()) < started + call / RATE:
                pass
            show(pictures[call % len(pictures)])
            returned: float = time.perf_counter()
            sys.modules["torch"].cuda.synchronize()
            times.append((returned - before, time.perf_counter() - before))
        return [1e6 * statistics.median(column) for column in zip(*times)]

    copy: float = 1e6 * statistics.median(seconds_of(picture.cpu) for picture in pictures)
    yield Row(f"show of {size} NV12, with no reader", "µs", at_60_a_second(RATE // 2)[0], ".cpu()", copy)
    address: Path = setting.workshop.folder / "viewer"
    command: list[object] = [
        setting.lumaplay,
        f"live:{name}",
        "--json",
        "-q",
        "--config",
        "/dev/null",
        "--input-ipc-server",
        address,
    ]
    with subprocess.Popen(words(command), stdout=subprocess.PIPE) as viewer:
        at_60_a_second(2 * RATE)
        before: int = ask(address, "get_property", "estimated-frame-number")
        cost, waited = at_60_a_second(5 * RATE)
        time.sleep(0.1)
        shown: int = ask(address, "get_property", "estimated-frame-number") - before
        resident: float = Usage.of(viewer.pid).resident_mb
        ask(address, "quit")
        report: Report = json.loads(viewer.communicate()[0])
    if report["route"] != "interop" or report["pixel_bytes_to_host"] or report["pixel_bytes_to_device"]:
        raise RuntimeError(f"the pictures did not stay on the GPU: {report}")
    yield Row(f"show of {size} NV12, to a window", "µs", cost, ".cpu()", copy)
    yield Row("The same, until the GPU has made the copy", "µs", waited, ".cpu()", copy)
    yield Row(f"On screen, at 60 a second, in {resident:.0f} MB of host memory", "frames", shown, "all", 5 * RATE)
