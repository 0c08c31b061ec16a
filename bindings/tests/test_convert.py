import json
import subprocess

import lumaplay
import numpy as np
import pytest
from PIL import Image, ImageOps
from support import bt709, host, placed, random_nv12

NV12 = {"format": "nv12", "matrix": "bt709", "chroma": "nearest"}
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def by_pillow(rgb, size, fit, filter):
    method = Image.Resampling[filter.upper()]
    place = {"stretch": Image.Image.resize, "crop": ImageOps.fit, "letterbox": ImageOps.pad}[fit]
    channels = [place(Image.fromarray(rgb[..., at].astype(np.float32)), size, method) for at in range(3)]
    return np.stack(channels, -1).clip(0, 1)


@pytest.mark.parametrize("filter", ["bilinear", "bicubic", "lanczos", "nearest"])
@pytest.mark.parametrize("fit", ["stretch", "crop", "letterbox"])
def test_resizing_is_pillows(device, fit, filter):
    nv12 = random_nv12(1284, 94)
    # These shrink, enlarge, and shrink so far that one pixel has hundreds of taps.
    for size in (225, 67), (1301, 111), (3, 1), (43, 301):
        options = {"width": size[0], "height": size[1], "fit": fit, "filter": filter}
        if fit == "letterbox" and size == (3, 1):
            continue
        expected = by_pillow(bt709(nv12), size, fit, filter)
        floats = host(lumaplay.convert(placed(nv12, device), **NV12, **options, dtype="float32"))
        # Pillow takes a crop's box in single precision, and adds its steps up where the filter is nearest.
        errors = np.abs(floats - expected)
        assert (
            np.mean(errors > 1e-4) < 0.03 if filter == "nearest" else errors.max() < (1e-4 if fit == "crop" else 2e-6)
        ), size
        assert np.abs(host(lumaplay.convert(placed(nv12, device), **NV12, **options)) - 255 * floats).max() < 0.5001


@pytest.mark.parametrize(
    "to, order", {"rgb24": "rgb", "bgr24": "bgr", "rgba": "rgba", "bgra": "bgra", "argb": "argb"}.items()
)
@pytest.mark.parametrize("layout", ["hwc", "chw"])
def test_every_order_layout_and_type(device, to, order, layout):
    nv12 = random_nv12(66, 34)
    rgba = np.dstack([bt709(nv12), np.ones((34, 66))])
    expected = rgba[..., ["rgba".index(channel) for channel in order]]
    normalized, colors = expected.copy(), [channel != "a" for channel in order]
    normalized[..., colors] = (expected[..., colors] - MEAN) / STD
    for dtype, right, bound, options in (
        ("uint8", 255 * expected, 0.501, {}),
        (np.uint16, 65535 * expected, 0.55, {}),
        ("float32", expected, 1e-6, {}),
        (np.dtype("float16"), normalized, 1e-3, {"mean": MEAN, "std": np.array(STD)}),
    ):
        result = host(lumaplay.convert(placed(nv12, device), **NV12, to=to, layout=layout, dtype=dtype, **options))
        assert result.dtype == dtype
        assert np.abs((result.transpose(1, 2, 0) if layout == "chw" else result) - right).max() < bound


def test_one_side_keeps_the_shape_and_bars_take_the_fill():
    assert lumaplay.convert(random_nv12(64, 36), "nv12", width=32).shape == (18, 32, 3)
    assert lumaplay.convert(random_nv12(64, 36), "nv12", height=9, to="rgbpf16le").shape == (3, 9, 16)
    boxed = host(lumaplay.convert(np.full((2, 8), 255, np.uint8), width=8, height=8, fit="letterbox", fill=114 / 255))
    assert boxed[:, 3, 0].tolist() == [114, 114, 114, 255, 255, 114, 114, 114]


def test_strided_views_are_read_rightly(device):
    arrays = pytest.importorskip("cupy") if device == "cuda" else np
    big = np.random.default_rng(1).integers(0, 256, (3, 72, 100), np.uint8)
    for view, format in (
        (lambda it: it[0, :36, 3:43], "nv12"),
        (lambda it: it[0, :36, 3:43], "yuv420p"),
        (lambda it: it[1, ::2, ::2], "nv12"),
        (lambda it: it[1, ::-1], "nv12"),
        (lambda it: it[2, :40, :60].T, "nv12"),
        (lambda it: (it[0, :24, :40], it[1, :12, 10:50]), "nv12"),
        (lambda it: (it[0, :24, :40], it[:2, :12, :20].transpose(1, 2, 0)), "nv12"),
        (lambda it: (it[0, :24, :40], it[1, :12, :40:2], it[2, :12, :20]), "yuv420p"),
        (lambda it: it[:, 5:40, 7:50], None),
        (lambda it: it[None, ::-1, :, ::3], "bgr24"),
        (lambda it: it.transpose(1, 2, 0), None),
        (lambda it: arrays.broadcast_to(it[0, 0], (30, 100)) if it is not big else np.tile(it[0, 0], (30, 1)), None),
    ):
        plain = view(big)
        plain = tuple(map(np.ascontiguousarray, plain)) if isinstance(plain, tuple) else np.ascontiguousarray(plain)
        assert np.array_equal(
            host(lumaplay.convert(view(arrays.array(big)), format)), host(lumaplay.convert(plain, format))
        )
    assert np.array_equal(host(lumaplay.convert(arrays.array(big), "bgr24")), big[::-1].transpose(1, 2, 0))


def test_deep_samples_may_be_in_words_or_in_bytes():
    nv12 = random_nv12(32, 16)
    words = nv12.astype(np.uint16) << 8
    for array in words, words.view(np.int16), words.view(np.uint8):
        assert np.abs(host(lumaplay.convert(array, **NV12 | {"format": "p010"})) - 255 * bt709(nv12)).max() < 0.501


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_dlpack_goes_both_ways_with_no_copy_and_keeps_the_memory():
    nv12 = random_nv12(64, 32)
    result = lumaplay.convert(OnlyDlpack(np.asfortranarray(nv12)), **NV12)
    first, second = np.from_dlpack(result), np.asarray(result)
    assert np.shares_memory(first, second) and first.flags.writeable
    assert not np.shares_memory(first, np.from_dlpack(result, copy=True))
    result.__dlpack__(), result.__dlpack__(max_version=(1, 0))
    del result, second
    others = [lumaplay.convert(random_nv12(64, 32, seed), **NV12) for seed in range(1, 50)]
    assert np.abs(first - 255 * bt709(nv12)).max() < 0.501, others


@pytest.mark.parametrize(
    "array, options, words",
    [
        (np.zeros((36, 64), np.uint16), {"format": "nv12"}, "another type than nv12"),
        (np.zeros((8, 3, 16, 16), np.uint8), {}, "not one picture"),
        (np.zeros((0, 16), np.uint8), {}, "not one picture"),
        (np.zeros((16, 16), np.int64), {}, "make it uint8"),
        (np.zeros((16, 16), bool), {}, "make it uint8"),
        ((np.zeros((16, 16), np.uint8), np.zeros((7, 16), np.uint8)), {"format": "nv12"}, "not one picture in nv12"),
        ((), {"format": "nv12"}, "nothing"),
        ("clip.mp4", {}, "no array"),
        (np.zeros((16, 16), np.uint8), {"format": "nv13"}, "nv13"),
        (np.zeros((16, 16), np.uint8), {"matrix": "709x"}, "one of bt601"),
        (np.zeros((16, 16), np.uint8), {"widht": 4}, "no option 'widht'"),
        (np.zeros((16, 16), np.uint8), {"width": 0}, "from 1 to 16384"),
        (np.zeros((16, 16), np.uint8), {"width": -4}, "no width"),
        (np.zeros((16, 16), np.uint8), {"mean": 0.5}, "need a dtype"),
        (np.zeros((16, 16), np.uint8), {"dtype": "float32", "std": (1, 0, 1)}, "not be zero"),
        (np.zeros((16, 16), np.uint8), {"dtype": "float32", "mean": (1, 0)}, "one number or three"),
        (np.zeros((16, 16), np.uint8), {"to": "nv12"}, "not an output"),
    ],
)
def test_a_bad_argument_is_a_value_error(array, options, words):
    with pytest.raises(ValueError, match=words):
        lumaplay.convert(array, **options)


def test_the_command_makes_the_same_tensor(tmp_path, clip):
    options = {"width": 64, "height": 64, "fit": "crop", "filter": "bicubic", "layout": "chw", "dtype": "float16"}
    words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    command = [
        "lumaplay",
        "convert",
        clip,
        "--frames",
        "9,2",
        "--mean",
        "0.5",
        "--std",
        "0.2,0.3,0.4",
        *words,
        "--json",
    ]
    done = subprocess.run([*command, "-o", tmp_path / "a.npy"], stdout=subprocess.PIPE, check=True)
    assert json.loads(done.stdout)["format"] == "rgbpf16le"
    expected = lumaplay.Video(clip, **options, mean=0.5, std=(0.2, 0.3, 0.4))[[9, 2]]
    assert np.array_equal(np.load(tmp_path / "a.npy"), expected)
    refused = subprocess.run([*command, "-o", tmp_path / "a.png"], stderr=subprocess.PIPE, check=False)
    assert refused.returncode == 2 and b"a PNG holds" in refused.stderr
