import time

import cv2
import lumaplay
import numpy as np
import pytest
from support import bt709, decoded, host, placed, wait_for_log

BT709 = {"format": "nv12", "matrix": "bt709", "range": "limited"}


def opencv(nv12):
    return cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12)


def right(nv12):
    return (255 * bt709(nv12)).round().astype(np.uint8)


def test_verdicts(clip, device):
    nv12 = decoded(clip, 320, 180)[9]
    source = placed(nv12, device)
    assert lumaplay.diagnose(source, placed(right(nv12), device), **BT709).verdict == "correct"
    assert lumaplay.diagnose(source, right(nv12)[..., ::-1], to="bgr24", **BT709)
    assert lumaplay.diagnose(source, right(nv12), "nv12").verdict == "depends"
    found = lumaplay.diagnose(source, opencv(nv12), **BT709)
    assert (found.verdict, found.findings[0]["label"]) == ("wrong", "BT.601 for BT.709")
    assert not found and "1.7927" in str(found)


def test_the_width_taken_for_the_pitch_is_named_in_memory_and_live(clip, device, name, start):
    surface = np.zeros((270, 384), np.uint8)
    surface[:, :320] = decoded(clip, 320, 180)[9]
    mine = right(surface.reshape(-1)[: 270 * 320].reshape(270, 320))
    source = placed(surface, device)[:, :320]
    found = lumaplay.diagnose(source, mine, **BT709)
    assert found.headline == "Wrong: wrong stride" and "384" in str(found), found

    reader = wait_for_log(start("lumaplay", "diagnose", f"live:{name}", f"live:{name}-out"), "waiting for a program")
    while reader.poll() is None:
        lumaplay.show(source, name, **BT709)
        lumaplay.show(mine, f"{name}-out")
        time.sleep(0.02)
    assert reader.stdout.readline() == "Wrong: wrong stride\n"


def test_right_converters_pass():
    lumaplay.assert_converts(right, **BT709)
    lumaplay.assert_converts(opencv, "nv12", matrix="bt601", range="limited")
    lumaplay.assert_converts(lambda it: cv2.cvtColor(it, cv2.COLOR_YUV2BGRA_I420), "i420", to="bgra")
    normalized = {"layout": "chw", "dtype": "float32", "mean": 0.5, "std": (0.2, 0.3, 0.25)}
    lumaplay.assert_converts(
        lambda it: ((bt709(it) - 0.5) / (0.2, 0.3, 0.25)).astype("f4").transpose(2, 0, 1)[None], **BT709, **normalized
    )


def with_grid_rounded_down(nv12):
    rgb = right(nv12)
    rgb[:, rgb.shape[1] // 4 * 4 :] = 0
    return rgb


@pytest.mark.parametrize(
    "function, options, words",
    [
        (opencv, {}, "BT.601 for BT.709"),
        (lambda it: right(it)[..., ::-1], {}, "BGR order"),
        (lambda it: right(it)[:, ::2].repeat(2, 1), {}, "Wrong"),
        (with_grid_rounded_down, {}, "never written"),
        (lambda it: right(it)[:-2], {}, "shape"),
        (lambda it: None, {}, "not an array"),
        (right, {"dtype": "float16"}, "type is uint8"),
        (right, {"layout": "chw"}, "shape"),
        (lambda it: bt709(it) * 2 - 1, {}, "mean of"),
    ],
)
def test_a_faulty_converter_fails_with_the_diagnosis(function, options, words):
    with pytest.raises(AssertionError, match=words):
        lumaplay.assert_converts(function, **BT709, **options)


@pytest.mark.gpu
def test_the_function_gets_its_pattern_on_the_gpu():
    def function(nv12):
        assert nv12.device == "cuda:0"
        return placed(right(host(nv12)), "cuda")

    lumaplay.assert_converts(function, device="cuda", **BT709)


@pytest.mark.gpu
def test_a_tensor_that_is_not_whole_rows_comes_whole_from_the_gpu():
    on_host, on_gpu = (lumaplay.Tensor(lumaplay._native.pattern("yuv411p", (642, 362), [], gpu)) for gpu in (None, 0))
    assert np.array_equal(host(on_gpu), np.asarray(on_host))


@pytest.mark.parametrize("format", ["yuv411p", "yuv410p", "yuv440p"])
def test_formats_with_coarse_chroma_are_tested_at_sizes_that_an_array_holds(format):
    lumaplay.assert_converts(lambda it: lumaplay.convert(it, format), format)
    with pytest.raises(AssertionError, match="BT.709 for BT.601"):
        lumaplay.assert_converts(lambda it: lumaplay.convert(it, format, matrix="bt709"), format, matrix="bt601")


def test_a_size_that_no_array_holds_is_named():
    with pytest.raises(ValueError, match="641x361 nv12"):
        lumaplay.assert_converts(lambda it: it, "nv12", sizes=[(641, 361)])
