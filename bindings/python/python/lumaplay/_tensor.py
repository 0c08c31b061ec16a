"""The arrays that lumaplay gives out."""

from __future__ import annotations

from typing import Any, NoReturn

from . import _native

_DLPACK_CPU: int = 1
_DLPACK_CUDA: int = 2
# DLPack and CUDA both have this number for the default stream.
LEGACY_STREAM: int = 1
TYPESTRS: dict[str, str] = {"uint8": "|u1", "uint16": "<u2", "float16": "<f2", "float32": "<f4"}


class Tensor:
    """One picture or a batch, in host or GPU memory.

    Give it to `torch.from_dlpack`, `cupy.asarray`, `jax.numpy.from_dlpack` or `numpy.asarray`. None of them copies it,
    and the memory lasts for as long as anything refers to it.
    """

    def __init__(self, native: _native.Tensor) -> None:
        self._native: _native.Tensor = native

    @property
    def shape(self) -> tuple[int, ...]:
        """(H, W, C) or (C, H, W). A batch has one more axis in front."""
        return tuple(self._native.shape())

    @property
    def dtype(self) -> str:
        """One of "uint8", "uint16", "float16" and "float32"."""
        return self._native.dtype()

    @property
    def device(self) -> str:
        """Either "cpu", or "cuda:" and the GPU's number."""
        gpu: int | None = self._native.gpu()
        return "cpu" if gpu is None else f"cuda:{gpu}"

    @property
    def numbers(self) -> tuple[int, ...]:
        """The number of each frame in it, if it comes from a video."""
        return tuple(number for number, _, _ in self._native.frames())

    @property
    def times(self) -> tuple[float, ...]:
        """When each of those frames is shown, in seconds."""
        return tuple(time for _, time, _ in self._native.frames())

    @property
    def damaged(self) -> tuple[int, ...]:
        """The numbers of those that the decoder made up in part, or predicted from such a frame. It is mostly empty."""
        return tuple(number for number, _, is_damaged in self._native.frames() if is_damaged)

    def cpu(self) -> Tensor:
        """Returns a copy in host memory, unless it is there already."""
        return self if self._native.gpu() is None else Tensor(self._native.to_host())

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"lumaplay.Tensor(shape={self.shape}, dtype={self.dtype}, device={self.device})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a lumaplay.Tensor cannot be pickled; wrap it with torch.from_dlpack or numpy.asarray first")

    def __dlpack_device__(self) -> tuple[int, int]:
        gpu: int | None = self._native.gpu()
        return (_DLPACK_CPU, 0) if gpu is None else (_DLPACK_CUDA, gpu)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        native: _native.Tensor = self._native
        own: tuple[int, int] = self.__dlpack_device__()
        wanted: tuple[int, ...] = own if dl_device is None else tuple(dl_device)
        if copy or wanted != own:
            if copy is False or wanted != (_DLPACK_CPU, 0):
                raise BufferError(f"the tensor is on {self.device}, and can be copied only to the host")
            native = native.to_host()
        elif stream != -1:
            native.order_before(LEGACY_STREAM if stream is None else stream)
        return native.capsule(max_version is not None and max_version[0] >= 1)

    def _interface(self) -> dict[str, object]:
        data: tuple[int, bool] = (self._native.address(), False)
        return {"shape": self.shape, "typestr": TYPESTRS[self.dtype], "data": data, "strides": None, "version": 3}

    @property
    def __array_interface__(self) -> dict[str, object]:
        if self._native.gpu() is not None:
            raise AttributeError("the tensor is on the GPU")
        return self._interface()

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        if self._native.gpu() is None:
            raise AttributeError("the tensor is on the host")
        # This interface does not say which stream will read it.
        self._native.wait()
        return self._interface()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if self._native.gpu() is not None:
            raise TypeError(f"the tensor is on {self.device}; call .cpu() to copy it to the host")
        import numpy

        return numpy.array(self, dtype) if copy else numpy.asarray(self, dtype)
