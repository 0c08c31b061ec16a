"""Opens, reads and drops videos, and converts and diagnoses pictures, all in this process."""

import ctypes
import gc
import itertools
import os
from collections.abc import Callable, Iterator, Sequence

import lumaplay
import numpy as np
from numpy.typing import NDArray

from .case import Case, Setup, expect
from .clips import ASSORTED, FRAMES, STRIPES, code_in, code_of, make_clips

MOST_OPEN: int = 3
# The number of mallopt's parameter, from malloc.h.
M_TRIM_THRESHOLD: int = -1


class Videos(Case):
    """A few videos are open at a time, and the stripes of every result are read."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        # glibc raises this threshold as frames are freed, and then each thread's arena keeps megabytes that malloc_trim
        # does not return. With many cores, their sum rises for minutes and would pass for a leak.
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 128 << 10)
        make_clips(setup.folder, ASSORTED)
        self.device: str = "cuda:0" if setup.on_gpu else "cpu"
        self.videos: list[tuple[int, lumaplay.Video]] = []

    def shares(self) -> dict[Callable[[], None], int]:
        return {
            self.close_video: 10,
            self.drop_video: 10,
            self.index: 25,
            self.read_batch: 15,
            self.abandon_iterator: 10,
            self.abandon_batches: 10,
            self.iterate_to_end: 1,
            self.convert: 17,
            self.diagnose: 2,
        }

    def pick(self) -> tuple[int, lumaplay.Video]:
        while len(self.videos) < MOST_OPEN:
            file: int = self.random.randrange(len(ASSORTED))
            name: str = list(ASSORTED)[file]
            video: lumaplay.Video = lumaplay.Video(
                self.setup.folder / name,
                device=self.device,
                backend="cuda" if self.setup.on_gpu else "cpu",
                width=self.random.choice([None, 224]),
                cache=16 << 20,
            )
            self.videos.append((file, video))
        return self.random.choice(self.videos)

    def check(self, tensor: lumaplay.Tensor, file: int, frames: Sequence[int]) -> None:
        expect("the result's device", tensor.device, self.device)
        pictures: NDArray[np.uint8] = np.asarray(tensor.cpu()).reshape(-1, *tensor.shape[-3:])
        rows: list[bytes] = [picture[len(picture) // 2, :, 1].tobytes() for picture in pictures]
        codes: list[int] = [code_in(len(row), row.__getitem__) for row in rows]
        expect("the list of codes", codes, [code_of(file, frame) for frame in frames])

    def check_frames(self, tensors: Iterator[lumaplay.Tensor], file: int, count: int) -> None:
        for frame, tensor in zip(range(count), tensors, strict=True):
            self.check(tensor, file, [frame])

    def take_out(self) -> tuple[int, lumaplay.Video]:
        self.videos.remove(picked := self.pick())
        return picked

    def close_video(self) -> None:
        file, video = self.take_out()
        with video:
            last: lumaplay.Tensor = video[-1]
        self.check(last, file, [FRAMES - 1])

    def drop_video(self) -> None:
        """It is never closed, and is decoding ahead when its last reference goes."""
        file, video = self.take_out()
        self.check(next(video.batches(8)), file, range(8))

    def index(self) -> None:
        file, video = self.pick()
        frame: int = self.random.randrange(FRAMES)
        self.check(video[frame], file, [frame])

    def read_batch(self) -> None:
        file, video = self.pick()
        frames: list[int] = self.random.choices(range(FRAMES), k=self.random.randint(1, 6))
        self.check(video[frames], file, frames)

    def abandon_iterator(self) -> None:
        file, video = self.pick()
        count: int = self.random.randint(1, 20)
        self.check_frames(itertools.islice(video, count), file, count)

    def abandon_batches(self) -> None:
        file, video = self.pick()
        size: int = self.random.randint(2, 8)
        for start, batch in zip([0, size], video.batches(size)):
            self.check(batch, file, range(start, start + size))

    def iterate_to_end(self) -> None:
        file, video = self.pick()
        self.check_frames(iter(video), file, FRAMES)

    def convert(self) -> None:
        file, video = self.pick()
        frame: int = self.random.randrange(FRAMES)
        width: int = self.random.randint(8 * STRIPES, 32 * STRIPES)
        converted: lumaplay.Tensor = lumaplay.convert(video[frame], to="bgra", width=width)
        expect("the converted width and channels", converted.shape[1:], (width, 4))
        self.check(converted, file, [frame])

    def diagnose(self) -> None:
        """`assert_converts` is the one way to get YUV on a GPU with no other library."""

        def converter(nv12: lumaplay.Tensor) -> lumaplay.Tensor:
            wrong: lumaplay.Tensor = lumaplay.convert(nv12, "nv12", matrix="bt601", range="limited")
            expect("the result's device", wrong.device, self.device)
            found: lumaplay.Diagnosis = lumaplay.diagnose(nv12, wrong, "nv12", matrix="bt709", range="limited")
            expect(f"whether {found.headline!r} names the matrix", "601" in found.headline, True)
            return lumaplay.convert(nv12, "nv12", matrix="bt709", range="limited")

        lumaplay.assert_converts(
            converter, "nv12", device=self.device, sizes=[(254, 146)], matrix="bt709", range="limited"
        )

    def settle(self) -> dict[str, int]:
        """Closed videos leave decoders and results for later ones on purpose, so those are freed too."""
        self.videos.clear()
        gc.collect()
        lumaplay.empty_cache()
        # glibc keeps a varying 100 MiB or so that ended threads have freed, which would hide a leak or pass for one.
        ctypes.CDLL(None).malloc_trim(0)
        return {"python": os.getpid()}

    def finish(self) -> None:
        print(f"device {self.device}")
