"""Browses files that have two tracks of subtitles, with a cue for each frame."""

import ctypes
from collections.abc import Callable
from pathlib import Path

from .browsing import Browsing
from .case import Setup, Skipped, wait_for
from .clips import FRAMES, H264, RATE, Clips, ffmpeg, make_clips

# The stripes are grey, so a colour on the screen shows which track has been drawn.
COLOURS: dict[int, int] = {1: 0xFF00FF, 2: 0x00FF00}
OFF: int = 0
TRACKS: list[tuple[str, str]] = [("first.srt", "second.ass"), ("sidecar.de.ass", "sidecar.en.srt")]
# A chosen track holds for the next file by its language.
LANGUAGES: str = "-metadata:s:s:0 language=de -metadata:s:s:1 language=en"
CLIPS: Clips = {
    "embedded.mkv": ("640:360", f"-i first.srt -i second.ass -map 0 -map 1 -map 2 -c:s copy {LANGUAGES} {H264}"),
    "sidecar.mp4": ("512:288", H264),
}


def words_of(file: int, track: int, frame: int) -> str:
    return f"File {file} track {track} cue {frame}"


def time_of(frame: int) -> str:
    return f"00:00:{frame // RATE:02},{frame % RATE * 1000 // RATE:03}"


def write_track(path: Path, file: int, track: int) -> None:
    style: str = f'<font color="#{COLOURS[track]:06x}" size="32"><b>{{}}</b></font>'
    cues: list[str] = [
        f"{frame + 1}\n{time_of(frame)} --> {time_of(frame + 1)}\n{style.format(words_of(file, track, frame))}\n"
        for frame in range(FRAMES)
    ]
    source: Path = path.with_name("cues.srt")
    source.write_text("\n".join(cues))
    ffmpeg(path.parent, "-i", source.name, path.name)


class Subtitles(Browsing):
    """SRT and ASS, inside one file and beside another."""

    def __init__(self, setup: Setup) -> None:
        try:
            ctypes.CDLL("libass.so.9")
        except OSError as error:
            raise Skipped(f"text subtitles need libass: {error}") from error
        for file, names in enumerate(TRACKS):
            for track, name in enumerate(names, 1):
                write_track(setup.folder / name, file, track)
        make_clips(setup.folder, CLIPS)
        self.track: int = 1
        super().__init__(setup, list(CLIPS), "--sid", str(self.track))

    def shares(self) -> dict[Callable[[], None], int]:
        return {self.seek: 40, self.step: 30, self.switch_track: 20, self.resize: 5, self.change_file: 5}

    def tracks_drawn(self) -> list[int]:
        colours: set[int] = self.window.colours_below()
        return [track for track, colour in COLOURS.items() if colour in colours]

    def wait_for_screen(self, action: str) -> None:
        super().wait_for_screen(action)
        words: str = "" if self.track == OFF else words_of(self.file, self.track, self.frame)
        wait_for(f"after {action}, sub-text", lambda: self.player.get("sub-text") or "", words)
        wait_for(f"after {action}, the list of tracks drawn", self.tracks_drawn, [self.track] if words else [])

    def cycle_track(self, step: int) -> None:
        self.track = (self.track + step) % (len(COLOURS) + 1)
        self.press("j" if step > 0 else "Shift_L+j")

    def switch_track(self) -> None:
        self.cycle_track(self.random.choice([-1, 1]))

    def settle(self) -> dict[str, int]:
        while self.track != 1:
            self.cycle_track(1)
        return super().settle()
