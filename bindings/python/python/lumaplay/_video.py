"""Reads a file's frames."""

from __future__ import annotations

import functools
import operator
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, SupportsIndex

from . import _native
from ._options import Options, VideoOptions, gpu_of, split
from ._tensor import Tensor

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class DamagedFrameWarning(UserWarning):
    """The decoder made some of a frame up. `Tensor.damaged` says which frames."""


@functools.cache
def _pool_of(process: int) -> _native.Pool:
    """A forked child cannot use its parent's."""
    return _native.Pool()


def empty_cache() -> None:
    """Frees the decoders and the GPU memory that closed videos have left for later ones."""
    _pool_of.cache_clear()


class Video:
    """A video file, or whatever else the lumaplay program opens. A frame is the same whichever were read before it.

        len(video), video.width, video.height, video.fps, video.duration
        video[7], video[-1], video.at(1.5)       # one frame
        video[[500, 3, 500]], video[10:50:4]     # a batch, in the order given
        for batch in video.batches(32): ...

    Each result is a `Tensor`, in host memory or with device="cuda" or "cuda:1" on that GPU. NVDEC and CUDA do the work
    where they can, and the CPU elsewhere. These keywords describe the result:

        to              "rgb24", "bgr24", "rgba", "bgra" or "argb": the channels and their order
        layout, dtype   "hwc" or "chw"; "uint8", "uint16", "float16" or "float32", whose floats run from 0 to 1
        width, height   Its size. One alone keeps the picture's shape
        fit, fill       "stretch", "crop" or "letterbox"; the grey of the bars, from 0 to 1
        filter          "bilinear", "bicubic", "lanczos" or "nearest", with Pillow's results
        mean, std       Floats become (x - mean) / std
        rotate          False leaves the frames as they are stored, and not upright

    The others are the command line's options, with _ for -: `matrix`, `range`, `format`, `size`, `decoder` and so on.

    It can be pickled, and it opens its file again in a forked child. A child whose parent has used CUDA has only the CPU.
    """

    def __init__(
        self, path: str | bytes | os.PathLike[Any], *, device: object = "cpu", **options: Unpack[VideoOptions]
    ) -> None:
        self._opened: tuple[int, _native.Video] | None = None
        gpu: int | None = gpu_of(device)
        self._is_on_gpu: bool = gpu is not None
        self._input: Options
        self._output: Options
        self._input, self._output = split(options)
        if gpu is not None:
            if options.get("backend") == "cpu" or options.get("gpu") not in (None, gpu):
                raise ValueError(f"device={device!r} contradicts the backend or the gpu")
            self._input.append(("gpu", str(gpu)))
        self.path: str = os.fsdecode(path)
        if "\0" in self.path:
            raise ValueError("a video is opened by its path, and not from its bytes")
        # A worker may have another working folder.
        if os.path.exists(self.path):
            self.path = os.path.join(os.getcwd(), self.path)
        self._size: tuple[int, int] | None = None
        self._open()

    def _open(self) -> _native.Video:
        process: int = os.getpid()
        if self._opened is None or self._opened[0] != process:
            self._opened = (
                process,
                _native.Video(self.path, self._input, self._output, self._is_on_gpu, _pool_of(process)),
            )
            _pass_warnings_on()
        return self._opened[1]

    def close(self) -> None:
        """Ends its threads and frees its memory at once. The tensors that it has given stay valid."""
        opened, self._opened = self._opened, None
        if opened is not None and opened[0] == os.getpid():
            opened[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        # This joins the threads without the GIL.
        if hasattr(self, "_opened") and not sys.is_finalizing():
            self.close()

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_opened": None}

    def __repr__(self) -> str:
        return f"lumaplay.Video({self.path!r})"

    def __len__(self) -> int:
        """The count is exact, so this waits until the whole file has been scanned."""
        count: int = self._open().frame_count()
        _pass_warnings_on()
        return count

    def __bool__(self) -> bool:
        return True

    def _first_size(self) -> tuple[int, int]:
        self._size = self._size or self._open().size()
        return self._size

    @property
    def width(self) -> int:
        """The width of the first frame as it is given: upright, and resized if that was asked for."""
        return self._first_size()[0]

    @property
    def height(self) -> int:
        """The height that goes with `width`."""
        return self._first_size()[1]

    @property
    def fps(self) -> float:
        """The nominal frames a second. `Tensor.times` has each frame's own time."""
        return self._open().fps()

    @property
    def duration(self) -> float:
        """In seconds."""
        return self._open().duration()

    def __getitem__(self, index: SupportsIndex | slice | Iterable[SupportsIndex]) -> Tensor:
        if isinstance(index, slice):
            return self._read(self._numbers_in(index), is_single=False)
        given: object = index.tolist() if hasattr(index, "tolist") else index
        if isinstance(given, Iterable):
            return self._read([self._number(one) for one in given], is_single=False)
        return self._read([self._number(given)], is_single=True)

    def at(self, seconds: float) -> Tensor:
        """The frame that is on screen at this time."""
        number: int | None = self._open().number_at(seconds)
        if number is None:
            raise IndexError(f"there is no frame at {seconds} s; the video lasts {self.duration} s")
        return self._read([number], is_single=True)

    def __iter__(self) -> Iterator[Tensor]:
        number: int = 0
        while self._open().has_frame(number):
            yield self._read([number], is_single=True)
            number += 1

    def batches(self, size: int) -> Iterator[Tensor]:
        """Every frame in order, `size` at a time. The last batch may be shorter."""
        if operator.index(size) < 1:
            raise ValueError("a batch must have at least one frame")
        return self._batches(size)

    def _batches(self, size: int) -> Iterator[Tensor]:
        # After this read, the first batch counts as going on, so every decoder starts with it.
        self._open().read([0], True)
        start: int = 0
        while self._open().has_frame(start):
            yield self[start : start + size]
            start += size

    def _has_frame(self, number: int) -> bool:
        return number >= 0 and self._open().has_frame(min(number, sys.maxsize))

    def _number(self, index: Any) -> int:
        if isinstance(index, bool):
            raise TypeError("frames are chosen by their numbers, and not by a mask")
        number: int = operator.index(index)
        number += len(self) if number < 0 else 0
        if not self._has_frame(number):
            raise IndexError(f"there is no frame {index}; the video has {len(self)}")
        return number

    def _numbers_in(self, span: slice) -> list[int]:
        """Waits for the end of the scan only if the slice depends on it."""
        is_plain: bool = (span.start or 0) >= 0 and (span.step or 1) > 0 and self._has_frame((span.stop or 0) - 1)
        return list(range(span.stop if is_plain else len(self))[span])

    def _read(self, numbers: list[int], *, is_single: bool) -> Tensor:
        tensor: Tensor = Tensor(self._open().read(numbers, is_single))
        _pass_warnings_on()
        damaged: tuple[int, ...] = tensor.damaged
        if damaged:
            which: str = f"frame {damaged[0]}" + (f" and {len(damaged) - 1} more are" if damaged[1:] else " is")
            warnings.warn(f"{self.path}: {which} damaged", DamagedFrameWarning, stacklevel=3)
        return tensor


def _pass_warnings_on() -> None:
    for text in _native.take_warnings():
        warnings.warn(text, stacklevel=4)
