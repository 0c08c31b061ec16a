"""Makes clips in which every frame shows its file and number as stripes, and reads such stripes."""

from collections.abc import Callable
from pathlib import Path

from .case import output_of

FRAMES: int = 300
RATE: int = 25
STRIPES: int = 16
H264: str = "-c:v libx264 -preset veryfast -g 15"
HEVC: str = "-pix_fmt yuv420p10le -c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=15"
# Each name has a size, and the options that FFmpeg writes it with.
Clips = dict[str, tuple[str, str]]
ASSORTED: Clips = {
    "h264.mp4": ("640:360", f"-f lavfi -i anullsrc=d=12 {H264}"),
    "nv12_320x180.nv12": ("320:180", "-pix_fmt nv12 -f rawvideo"),
    "hevc.mkv": ("512:288", HEVC),
    "yuv422.y4m": ("256:144", "-pix_fmt yuv422p"),
    "mpeg2.ts": ("384:216", "-c:v mpeg2video -bf 2 -g 12 -q:v 4"),
}


def code_of(file: int, frame: int) -> int:
    """A bit for each stripe, from the left. The last is always white."""
    return frame | file << 10 | 1 << (STRIPES - 1)


def code_in(width: int, green_at: Callable[[int], int]) -> int:
    """What the stripes across a row say."""
    return sum(green_at((2 * stripe + 1) * width // (2 * STRIPES)) >> 7 << stripe for stripe in range(STRIPES))


def ffmpeg(folder: Path, *arguments: str) -> None:
    output_of("ffmpeg", "-nostdin", "-v", "error", *arguments, folder=folder)


def make_clips(folder: Path, clips: Clips) -> None:
    for file, (name, (size, options)) in enumerate(clips.items()):
        luma: str = f"16+219*mod(floor((N+{code_of(file, 0)})/pow(2,X)),2)"
        source: str = f"color=s={STRIPES}x2:r={RATE},trim=end_frame={FRAMES},format=yuv420p"
        graph: str = f"{source},geq=lum='{luma}':cb=128:cr=128,scale={size}:flags=neighbor,setsar=1"
        ffmpeg(folder, "-f", "lavfi", "-i", graph, *options.split(), name)
