"""Compiles each kernels/*.cu to the PTX beside it, or with --check fails if one is out of date.

Run it through scripts/build-ptx, which installs the compiler.
"""

import argparse
import ctypes
import re
import sys
from importlib.metadata import files
from pathlib import Path

KERNELS = Path(__file__).resolve().parent.parent / "kernels"

OPTIONS: list[str] = [
    # The oldest target there is for this compiler: drivers translate it for every newer GPU.
    "--gpu-architecture=compute_50",
    "--std=c++17",
    # A multiply-add is fused only where the source says fmaf, as on the CPU, so both round alike.
    "--fmad=false",
    f"--include-path={KERNELS}",
]


def load_nvrtc() -> ctypes.CDLL:
    """NVRTC from NVIDIA's wheel, with the library of built-in functions that it looks for by name."""
    installed = {file.name: str(file.locate()) for file in files("nvidia-cuda-nvrtc-cu11") or []}
    ctypes.CDLL(installed["libnvrtc-builtins.so.11.8"], mode=ctypes.RTLD_GLOBAL)
    return ctypes.CDLL(installed["libnvrtc.so.11.2"])


def fetch_text(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, what: str) -> str:
    size = ctypes.c_size_t()
    getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{what}")(program, text)
    return text.value.decode()


def compile_to_ptx(nvrtc: ctypes.CDLL, source: Path) -> str:
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), source.name.encode(), 0, None, None)
    options = (ctypes.c_char_p * len(OPTIONS))(*(option.encode() for option in OPTIONS))
    status: int = nvrtc.nvrtcCompileProgram(program, len(OPTIONS), options)
    log = fetch_text(nvrtc, program, "ProgramLog").strip()
    if status != 0 or log:
        sys.exit(f"{source.name} did not compile cleanly:\n{log}")
    # NVRTC numbers these comments through the whole process, so they would depend on the other kernels.
    return re.sub(r" // callseq [^\n]*", "", fetch_text(nvrtc, program, "PTX"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/build-ptx", description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    parser.add_argument("names", nargs="*", help="kernels to compile, such as 'convert' (default: all)")
    arguments = parser.parse_args()
    nvrtc = load_nvrtc()
    for source in [KERNELS / f"{name}.cu" for name in arguments.names] or sorted(KERNELS.glob("*.cu")):
        ptx, target = compile_to_ptx(nvrtc, source), source.with_suffix(".ptx")
        if target.exists() and target.read_text() == ptx:
            continue
        if arguments.check:
            sys.exit(f"kernels/{target.name} does not match its source: run scripts/build-ptx")
        target.write_text(ptx)


if __name__ == "__main__":
    main()
