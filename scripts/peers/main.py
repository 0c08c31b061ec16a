"""Runs lumaplay and its peers on the same clips, and prints the rows of docs/performance.md."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import commands
import from_python
import on_cpu
import on_gpu
from large_inputs import large_inputs
from measure import Report, Row, Setting, output_of, report_of
from workshop import Workshop

Part = Callable[[Setting], Iterator[Row]]
CPU_PARTS: list[Part] = [
    on_cpu.convert,
    on_cpu.window,
    on_cpu.long_film,
    commands.cpu_commands,
    commands.diagnosing,
    large_inputs,
]
GPU_PARTS: list[Part] = [
    commands.gpu_commands,
    commands.vmaf,
    commands.small_card,
    on_gpu.kernels,
    on_gpu.throughput,
    on_gpu.start,
    on_gpu.seeking,
    on_gpu.usage,
    on_gpu.raw,
    on_gpu.minute,
    on_gpu.watching,
    from_python.python_readers,
    from_python.python_short_clips,
    from_python.python_pictures,
]


def main() -> None:
    parts: dict[str, Part] = {part.__name__: part for part in CPU_PARTS + GPU_PARTS}
    parser: argparse.ArgumentParser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lumaplay", type=Path, required=True, help="the binary")
    parser.add_argument("--folder", type=Path, required=True, help="where clips and built peers are kept")
    parser.add_argument("--vmaf-ffmpeg", type=Path, default="ffmpeg", help="an ffmpeg that has the libvmaf filter")
    parser.add_argument("--only", nargs="+", choices=parts, help="default: the GPU's parts if there is one")
    arguments: argparse.Namespace = parser.parse_args()

    machine: Report = report_of(arguments.lumaplay, "doctor", "--json")
    gpus: str = ", ".join(f"{gpu['name']}, {machine['nvdec_engines']} NVDEC engine(s)" for gpu in machine["gpus"])
    print(f"{gpus or 'No GPU'}; FFmpeg {machine['ffmpeg']}; {output_of('mpv', '--version').partition(' Copy')[0]}\n")
    print("| What | lumaplay | Peer or limit | Lead |\n|---|---|---|---|", flush=True)
    usual: list[Part] = GPU_PARTS if gpus else CPU_PARTS
    for part in [parts[name] for name in arguments.only] if arguments.only else usual:
        for row in part(Setting(arguments.lumaplay, Workshop(arguments.folder), arguments.vmaf_ffmpeg)):
            print(row, flush=True)


if __name__ == "__main__":
    main()
