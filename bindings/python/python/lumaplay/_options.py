"""The keywords, and their values as the text that the library parses."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

Options = list[tuple[str, str]]


class ColorOptions(TypedDict, total=False):
    """What the samples mean. The values are the command line's."""

    matrix: str | None
    range: Literal["limited", "full"] | None
    siting: str | None
    chroma: Literal["bilinear", "nearest"] | None
    transfer: str | None
    primaries: str | None
    tonemap: bool | Literal["auto", "off"] | None
    black_level: float | None
    white_level: float | None
    white_balance: Sequence[float] | None
    gamma: float | None


class ImageOptions(ColorOptions, total=False):
    interlaced: bool | None


class TensorOptions(TypedDict, total=False):
    """What the result is like."""

    to: str | None
    layout: Literal["hwc", "chw"] | None
    dtype: object
    width: int | None
    height: int | None
    fit: Literal["stretch", "crop", "letterbox"] | None
    filter: Literal["bilinear", "bicubic", "lanczos", "nearest"] | None
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
    fill: float | None


class ConvertOptions(ImageOptions, TensorOptions, total=False):
    pass


class VideoOptions(ColorOptions, TensorOptions, total=False):
    """Also how the file is read. The values are the command line's, and `cache` is in bytes."""

    rotate: bool | None
    deinterlace: bool | Literal["auto", "on", "off"] | None
    stream: int | None
    size: str | tuple[int, int] | None
    format: str | None
    fps: float | str | None
    stride: int | Sequence[int] | None
    padded_height: int | None
    plane_offsets: Sequence[int] | None
    frame_stride: int | None
    offset: int | None
    decoder: Literal["auto", "nvdec", "software"] | None
    backend: Literal["auto", "cuda", "cpu"] | None
    gpu: int | None
    decoders: int | None
    threads: int | None
    cache: int | None


# `to` comes first, since it may name a layout and a type that later keywords change.
_OF_TENSOR: tuple[str, ...] = (*TensorOptions.__annotations__, "rotate")


def as_text(name: str, value: object) -> str:
    if name == "dtype":
        # The types of NumPy and PyTorch have their names in them.
        return str(getattr(value, "__name__", value)).rpartition(".")[2]
    if type(value) in (str, int, float):
        return str(value)
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ("x" if name == "size" else ",").join(as_text(name, part) for part in value)
    return str(value)


def encoded(options: Mapping[str, object]) -> Options:
    return [(name, as_text(name, value)) for name, value in options.items() if value is not None]


def split(options: Mapping[str, object]) -> tuple[Options, Options]:
    """Returns the options of the input, and those of the tensor."""
    of_input: dict[str, object] = {name: value for name, value in options.items() if name not in _OF_TENSOR}
    return encoded(of_input), encoded({name: options[name] for name in _OF_TENSOR if name in options})


def gpu_of(device: object) -> int | None:
    """Takes "cpu", "cuda" or "cuda:1", or a torch.device."""
    match: re.Match[str] | None = re.fullmatch(
        r"cpu|(cuda)(?::([0-9]{1,4}))?", "cpu" if device is None else str(device)
    )
    if match is None:
        raise ValueError(f"{device!r} is no device; write 'cpu', 'cuda' or 'cuda:1'")
    return int(match[2] or 0) if match[1] else None
