"""Converts one frame of I420 with other people's libraries: converters.py FILE WIDTH HEIGHT writes NAME.rgb for each."""

import ctypes
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

path, width, height = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
i420 = np.fromfile(path, np.uint8)[: width * height * 3 // 2]
y = i420[: width * height].reshape(height, width)
u, v = i420[width * height :].reshape(2, height // 2, width // 2)
nv12 = np.concatenate([y.ravel(), np.stack([u, v], -1).ravel()])
yuv444 = np.stack([y, *(plane.repeat(2, 0).repeat(2, 1) for plane in (u, v))], -1)


def libyuv(function, *filtering):
    library = ctypes.CDLL("libyuv.so.0")
    name, _, constants = function.partition(":")
    out = np.zeros((height, width, 4), np.uint8)
    planes = [value for it in (y, u, v, out) for value in (ctypes.c_void_p(it.ctypes.data), it.strides[0])]
    matrix = [ctypes.byref(ctypes.c_char.in_dll(library, constants))] if constants else []
    assert getattr(library, name)(*planes, *matrix, width, height, *filtering) == 0
    return out[..., 2::-1]


def output_of(command):
    return np.frombuffer(subprocess.run(command.split(), check=True, stdout=subprocess.PIPE).stdout, np.uint8)


def swscale(options):
    source = f"-f rawvideo -s {width}x{height} -i {path} -frames:v 1"
    return output_of(f"ffmpeg -v error {source} -vf scale={options},format=rgb24 -f rawvideo -")


def gstreamer(colorimetry, through="RGBx"):
    parse = f"rawvideoparse format=i420 width={width} height={height} colorimetry={colorimetry}"
    packing = f"plane-strides=<{width},{width // 2},{width // 2}> plane-offsets=<0,{y.size},{y.size + u.size}>"
    convert = f"videoconvert ! video/x-raw,format={through}"
    out = output_of(f"gst-launch-1.0 -q filesrc location={path} ! {parse} {packing} ! {convert} ! fdsink")
    return out[: y.size * 4].reshape(height, width, 4)[..., [through.index(channel) for channel in "RGB"]]


def pillow(resampling):
    planes = [Image.fromarray(plane).resize((width, height), resampling) for plane in (y, u, v)]
    return np.asarray(Image.merge("YCbCr", planes).convert("RGB"))


CONVERTERS = {
    "opencv_i420": lambda: cv2.cvtColor(i420.reshape(-1, width), cv2.COLOR_YUV2RGB_I420),
    "opencv_nv12": lambda: cv2.cvtColor(nv12.reshape(-1, width), cv2.COLOR_YUV2RGB_NV12),
    "opencv_reversed": lambda: cv2.cvtColor(i420.reshape(-1, width), cv2.COLOR_YUV2BGR_I420),
    "opencv_yv12": lambda: cv2.cvtColor(i420.reshape(-1, width), cv2.COLOR_YUV2RGB_YV12),
    "opencv_analogue": lambda: cv2.cvtColor(yuv444, cv2.COLOR_YUV2RGB),
    "opencv_ycrcb": lambda: cv2.cvtColor(np.ascontiguousarray(yuv444[..., [0, 2, 1]]), cv2.COLOR_YCrCb2RGB),
    "libyuv_601": lambda: libyuv("I420ToARGB"),
    "libyuv_709": lambda: libyuv("H420ToARGB"),
    "libyuv_jpeg": lambda: libyuv("J420ToARGB"),
    "libyuv_bilinear": lambda: libyuv("I420ToARGBMatrixFilter:kYuvI601Constants", 2),
    "pillow_nearest": lambda: pillow(Image.Resampling.NEAREST),
    "pillow_bilinear": lambda: pillow(Image.Resampling.BILINEAR),
    "pillow_lanczos": lambda: pillow(Image.Resampling.LANCZOS),
    "swscale_601": lambda: swscale("flags=bicubic"),
    "swscale_709": lambda: swscale("in_color_matrix=bt709"),
    "swscale_accurate": lambda: swscale("flags=bicubic+accurate_rnd+full_chroma_int"),
    "swscale_spline": lambda: swscale("flags=spline+accurate_rnd+full_chroma_int"),
    "swscale_gauss": lambda: swscale("flags=gauss+accurate_rnd+full_chroma_int"),
    "gstreamer_601": lambda: gstreamer("bt601"),
    "gstreamer_709": lambda: gstreamer("bt709"),
    "gstreamer_bgra": lambda: gstreamer("bt601", "BGRA"),
}

for name, convert in CONVERTERS.items():
    Path(f"{name}.rgb").write_bytes(convert().tobytes())
