"""Describes other libraries' arrays to ours, and finds the stream that orders the work on them."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from . import _native
from ._options import Options
from ._tensor import LEGACY_STREAM, TYPESTRS, Tensor

# An array of any library, or a tuple with one for each plane.
Picture = Any
# The address, the shape, the strides in bytes, NumPy's name for the type, and whether it is on a GPU.
Description = tuple[int, Sequence[int], Sequence[int], str, bool]

_DLPACK_ON_GPU: tuple[int, ...] = (2, 13)
_TORCH_TYPES: dict[str, str] = {f"torch.{name}": typestr for name, typestr in TYPESTRS.items()}


class Borrowed:
    """A caller's picture. On leaving a `with`, the caller may change or free it as usual."""

    def __init__(self, picture: Picture, format: str | None, stream: object, color: Options) -> None:
        arrays: Sequence[Any] = picture if isinstance(picture, (tuple, list)) else [picture]
        known: int | None = _current_stream(arrays[0]) if stream is None and arrays else _handle_of(stream)
        handle: int = known or LEGACY_STREAM
        described: list[tuple[Description, object]] = [
            (stream is None and _describe_for_own_stream(array)) or _describe(array, handle) for array in arrays
        ]
        self.image: _native.Image = _native.Image([array for array, _ in described], described, format, handle, color)
        self._is_ordered: bool = known is not None

    def __enter__(self) -> _native.Image:
        return self.image

    def __exit__(self, *_: object) -> None:
        # Without the caller's stream, only waiting keeps its later work from overtaking ours.
        if not self._is_ordered:
            self.image.wait()


def _handle_of(stream: object) -> int | None:
    handle: object = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if handle is not None and (not isinstance(handle, int) or handle < 0):
        raise ValueError(f"{stream!r} is no stream; give one of PyTorch or CuPy, or its handle")
    return handle


def _current_stream(array: Any) -> int | None:
    torch: ModuleType | None = sys.modules.get("torch")
    cupy: ModuleType | None = sys.modules.get("cupy")
    if torch and isinstance(array, torch.Tensor) and array.is_cuda:
        return _handle_of(torch.cuda.current_stream(array.get_device()))
    if cupy and isinstance(array, cupy.ndarray):
        return _handle_of(cupy.cuda.get_current_stream(array.device.id))
    # lumaplay's own tensors are not reused until every stream is done with them.
    return LEGACY_STREAM if isinstance(array, Tensor) else None


def _describe_for_own_stream(array: Any) -> tuple[Description, object] | None:
    """PyTorch's export takes longer than our kernel does, and on its own stream there is nothing for it to order."""
    torch: ModuleType | None = sys.modules.get("torch")
    typestr: str | None = _TORCH_TYPES.get(str(array.dtype)) if torch and type(array) is torch.Tensor else None
    if typestr is None or not array.is_cuda or array.is_sparse or array.is_neg():
        return None
    size: int = int(typestr[2])
    return (array.data_ptr(), array.shape, [stride * size for stride in array.stride()], typestr, True), array


def _describe(array: Any, stream: int) -> tuple[Description, object]:
    """Also returns what keeps the memory alive."""
    interface: Any = getattr(array, "__array_interface__", None)
    if interface is not None and isinstance(interface.get("data"), tuple):
        return _from_interface(interface, is_on_gpu=False), array
    if hasattr(array, "__dlpack__"):
        capsule: object = _capsule_of(array, stream)
        address, shape, strides, typestr, is_on_gpu = _native.describe_capsule(capsule)
        return (address, shape, strides or _contiguous(shape, typestr), typestr, is_on_gpu), capsule
    interface = getattr(array, "__cuda_array_interface__", None)
    if interface is None:
        raise ValueError(f"a {type(array).__name__} is no array; give one of NumPy, PyTorch, CuPy or JAX")
    description: Description = _from_interface(interface, is_on_gpu=True)
    if interface.get("stream") not in (None, stream):
        _native.wait_for_stream(description[0], interface["stream"])
    return description, array


def _capsule_of(array: Any, stream: int) -> object:
    # PyTorch exports no tensor that has a gradient, or a negation that it has put off.
    array = array.detach().resolve_neg() if hasattr(array, "resolve_neg") else array
    ordering: dict[str, int] = {"stream": stream} if array.__dlpack_device__()[0] in _DLPACK_ON_GPU else {}
    try:
        return array.__dlpack__(**ordering, max_version=(1, 0))
    except TypeError:
        return array.__dlpack__(**ordering)


def _from_interface(interface: dict[str, Any], *, is_on_gpu: bool) -> Description:
    shape, typestr = interface["shape"], interface["typestr"]
    return interface["data"][0], shape, interface.get("strides") or _contiguous(shape, typestr), typestr, is_on_gpu


def _contiguous(shape: Sequence[int], typestr: str) -> list[int]:
    strides: list[int] = [int(typestr[2:]) if typestr[2:].isdigit() else 1]
    for side in reversed(shape):
        strides.insert(0, side * strides[0])
    return strides[1:]
