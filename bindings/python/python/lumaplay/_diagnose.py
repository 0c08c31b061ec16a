"""Says what a caller's converter does wrong."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._arrays import Borrowed, Picture
from ._convert import convert
from ._options import ConvertOptions, ImageOptions, Options, as_text, encoded, gpu_of, split
from ._tensor import Tensor

if TYPE_CHECKING:
    from typing_extensions import Unpack

# No side is a multiple of four, and all are small enough for an unstated matrix to be guessed alike.
_SIZES: tuple[tuple[int, int], ...] = ((642, 362), (1026, 570), (254, 146))
# With one chroma sample for four pixels across, those do not make whole rows.
_COARSE_CHROMA_SIZES: tuple[tuple[int, int], ...] = ((648, 360), (1032, 568), (248, 152))
# A fitted mean or deviation may be this far from the one that was asked for, as a share of white.
_NORMALIZATION_SLACK: float = 0.01


@dataclass(frozen=True)
class Diagnosis:
    """How an RGB picture was made from its source. It prints as the report, and is true if the verdict is "correct"."""

    verdict: Literal["correct", "wrong", "depends", "unexplained"]
    headline: str
    report: str = field(repr=False)
    details: dict[str, Any] = field(repr=False)
    """The fields of `lumaplay diagnose --json`."""

    @property
    def findings(self) -> list[dict[str, Any]]:
        """Each has `cause`, `fault`, `label`, `what` and `fix`. Faults come first, the largest at the top."""
        return list(self.details["findings"])

    def __str__(self) -> str:
        return self.report

    def __bool__(self) -> bool:
        return self.verdict == "correct"


def diagnose(
    source: Picture,
    rgb: Picture,
    format: str,
    *,
    to: str | None = None,
    tolerance: int = 3,
    stream: object = None,
    **options: Unpack[ImageOptions],
) -> Diagnosis:
    """Says how `rgb` was made from `source`, and what to change.

    `source`, `format`, `stream` and the colour options are as for `convert`. `rgb` has the same size, in HWC or CHW, as
    integers or as floats that may be normalised. `to` names the order that its channels are meant to have, if that is
    not RGB. A correct conversion may be `tolerance` codes off.
    """
    if not 0 <= tolerance <= 255:
        raise ValueError("the tolerance must be from 0 to 255")
    with Borrowed(source, format, stream, encoded(options)) as theirs_from, Borrowed(rgb, to, stream, []) as theirs:
        report, text = theirs_from.diagnose(theirs, tolerance)
    details: dict[str, Any] = json.loads(text)
    return Diagnosis(details["verdict"], details["headline"], report, details)


def assert_converts(
    function: Callable[[Any], Picture],
    format: str,
    *,
    device: object = "cpu",
    tolerance: int = 3,
    sizes: Sequence[tuple[int, int]] | None = None,
    **options: Unpack[ConvertOptions],
) -> None:
    """Tests a converter on patterns of awkward sizes, and raises AssertionError with the diagnosis if it is wrong.

    `function` is given one array as `convert` takes it: NumPy's, or with device="cuda" a `Tensor` on the GPU. It must
    return the RGB that `convert` would with these options, though with any chroma filter. Where `layout` and `dtype` are
    not given, any will do. It cannot be tested for resizing.
    """
    __tracebackhide__: bool = True
    if options.get("width") or options.get("height"):
        raise ValueError("a converter that resizes cannot be diagnosed; test it at the source's size")
    color: Options = split(options)[0]
    gpu: int | None = gpu_of(device)
    if sizes is None:
        sizes = _SIZES if _has_whole_rows(format, _SIZES[-1]) else _COARSE_CHROMA_SIZES
    for size in sizes:
        if not _has_whole_rows(format, size):
            raise ValueError(f"no array of whole rows holds {size[0]}x{size[1]} {format}; give other sizes")
        drawn_with: Options = [option for option in color if option[0] != "interlaced"]
        # The function gets a pattern of its own, which it may overwrite.
        source, given = (Tensor(_native.pattern(format, size, drawn_with, place)) for place in (None, gpu))
        expected: Tensor = convert(source, format, **options)
        result: Picture = function(given.__array__() if gpu is None else given)
        complaint: str | None = _unlike_in_kind(result, expected, options)
        if complaint is None:
            stated: Any = dict(color)
            found: Diagnosis = diagnose(source, result, format, to=options.get("to"), tolerance=tolerance, **stated)
            complaint = _unlike_in_scale(found, options) if found else found.report
        if complaint is not None:
            raise AssertionError(f"on {size[0]}x{size[1]} {format}: {complaint}")


def _has_whole_rows(format: str, size: tuple[int, int]) -> bool:
    return len(Tensor(_native.pattern(format, size, [], None)).shape) > 1


def _unlike_in_kind(result: Picture, expected: Tensor, options: ConvertOptions) -> str | None:
    if not hasattr(result, "shape"):
        return f"the function returned a {type(result).__name__}, and not an array"
    shape: tuple[int, ...] = tuple(result.shape[-3:] if math.prod(result.shape[:-3]) == 1 else result.shape)
    as_planes: tuple[int, ...] = (expected.shape[2], *expected.shape[:2])
    if shape != expected.shape and (shape != as_planes or options.get("layout")):
        return f"the result's shape is {tuple(result.shape)}, and not {expected.shape}"
    if options.get("dtype") is not None and as_text("dtype", result.dtype) != expected.dtype:
        return f"the result's type is {result.dtype}, and not {expected.dtype}"
    return None


def _unlike_in_scale(found: Diagnosis, options: ConvertOptions) -> str | None:
    """A diagnosis takes any normalisation for a remark."""
    mean, std = (found.details["best"][name] for name in ("mean", "std"))
    if mean is None:
        return None
    given: dict[str, str] = dict(split(options)[1])
    wanted_mean, wanted_std = (
        (3 * [float(part) for part in given.get(name, usual).split(",")])[:3]
        for name, usual in (("mean", "0"), ("std", "1"))
    )
    is_near: bool = all(
        abs(ours - theirs) <= _NORMALIZATION_SLACK for ours, theirs in zip(wanted_mean + wanted_std, mean + std)
    )
    is_in_codes: bool = max(map(abs, [*mean, *(255 * value - 1 for value in std)])) <= _NORMALIZATION_SLACK
    if is_near or (is_in_codes and "dtype" not in given):
        return None
    is_plain: bool = "mean" not in given and "std" not in given
    theirs_are: str = "run from 0 to 255" if is_in_codes else f"have a mean of {mean} and a std of {std}"
    wanted: str = "run from 0 to 1" if is_plain else f"have a mean of {wanted_mean} and a std of {wanted_std}"
    return f"the colours are right, but the floats {theirs_are}; they should {wanted}"
