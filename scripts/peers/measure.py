"""Running a program and taking its figures."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workshop import Workshop

Command = Sequence[object]
Report = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    lumaplay: Path
    workshop: Workshop
    vmaf_ffmpeg: Path


@dataclass(frozen=True)
class Row:
    """Our figure beside a peer's or a limit."""

    what: str
    unit: str
    ours: float
    peer: str
    theirs: float

    def __str__(self) -> str:
        is_rate: bool = self.unit in ("fps", "pairs/s", "clips/s", "GB/s", "frames")
        lead: float = self.ours / self.theirs if is_rate else self.theirs / self.ours
        figures: str = f"{self.ours:.4g} {self.unit} | {self.peer}: {self.theirs:.4g}"
        return f"| {self.what} | {figures} | {lead:.2f}x |"


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def output_of(*command: object) -> str:
    return subprocess.run(words(command), check=True, stdout=subprocess.PIPE, text=True).stdout


def report_of(*command: object) -> Report:
    report: Report = json.loads(output_of(*command))
    return report


def wall_seconds(command: Command, runs: int = 5, status: int = 0) -> float:
    """The median, from start to an exit with this status."""

    def once() -> float:
        started: float = time.perf_counter()
        if (ended := subprocess.call(words(command), stdout=subprocess.DEVNULL)) != status:
            raise subprocess.CalledProcessError(ended, words(command))
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(runs))


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    resident_mb: float

    @staticmethod
    def of(process: int) -> "Usage":
        fields: list[str] = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
        ticks: int = int(fields[11]) + int(fields[12])
        return Usage(ticks / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6)


def usage_while_playing(command: Command, seconds: float) -> Usage:
    """CPU time over `seconds` that begin after start-up, and memory at their end."""
    with subprocess.Popen(words(command), stdout=subprocess.DEVNULL) as process:
        time.sleep(1.5)
        before: Usage = Usage.of(process.pid)
        time.sleep(seconds)
        after: Usage = Usage.of(process.pid)
        if process.poll() is not None:
            raise RuntimeError(f"{command[0]} ended early")
        process.kill()
    return Usage(after.cpu_seconds - before.cpu_seconds, after.resident_mb)
