"""Seeks, steps, resizes and changes files in a paused window.

The next action waits until the screen has the frame that the last one must lead to, so none is merged or lost.
"""

from collections.abc import Callable

from .case import Case, Setup
from .clips import ASSORTED, FRAMES, RATE, code_of, make_clips
from .player import Player
from .window import Window

# Far enough apart that a picture left over from another width reads wrongly.
WIDTHS: tuple[int, ...] = (320, 368, 424, 488)
STEPS: dict[str, int] = {"period": 1, "comma": -1}
SEEKS: dict[str, int] = {
    "Shift_L+Right": RATE,
    "Shift_L+Left": -RATE,
    "Right": 5 * RATE,
    "Left": -5 * RATE,
    "End": FRAMES,
    "Home": -FRAMES,
}


class Browsing(Case):
    panel_height: int = 0

    def __init__(self, setup: Setup, playlist: list[str], *options: str) -> None:
        super().__init__(setup)
        self.player: Player = Player(setup, "--paused", "--loop", *options, *playlist)
        self.window: Window = Window(self.player.process.pid)
        self.files: int = len(playlist)
        self.file: int = 0
        self.frame: int = 0
        self.width: int = 0
        self.set_width(WIDTHS[0])

    def wanted_code(self) -> int:
        return code_of(self.file, self.frame)

    def wait_for_screen(self, action: str) -> None:
        self.window.wait_for_code(action, self.wanted_code(), self.panel_height)

    def press(self, key: str) -> None:
        self.window.press(key)
        self.wait_for_screen(key)

    def target_of(self, key: str) -> int:
        return min(max(self.frame + (STEPS | SEEKS)[key], 0), FRAMES - 1)

    def move(self, key: str) -> None:
        self.frame = self.target_of(key)
        self.press(key)

    def set_width(self, width: int) -> None:
        # Taller than the picture, which then fills the width.
        self.width = width
        self.window.resize(width, self.panel_height + self.random.randint(width * 3 // 4, width))
        self.wait_for_screen("a resize")

    def go_to_neighbour(self, step: int) -> None:
        self.file, self.frame = (self.file + step) % self.files, 0
        self.press("Shift_L+period" if step > 0 else "Shift_L+comma")

    def seek(self) -> None:
        self.move(self.random.choice([key for key in SEEKS if self.target_of(key) != self.frame]))

    def step(self) -> None:
        self.move(self.random.choice([key for key in STEPS if self.target_of(key) != self.frame]))

    def resize(self) -> None:
        self.set_width(self.random.choice([width for width in WIDTHS if width != self.width]))

    def change_file(self) -> None:
        self.go_to_neighbour(self.random.choice([-1, 1]))

    def settle(self) -> dict[str, int]:
        """Goes to the first file, and fills the cache."""
        while self.file != 0:
            self.go_to_neighbour(1 if 2 * self.file > self.files else -1)
        self.set_width(WIDTHS[0])
        for key in ["End", "Left", "Home", *["Shift_L+Right"] * 4]:
            self.move(key)
        return {"player": self.player.process.pid}

    def finish(self) -> None:
        self.player.finish()


class Files(Browsing):
    """Five files of different codecs and sizes."""

    def __init__(self, setup: Setup) -> None:
        make_clips(setup.folder, ASSORTED)
        super().__init__(setup, list(ASSORTED))

    def shares(self) -> dict[Callable[[], None], int]:
        return {self.seek: 45, self.step: 45, self.resize: 8, self.change_file: 2}
