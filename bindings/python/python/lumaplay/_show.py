"""Shows a caller's picture in the lumaplay program."""

from __future__ import annotations

import functools
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from . import _native
from ._arrays import Borrowed, Picture
from ._options import ImageOptions, encoded

if TYPE_CHECKING:
    from typing_extensions import Unpack


def show(
    picture: Picture,
    name: str = "show",
    format: str | None = None,
    *,
    stream: object = None,
    **options: Unpack[ImageOptions],
) -> None:
    """Shows a picture in a window of its own process, or gives it to whatever reads `live:NAME`.

    `picture`, `format` and `stream` are as for `convert`. Floats run from 0 to 1. `matrix`, `range`, `siting`,
    `transfer` and `primaries` go with it. A picture on a GPU stays there.

    Only the first call for a name waits, for the viewer to start. If the viewer is slow, the newest picture wins.
    In the environment, LUMAPLAY_SHOW=quiet starts no viewer, and LUMAPLAY_SHOW=off makes the call do nothing.
    """
    if os.environ.get("LUMAPLAY_SHOW") == "off":
        return
    _name_own_viewer()
    try:
        with Borrowed(picture, format, stream, encoded(options)) as image:
            image.show(name)
    except _native.ViewerError as error:
        warnings.warn(str(error), RuntimeWarning, stacklevel=2)


@functools.cache
def _name_own_viewer() -> None:
    """pip puts the program in `bin`, which need not be on PATH. That is beside the package, or beside its `lib`."""
    folders: list[Path] = list(Path(__file__).absolute().parents)
    for folder in folders[1:2] + folders[4:5]:
        if (folder / "bin" / "lumaplay").is_file():
            _native.set_viewer_program(folder / "bin" / "lumaplay")
