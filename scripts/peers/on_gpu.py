"""The comparisons that need an NVIDIA GPU."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from measure import Report, Row, Setting, Usage, report_of, usage_while_playing, words
from workshop import H264, HEVC, RATE, Video

MINUTE: int = 60 * RATE
STARTS: int = 5
USAGE_SECONDS: int = 5
OWN_KERNELS: tuple[str, ...] = ("nv12", "p010le", "yuv420p")


def headless(setting: Setting, *arguments: object) -> list[object]:
    return [setting.lumaplay, "--headless", "--json", "--quiet", "--config", "/dev/null", *arguments]


def on_main_path(report: Report) -> Report:
    if report["decoder"] == "software" or report["route"] != "interop" or report["gl_errors"]:
        raise RuntimeError(f"this did not play on the main path: {report}")
    return report


def play(setting: Setting, *arguments: object) -> Report:
    return on_main_path(report_of(*headless(setting, *arguments)))


def bench(setting: Setting, *arguments: object) -> Report:
    return report_of(setting.lumaplay, "bench", "--json", "--quiet", "--backend", "cuda", *arguments)


def mpv(setting: Setting, mode: str, clip: Path, video: Video) -> list[object]:
    return [setting.workshop.mpv(), mode, clip, video.width, video.height]


def kernels(setting: Setting) -> Iterator[Row]:
    times: list[Report] = [kernel for kernel in bench(setting)["kernels"] if not kernel["tone_mapped"]]

    def row(kernel: Report, prefix: str, peer: str, theirs: float) -> Row:
        what: str = f"{prefix}, {kernel['format']} to {kernel['output']}, {kernel['height']}p"
        return Row(what, "µs", kernel["kernel_us"], peer, theirs)

    large: list[Report] = [kernel for kernel in times if kernel["height"] >= 2160]
    for own in (kernel for kernel in large if kernel["format"] in OWN_KERNELS):
        yield row(own, "Kernel", "copy", own["copy_us"])
    slowest: Report = min(
        (kernel for kernel in large if kernel["format"] not in OWN_KERNELS), key=lambda kernel: kernel["of_copy"]
    )
    yield row(slowest, "Slowest other kernel", "copy", slowest["copy_us"])
    npp: Report = report_of(setting.workshop.npp())
    nv12: Report = next(kernel for kernel in large if (kernel["format"], kernel["output"]) == ("nv12", "rgb24"))
    yield row(nv12, "Kernel", f"NPP {npp['version']}", npp["us"])


def throughput(setting: Setting) -> Iterator[Row]:
    for video in (H264, HEVC):
        clip: Path = setting.workshop.clip(video, 60, MINUTE)
        theirs: float = report_of(*mpv(setting, "untimed", clip, video))["fps"]
        yield Row(f"Decode and convert, {video.name}", "fps", bench(setting, clip)["decode_convert_fps"], "mpv", theirs)
        yield Row(f"Whole path, {video.name}", "fps", play(setting, clip, "--untimed")["fps"], "mpv", theirs)
        alone: float = play(setting, clip, "--untimed", "--decoders", 1)["fps"]
        yield Row(f"Whole path, one decoder, {video.name}", "fps", alone, "mpv", theirs)


def start(setting: Setting) -> Iterator[Row]:
    for video in (H264, HEVC):
        clip: Path = setting.workshop.clip(video, 60, 30)
        runs: list[tuple[Report, Report]] = [
            (play(setting, clip, "--paused"), report_of(*mpv(setting, "untimed", clip, video))) for _ in range(STARTS)
        ]
        theirs: float = statistics.median(run["first_frame_ms"] for _, run in runs)
        for what, field in (("First picture", "first_frame_ms"), ("First on the GPU", "ready_ms")):
            yield Row(f"{what}, {video.name}", "ms", statistics.median(run[field] for run, _ in runs), "mpv", theirs)


def seeking(setting: Setting) -> Iterator[Row]:
    for video in (H264, HEVC):
        clip: Path = setting.workshop.clip(video, 250, 1750)
        ours: Report = bench(setting, clip)
        pairs: list[list[float]] = report_of(*mpv(setting, "seek", clip, video))["seeks_and_steps_ms"]
        seek, step = (statistics.median(times) for times in zip(*pairs))
        yield Row(f"Exact seek, {video.name}", "ms", ours["exact_seek_ms"], "mpv", seek)
        what: str = f"Step back (at worst {ours['back_step_worst_ms']:.0f} ms), {video.name}"
        yield Row(what, "ms", ours["back_step_ms"], "mpv", step)


def usage(setting: Setting) -> Iterator[Row]:
    for video in (H264, HEVC):
        clip: Path = setting.workshop.clip(video, 60, MINUTE)
        commands: list[list[object]] = [headless(setting, clip), mpv(setting, "timed", clip, video)]
        ours, theirs = (usage_while_playing(command, USAGE_SECONDS) for command in commands)
        to_ms: float = 1000 / USAGE_SECONDS / RATE
        yield Row(f"CPU time a frame, {video.name}", "ms", ours.cpu_seconds * to_ms, "mpv", theirs.cpu_seconds * to_ms)
        yield Row(f"Host memory, {video.name}", "MB", ours.resident_mb, "mpv", theirs.resident_mb)


def minute(setting: Setting) -> Iterator[Row]:
    """The three play at once, which is quicker and no easier."""
    clip: Path = setting.workshop.clip(HEVC, 60, MINUTE)
    ways: dict[str, list[object]] = {
        "forward": [],
        "in reverse": ["--speed", -1],
        "compared, with scopes": ["--against", setting.workshop.clip(HEVC, 250, MINUTE), "--scopes"],
    }
    players: list[subprocess.Popen[bytes]] = [
        subprocess.Popen(words(headless(setting, clip, *way)), stdout=subprocess.PIPE) for way in ways.values()
    ]
    time.sleep(10)
    early: Usage = Usage.of(players[0].pid)
    time.sleep(45)
    yield Row(
        "Host memory after 55 s of 4K", "MB", Usage.of(players[0].pid).resident_mb, "after 10 s", early.resident_mb
    )
    for way, player in zip(ways, players):
        shown: int = on_main_path(json.loads(player.communicate()[0]))["frames_shown"]
        yield Row(f"4K60 for a minute, {way}", "frames", shown, "all", MINUTE)


def watching(setting: Setting) -> Iterator[Row]:
    """In a window on the user's display, which shrinks the picture unless the screen is larger than 4K."""
    if not any(name in os.environ for name in ("DISPLAY", "WAYLAND_DISPLAY")):
        print("Skipped, since there is no display", file=sys.stderr)
        return
    seconds: int = 20
    clip: Path = setting.workshop.clip(HEVC, 60, seconds * RATE)
    lines: Path = setting.workshop.folder / "lines.srt"
    cue: str = "{0}\n00:00:{0:02},000 --> 00:00:{0:02},900\nLine {0} of the subtitles\n<i>and its second row</i>\n\n"
    lines.write_text("".join(cue.format(second) for second in range(seconds)))
    for kind, tags in (("SDR", ""), ("HDR", "--transfer pq --primaries bt2020")):
        options: list[object] = ["--sub-file", lines, *f"{tags} --quit-at-end --json -q --config /dev/null".split()]
        shown: int = on_main_path(report_of(setting.lumaplay, clip, *options))["frames_shown"]
        yield Row(f"4K60 {kind} in a window, with subtitles", "frames", shown, "all", seconds * RATE)


def raw(setting: Setting) -> Iterator[Row]:
    clip: Path = setting.workshop.raw(3840, 2160, "yuv420p10le", 240)
    ours: Report = bench(setting, clip)
    copy: Report = next(stage for stage in ours["stages"] if stage["name"].startswith("pinned copy"))
    yield Row("Raw 4K 10-bit to RGB on the device", "fps", ours["decode_convert_fps"], "pinned copy", 1e6 / copy["us"])
    yield Row("Raw 4K 10-bit, whole path", "fps", play(setting, clip, "--untimed")["fps"], "real time", RATE)
