"""Keeps a window on a live input and a writer to it, while other writers and readers come and go."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from .case import PATIENCE, Case, Setup, expect, need_modules, wait_for
from .clips import FRAMES, Clips, code_of, make_clips
from .player import Player
from .window import Window

# Visitors have a clip of their own, so the screen says whose picture it has.
CLIPS: Clips = {"resident.y4m": ("256:144", ""), "visitor.y4m": ("256:144", "")}
WIDTHS: tuple[int, ...] = (128, 192, 256, 320)
# The player keeps this many pictures for stepping back, and grows until it has them.
HISTORY: int = 1000


class Writer:
    def __init__(self, setup: Setup, name: str, file: int) -> None:
        self.file: int = file
        self.device: str = "cuda" if setup.on_gpu else "cpu"
        program: Path = Path(__file__).with_name("writer.py")
        command: list[str] = [sys.executable, str(program), name, str(setup.folder / list(CLIPS)[file]), self.device]
        environment: dict[str, str] = os.environ | {"LUMAPLAY_SHOW": "quiet"}
        self.process: subprocess.Popen[str] = setup.cleanup.enter_context(
            subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        setup.cleanup.callback(self.process.kill)

    def show(self, frame: int, width: int) -> None:
        assert self.process.stdout is not None
        print(frame, width, file=self.process.stdin, flush=True)
        expect("the device of the writer's picture", self.process.stdout.readline().strip(), self.device)

    def end(self) -> None:
        self.process.communicate(timeout=PATIENCE)
        expect("the writer's exit status", self.process.returncode, 0)


class Live(Case):
    """Both the window and the resident writer are sampled."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        need_modules("lumaplay")
        make_clips(setup.folder, CLIPS)
        self.name: str = f"soak-{os.getpid()}"
        self.frame: int = 0
        self.width: int = WIDTHS[0]
        self.player: Player = Player(setup, f"live:{self.name}")
        self.resident: Writer = Writer(setup, self.name, 0)
        self.feed(self.player)
        self.window: Window = Window(self.player.process.pid)
        self.window.resize(320, 240)
        for _ in range(HISTORY):
            self.show_picture()

    def shares(self) -> dict[Callable[[], None], int]:
        return {self.show_picture: 94, self.end_writer: 2, self.kill_writer: 2, self.end_reader: 1, self.kill_reader: 1}

    def send(self, writer: Writer) -> None:
        self.frame = (self.frame + 1) % FRAMES
        writer.show(self.frame, self.width)

    def feed(self, reader: Player) -> None:
        """A reader gets only what is shown once the writer has found it, so this shows pictures until one arrives."""

        def has_picture() -> bool:
            self.send(self.resident)
            return reader.answers()

        wait_for("whether a new reader has a picture", has_picture, True)
        reader.wait_for("width", self.width)

    def show(self, writer: Writer) -> None:
        self.width = self.random.choice(WIDTHS)
        self.send(writer)
        self.window.wait_for_code("a live picture", code_of(writer.file, self.frame))
        self.player.wait_for("width", self.width)

    def show_picture(self) -> None:
        self.show(self.resident)

    def visit_by_writer(self, is_killed: bool) -> None:
        with ExitStack() as cleanup:
            visitor: Writer = Writer(replace(self.setup, cleanup=cleanup), self.name, 1)
            for _ in range(self.random.randint(1, 8)):
                self.show(visitor)
            if is_killed:
                # The kill may then land in the middle of a call.
                print(self.frame, self.random.choice(WIDTHS), file=visitor.process.stdin, flush=True)
            else:
                visitor.end()
        self.show_picture()

    def visit_by_reader(self, is_killed: bool) -> None:
        with ExitStack() as cleanup:
            visitor: Player = Player(replace(self.setup, cleanup=cleanup), "--headless", f"live:{self.name}")
            self.feed(visitor)
            if not is_killed:
                visitor.quit()
        self.show_picture()

    def end_writer(self) -> None:
        self.visit_by_writer(is_killed=False)

    def kill_writer(self) -> None:
        self.visit_by_writer(is_killed=True)

    def end_reader(self) -> None:
        self.visit_by_reader(is_killed=False)

    def kill_reader(self) -> None:
        self.visit_by_reader(is_killed=True)

    def settle(self) -> dict[str, int]:
        """Further pictures let each side notice who has gone."""
        for _ in range(8):
            self.show_picture()
        return {"player": self.player.process.pid, "writer": self.resident.process.pid}

    def finish(self) -> None:
        self.resident.end()
        self.player.finish()
