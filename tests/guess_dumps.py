"""Writes pictures as devices dump them, and counts how lumaplay guesses each: guess_dumps.py PICTURE_OR_CLIP...

LUMAPLAY_BIN names the program. The layouts are reconstructions. Each miss is printed, and then a table.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

LUMAPLAY = os.environ.get("LUMAPLAY_BIN", "lumaplay")
NAMES = ("frame.raw", "dump_640x360.raw")
random = np.random.default_rng(1)


def frames_of(path, width, height, pixel_format):
    repeat = {".png": ["-loop", "1"], ".jpg": ["-loop", "1"], ".y4m": ["-stream_loop", "2"]}.get(Path(path).suffix, [])
    output = f"-vf scale={width}:{height} -frames:v 3 -pix_fmt {pixel_format} -f rawvideo -".split()
    done = subprocess.run(["ffmpeg", "-v", "error", *repeat, "-i", path, *output], stdout=subprocess.PIPE, check=True)
    return np.frombuffer(done.stdout, np.uint8).reshape(3, -1)


def devices(fill):
    """Each writes the two planes of 720x540 NV12. `fill` gives so many bytes of padding."""

    def plane(samples, stride, rows=0):
        padded = b"".join(row.tobytes() + fill(stride - 720) for row in samples)
        return padded + fill(max(rows - len(samples), 0) * stride)

    def aligned(data, alignment):
        return data + fill(-len(data) % alignment)

    return {
        "Android, last rows unpadded": lambda y, uv: plane(y, 768)[:-48] + plane(uv, 768)[:-48],
        "Android, last byte missing": lambda y, uv: plane(y, 720) + plane(uv, 720)[:-1],
        "Qualcomm": lambda y, uv: aligned(plane(y, 768, 544) + plane(uv, 768, 273), 4096),
        "Jetson": lambda y, uv: aligned(plane(y, 768), 1 << 17) + aligned(plane(uv, 768), 1 << 17),
        "Rockchip": lambda y, uv: aligned(plane(y, 720, 544) + plane(uv, 720), 720 * 544 * 2),
        "A header on each frame": lambda y, uv: b"FRAME HEADER".ljust(32, b"\0") + plane(y, 720) + plane(uv, 720),
    }


def padded_dumps(path):
    frames = frames_of(path, 720, 540, "nv12").reshape(3, 810, 720)
    for fill, count, name in ((bytes, 1, "nv12"), (bytes, 3, "yuv"), (random.bytes, 3, "raw")):
        for write in devices(fill).values():
            data = b"".join(write(frame[:540], frame[540:]) for frame in frames[:count])
            yield "Padding and headers", f"dump_720x540.{name}", data, frames[:count]


def mipi(samples, depth):
    groups = samples.reshape(-1, 4 if depth == 10 else 2)
    low = sum((groups[:, at] & (1 << depth - 8) - 1) << at * (depth - 8) for at in range(groups.shape[1]))
    return np.column_stack([groups >> depth - 8, low]).astype(np.uint8).tobytes()


def mosaics(rgb):
    sensor = (rgb / 255) ** 2.2 * (0.45, 0.9, 0.55) + 1 / 16 + random.normal(0, 0.002, rgb.shape)
    for name, light in zip(NAMES, (sensor, rgb / 255)):
        for at, depth in enumerate((8, 10, 12, 14, 16)):
            order, count = ("rggb", "bggr", "grbg", "gbrg")[at % 4], 1 + at % 2 * 2
            mosaic = np.empty(light.shape[:-1])[:count]
            for site, colour in enumerate(order):
                sites = np.s_[:count, site // 2 :: 2, site % 2 :: 2]
                mosaic[sites] = light[..., "rgb".index(colour)][sites]
            samples = (mosaic.clip(0, 1) * (2**depth - 1)).round().astype(int)
            words = samples.astype("u1" if depth == 8 else "<u2").tobytes()
            yield "Bayer", name, words, (f"bayer_{order}{depth}{'le' * (depth > 8)}", count)
            if depth in (10, 12):
                yield "Bayer in MIPI packing", name, mipi(samples, depth), (f"bayer_{order}{depth}p", count)


def pictures(rgb):
    red, green, blue = rgb[0].astype(int).transpose(2, 0, 1)
    short = (red >> 3 << 11 | green >> 2 << 5 | blue >> 3, red >> 3 << 10 | green >> 3 << 5 | blue >> 3)
    for name in NAMES:
        yield "RGB565 and RGB555", name, short[0].astype("<u2").tobytes(), ("rgb565le", 1)
        yield "RGB565 and RGB555", name, short[1].astype("<u2").tobytes(), ("rgb555le", 1)
        yield "Planar RGB", name, rgb[0].transpose(2, 0, 1).tobytes(), ("rgbp", 1)
        for at, values in enumerate((rgb[0] / 255, rgb[0], (rgb[0] / 255 - 0.45) / 0.225)):
            for bits in (16, 32):
                is_planar = (at + bits // 32) % 2
                stored = (values.transpose(2, 0, 1) if is_planar else values).astype(f"<f{bits // 8}")
                yield "Floats", name, stored.tobytes(), (f"rgb{'p' * is_planar}f{bits}le", 1)


def unknown_layouts(path):
    nv12 = frames_of(path, 640, 384, "nv12")[0]
    for name in ("frame.raw", "dump_640x384.yuv"):
        for width, height in ((64, 32), (16, 16)):
            tiles = nv12.reshape(-1, height, 640 // width, width).transpose(0, 2, 1, 3)
            yield "Tiles, which it cannot read", name, tiles.tobytes(), None


def is_right(file, found, expected):
    if expected is None or found is None:
        return False
    if isinstance(expected, np.ndarray):
        command = [LUMAPLAY, "convert", file, *found["raw"]["options"].split(), "-q", "--to", "source", "-o", "-"]
        read = np.frombuffer(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout, np.uint8)
        return read.size == expected.size and (read.reshape(expected.shape) == expected)[:, :-1].all()
    name, count = expected
    # Nothing tells a mosaic's red from its blue, so the right order has only to be offered.
    offered = [found["raw"]["options"], *found["raw"]["runners_up"] * name.startswith("bayer")]
    is_offered = any(options.split()[:4] == ["--size", "640x360", "--format", name] for options in offered)
    return is_offered and found["frames"] == count and found["format"][10:] == name[10:]


counts = defaultdict(Counter)
with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch, "a", "b")
    folder.mkdir(parents=True)
    for path in sys.argv[1:]:
        rgb = frames_of(path, 640, 360, "rgb24").reshape(3, 360, 640, 3)
        for kind, name, data, expected in (*padded_dumps(path), *mosaics(rgb), *pictures(rgb), *unknown_layouts(path)):
            (folder / name).write_bytes(data)
            done = subprocess.run([LUMAPLAY, "info", folder / name, "--json"], capture_output=True, check=False)
            found = json.loads(done.stdout) if done.returncode == 0 else None
            outcome = "right" if is_right(folder / name, found, expected) else "unsure"
            if outcome != "right" and found and not found["ambiguous"]:
                outcome = "wrong"
            counts[kind][outcome] += 1
            if outcome == "wrong" or (outcome == "unsure" and expected is not None):
                print(f"{outcome}: {Path(path).name}, {kind}, {name}: {found and found['raw']['options']}")

print("| Kind | Right | Wrong, and said to be unsure | Wrong and sure |")
for kind, count in counts.items():
    print(f"| {kind} | {count['right']} | {count['unsure']} | {count['wrong']} |")
