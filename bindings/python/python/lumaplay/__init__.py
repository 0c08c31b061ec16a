"""Exact video frames as tensors, and a live window on GPU memory.

    video = lumaplay.Video("clip.mp4", device="cuda", layout="chw", dtype="float16", width=224, height=224)
    batch = torch.from_dlpack(video[[500, 3, 500]])
    lumaplay.show(batch[0], name="input")

Arrays go both ways by DLPack or the array interfaces, with no copy. CUDA and the CPU give the same bytes.
"""

from ._convert import convert
from ._diagnose import Diagnosis, assert_converts, diagnose
from ._native import VERSION as __version__
from ._show import show
from ._tensor import Tensor
from ._video import DamagedFrameWarning, Video, empty_cache

__all__ = [
    "DamagedFrameWarning",
    "Diagnosis",
    "Tensor",
    "Video",
    "__version__",
    "assert_converts",
    "convert",
    "diagnose",
    "empty_cache",
    "show",
]
