"""Browses a reference against three encodes, and switches among them."""

from collections.abc import Callable

from .browsing import Browsing
from .case import Setup
from .clips import H264, HEVC, STRIPES, Clips, code_of, make_clips

LATE_BY: int = 3
CLIPS: Clips = {
    "reference.mp4": ("640:360", H264),
    "hevc.mkv": ("640:360", HEVC),
    "small.mp4": ("320:180", H264),
    "late.mp4": ("640:360", f"-vf trim=start_frame={LATE_BY},setpts=PTS-STARTPTS {H264}"),
}
REFERENCE, *ENCODES = CLIPS
# The wipe has A on the left and B on the right, where the stripes name the file.
STRIPES_OF_A: int = (1 << STRIPES // 2) - 1


class Encodes(Browsing):
    """One encode has another depth, one is smaller, and one starts late."""

    # The scores and the plot take about this much from the picture.
    panel_height: int = 180

    def __init__(self, setup: Setup) -> None:
        make_clips(setup.folder, CLIPS)
        self.encode: int = 0
        super().__init__(setup, [REFERENCE], *[f"--against={name}" for name in ENCODES])

    def shares(self) -> dict[Callable[[], None], int]:
        return {self.seek: 40, self.step: 30, self.switch_encode: 25, self.resize: 5}

    def partner(self) -> int | None:
        number: int = self.frame - (LATE_BY if ENCODES[self.encode] == "late.mp4" else 0)
        return number if number >= 0 else None

    def wanted_code(self) -> int:
        of_b: int = 0 if self.partner() is None else code_of(1 + self.encode, self.frame)
        return super().wanted_code() & STRIPES_OF_A | of_b & ~STRIPES_OF_A

    def wait_for_screen(self, action: str) -> None:
        self.player.wait_for("against-path", ENCODES[self.encode])
        self.player.wait_for("against-frame-number", self.partner())
        super().wait_for_screen(action)

    def cycle_encode(self, step: int) -> None:
        self.encode = (self.encode + step) % len(ENCODES)
        self.press("e" if step > 0 else "Alt_L+e")

    def switch_encode(self) -> None:
        self.cycle_encode(self.random.choice([-1, 1]))

    def settle(self) -> dict[str, int]:
        while self.encode != 0:
            self.cycle_encode(1)
        return super().settle()
