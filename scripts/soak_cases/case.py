"""What a case must offer, and how it waits for an action to take effect."""

import importlib
import random
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

PATIENCE: float = 60.0


class Failed(Exception):
    """An action did not do what it must."""


class Skipped(Exception):
    """The machine lacks something that the case needs."""


@dataclass(frozen=True)
class Setup:
    folder: Path
    route: str
    random: random.Random
    # This ends the case's processes, however the case ends.
    cleanup: ExitStack

    @property
    def on_gpu(self) -> bool:
        return self.route != "upload"


class Case(ABC):
    def __init__(self, setup: Setup) -> None:
        self.setup: Setup = setup
        self.random: random.Random = setup.random
        self.done: Counter[str] = Counter()

    @abstractmethod
    def shares(self) -> dict[Callable[[], None], int]:
        """The actions, and how often each is chosen. An action returns once its effect has been seen."""

    @abstractmethod
    def settle(self) -> dict[str, int]:
        """Goes to the same state each time, so that samples compare. Returns the ids of the processes to sample."""

    @abstractmethod
    def finish(self) -> None:
        """Ends in the ordinary way, and fails if that goes wrong."""

    def act(self) -> None:
        shares: dict[Callable[[], None], int] = self.shares()
        self.do(*self.random.choices(list(shares), list(shares.values())))

    def warm_up(self) -> None:
        """A rare action's first use may start a thread pool, which late in a short run would pass for a leak."""
        for action in self.shares():
            self.do(action)

    def do(self, action: Callable[[], None]) -> None:
        action()
        self.done[action.__name__.replace("_", " ")] += 1


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failed(f"{what} is {found!r}, and not {wanted!r}")


def wait_for(what: str, look: Callable[[], object], wanted: object) -> None:
    deadline: float = time.monotonic() + PATIENCE
    while (found := look()) != wanted and time.monotonic() < deadline:
        time.sleep(0.0003)
    expect(what, found, wanted)


def output_of(*command: str, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE).stdout


def need_modules(*names: str) -> None:
    for name in names:
        try:
            importlib.import_module(name)
        except ImportError as error:
            raise Skipped(f"{sys.executable} cannot import {name}: {error}") from error
