"""Does random actions for a long time, and fails if memory, threads or file descriptors grow.

  window     seeks, steps, resizes and file changes in the window
  subtitles  the same with a cue on every frame, and switches of track
  encodes    seeks, steps and resizes against three encodes, and switches among them
  live       a window and a writer on a live input, while other writers and readers start, end and are killed
  python     videos that are opened, read, closed and dropped, conversions and diagnoses

Each action waits until its effect is seen. The last two cases are skipped unless python3 can import lumaplay.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from soak_cases.browsing import Files
from soak_cases.case import Case, Failed, Setup, Skipped, need_modules
from soak_cases.encodes import Encodes
from soak_cases.flatness import Sample, is_flat, sample
from soak_cases.live import Live
from soak_cases.subtitles import Subtitles

SAMPLES: int = 20


def videos(setup: Setup) -> Case:
    """The import is late, so that the other cases run without these modules."""
    need_modules("lumaplay", "numpy")
    from soak_cases.videos import Videos

    return Videos(setup)


CASES: dict[str, Callable[[Setup], Case]] = {
    "window": Files,
    "subtitles": Subtitles,
    "encodes": Encodes,
    "live": Live,
    "python": videos,
}


def soak(case: Case, actions: int, seconds: float) -> list[Sample]:
    samples: list[Sample] = []
    case.warm_up()
    started: float = time.monotonic()
    for part in range(1, SAMPLES + 1):
        deadline: float = started + seconds * part / SAMPLES
        # Even when time is short, something happens between two samples.
        case.act()
        while case.done.total() < actions * part / SAMPLES and time.monotonic() < deadline:
            case.act()
        samples.append(sample(case.settle(), case.setup.on_gpu))
        held: str = ", ".join(f"{process} {quantity} {value}" for (process, quantity), value in samples[-1].items())
        print(f"{case.done.total():6} actions, {time.monotonic() - started:4.0f} s: {held}", file=sys.stderr)
    print(f"{case.done.total()} actions in {time.monotonic() - started:.0f} s: {dict(case.done)}")
    return samples


def outcome_of(name: str, arguments: argparse.Namespace) -> str:
    print(f"== {name}", flush=True)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        try:
            case: Case = CASES[name](Setup(Path(folder), arguments.route, random.Random(arguments.seed), cleanup))
            has_passed: bool = is_flat(soak(case, arguments.actions, arguments.seconds))
            case.finish()
        except Skipped as reason:
            print(f"Skipped: {reason}")
            return "skipped"
        except (Failed, OSError, subprocess.SubprocessError) as reason:
            print(f"Failed: {reason}")
            return "FAILED"
    return "passed" if has_passed else "FAILED"


def main() -> None:
    parser: argparse.ArgumentParser = argparse.ArgumentParser(
        prog="scripts/soak", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="all of them by default")
    parser.add_argument(
        "--route", choices=["upload", "interop", "readback"], default="upload", help="upload is the CPU"
    )
    parser.add_argument("--actions", type=int, default=10_000, help="for each case")
    parser.add_argument(
        "--seconds", type=float, default=float("inf"), help="do fewer actions rather than take longer over a case"
    )
    parser.add_argument("--seed", type=int, default=1)
    arguments: argparse.Namespace = parser.parse_intermixed_args()
    for name in arguments.cases:
        if name not in CASES:
            parser.error(f"there is no case {name!r}; the cases are {', '.join(CASES)}")

    outcomes: dict[str, str] = {name: outcome_of(name, arguments) for name in dict.fromkeys(arguments.cases or CASES)}
    print(", ".join(f"{name} {outcome}" for name, outcome in outcomes.items()))
    sys.exit(1 if "FAILED" in outcomes.values() else 0)


if __name__ == "__main__":
    main()
