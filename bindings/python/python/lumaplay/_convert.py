"""Converts a caller's picture."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._arrays import Borrowed, Picture
from ._options import ConvertOptions, split
from ._tensor import Tensor

if TYPE_CHECKING:
    from typing_extensions import Unpack


def convert(
    picture: Picture, format: str | None = None, *, stream: object = None, **options: Unpack[ConvertOptions]
) -> Tensor:
    """Converts a picture to RGB where it lies, on the host or on its GPU, and resizes and normalises it in the same pass.

    `picture` is an array with any strides, or a tuple with one for each plane. For YUV, `format` says what it holds, as
    in "nv12" for OpenCV's (H * 3 // 2, W). Without it, the shape must be that of grey, RGB or RGBA.

    `matrix`, `range`, `siting`, `chroma` and the other colour options are the command line's. The result is described by
    `to`, `layout`, `dtype`, `width`, `height`, `fit`, `filter`, `fill`, `mean` and `std`, as for `Video`.

    On a GPU, one kernel is queued on `stream`, which is by default PyTorch's or CuPy's current one.
    """
    color, of_tensor = split(options)
    with Borrowed(picture, format, stream, color) as image:
        return Tensor(image.convert(of_tensor))
