"""Samples what processes hold, and judges whether it grows."""

import os
from pathlib import Path

from .case import output_of

Sample = dict[tuple[str, str], int]
# How far each may rise. Over a full run, 16 MiB is about 3 KiB an action.
ALLOWED: dict[str, int] = {"host MiB": 16, "GPU MiB": 16, "threads": 0, "descriptors": 0}


def sample(processes: dict[str, int], on_gpu: bool) -> Sample:
    held: Sample = {}
    for name, pid in processes.items():
        process: Path = Path(f"/proc/{pid}")
        status: dict[str, str] = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        held[name, "host MiB"] = int(status["VmRSS"].split()[0]) // 1024
        held[name, "threads"] = int(status["Threads"])
        held[name, "descriptors"] = len(os.listdir(process / "fd"))
    if on_gpu:
        # In a container, the driver cannot say which process holds what.
        used: str = output_of("nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits")
        held["all", "GPU MiB"] = sum(map(int, used.split()))
    return held


def is_flat(samples: list[Sample]) -> bool:
    """Leaves out the first quarter, in which caches fill. Passing peaks do not count: a leak raises the troughs."""
    quarter: int = len(samples) // 4
    verdicts: list[bool] = []
    for process, quantity in samples[0]:
        values: list[int] = [held[process, quantity] for held in samples]
        early: int = sorted(values[quarter : 2 * quarter])[quarter // 2]
        late: int = min(values[-quarter:])
        verdicts.append(late - early <= ALLOWED[quantity])
        print(f"{process:7}{quantity:12} {early:5} -> {late:5}  {'flat' if verdicts[-1] else 'GROWS'}  {values}")
    return all(verdicts)
