"""Starts a player, asks for its state over its socket, and ends it."""

import json
import os
import select
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from typing import Any, TextIO

from .case import PATIENCE, Failed, Setup, expect, wait_for


class Player:
    def __init__(self, setup: Setup, *arguments: str) -> None:
        self.route: str = setup.route
        self.cleanup: ExitStack = ExitStack()
        path: str = os.path.join(self.cleanup.enter_context(tempfile.TemporaryDirectory()), "socket")
        no_vsync: dict[str, str] = {"vblank_mode": "0", "__GL_SYNC_TO_VBLANK": "0"}
        own: dict[str, str] = {"XDG_CONFIG_HOME": str(setup.folder), "WINIT_X11_SCALE_FACTOR": "1"}
        # Mesa prints a line for each process that turns vsync off, so only windows do.
        environment: dict[str, str] = os.environ | own | ({} if "--headless" in arguments else no_vsync)
        environment.pop("WAYLAND_DISPLAY", None)
        # The cache holds a part of each clip, so that frames are decoded and evicted all the time.
        options: list[str] = ["--json", "--quiet", "--cache", "16MiB", "--route", setup.route]
        command: list[str] = [os.path.abspath(os.environ["LUMAPLAY_BIN"]), *options, "--input-ipc-server", path]
        self.process: subprocess.Popen[bytes] = self.cleanup.enter_context(
            subprocess.Popen([*command, *arguments], cwd=setup.folder, env=environment, stdout=subprocess.PIPE)
        )
        self.cleanup.callback(self.process.kill)
        setup.cleanup.callback(self.kill)
        self.socket: socket.socket = self.cleanup.enter_context(socket.socket(socket.AF_UNIX))
        wait_for("whether the player listens", lambda: self.connect(path), True)
        self.socket.settimeout(PATIENCE)
        # This gets an event as soon as the player answers at all, and as plain words it gets no reply.
        self.socket.sendall(b"observe_property 1 playlist-count\n")
        self.replies: TextIO = self.cleanup.enter_context(self.socket.makefile("r"))

    def connect(self, path: str) -> bool:
        expect("the player's exit status", self.process.poll(), None)
        return self.socket.connect_ex(path) == 0

    def send(self, *command: str) -> None:
        self.socket.sendall(json.dumps({"command": command}).encode() + b"\n")

    def answers(self) -> bool:
        """A player answers nothing until it has a first picture. This does not wait for that."""
        return bool(select.select([self.socket], [], [], 0.02)[0])

    def get(self, name: str) -> object:
        """The value of a property, or None while it has none."""
        self.send("get_property", name)
        for line in self.replies:
            if "event" not in (reply := json.loads(line)):
                return reply.get("data")
        raise Failed("the player has closed its socket")

    def wait_for(self, name: str, wanted: object) -> None:
        wait_for(name, lambda: self.get(name), wanted)

    def quit(self) -> dict[str, Any]:
        """Returns its summary, and fails unless all went well on the route that was asked for."""
        self.send("quit")
        output: bytes = self.process.communicate(timeout=PATIENCE)[0]
        self.cleanup.close()
        expect("the player's exit status", self.process.returncode, 0)
        summary: dict[str, Any] = json.loads(output)
        expect("the number of OpenGL errors", summary["gl_errors"], 0)
        expect("the route", summary["route"], self.route)
        return summary

    def finish(self) -> None:
        summary: dict[str, Any] = self.quit()
        print(", ".join(f"{key} {summary[key]}" for key in ["route", "decoder", "frames_shown", "gl_errors"]))

    def kill(self) -> None:
        self.cleanup.close()
