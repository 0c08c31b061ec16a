"""The clips and the peers' programs, made once and kept in a folder."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCES: Path = Path(__file__).parent
FFMPEG: list[str] = ["ffmpeg", "-nostdin", "-v", "error", "-y"]
RATE: int = 60


@dataclass(frozen=True)
class Video:
    name: str
    width: int
    height: int
    encoder: str


H264: Video = Video("1080p H.264", 1920, 1080, "-pix_fmt yuv420p -c:v libx264 -preset veryfast -sc_threshold 0")
HEVC: Video = Video(
    "4K 10-bit HEVC", 3840, 2160, "-pix_fmt yuv420p10le -c:v libx265 -preset ultrafast -x265-params log-level=none"
)


def pattern(width: int, height: int, frames: int) -> list[str]:
    return ["-f", "lavfi", "-i", f"testsrc2=size={width}x{height}:rate={RATE}", "-frames:v", str(frames)]


@dataclass(frozen=True)
class Workshop:
    folder: Path

    def make(self, name: str, command: list[str]) -> Path:
        """The file called `name`, which `command` writes when given its path."""
        path: Path = self.folder / name
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            unfinished: Path = path.with_name(f"unfinished-{name}")
            subprocess.run([*command, str(unfinished)], check=True)
            unfinished.rename(path)
        return path

    def clip(self, video: Video, gop: int, frames: int, bitrate: str = "") -> Path:
        """Whole groups of pictures, 120 frames or more, are encoded and then repeated."""
        stem: str = f"{video.height}p-gop{gop}{bitrate and '-'}{bitrate}"
        encode: list[str] = [*pattern(video.width, video.height, gop * -(-120 // gop)), *video.encoder.split()]
        encode += ["-b:v", bitrate] if bitrate else []
        piece: Path = self.make(f"{stem}.mp4", [*FFMPEG, *encode, "-g", str(gop)])
        repeat: list[str] = ["-stream_loop", "-1", "-i", str(piece), "-c", "copy", "-frames:v", str(frames)]
        return self.make(f"{stem}-{frames}.mp4", [*FFMPEG, *repeat])

    def raw(self, width: int, height: int, pixel_format: str, frames: int) -> Path:
        write: list[str] = [*pattern(width, height, frames), "-pix_fmt", pixel_format, "-f", "rawvideo"]
        return self.make(f"raw_{width}x{height}_{pixel_format}.yuv", [*FFMPEG, *write])

    def mpv(self) -> Path:
        source: str = str(SOURCES / "mpv_offscreen.c")
        return self.make("mpv_offscreen", ["cc", "-O2", "-Wall", source, "-lmpv", "-lEGL", "-lOpenGL", "-o"])

    def npp(self) -> Path:
        return self.make("npp_nv12", ["nvcc", "-O2", str(SOURCES / "npp_nv12.cu"), "-lnppicc", "-lnppc", "-o"])
