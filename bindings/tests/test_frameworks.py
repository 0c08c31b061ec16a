"""PyTorch, CuPy and JAX on a GPU, with their streams."""

import gc

import lumaplay
import numpy as np
import pytest
from support import ffmpeg, host, random_nv12

pytestmark = pytest.mark.gpu
# About a tenth of a second of the GPU's clock.
SLEEP_CYCLES = 200_000_000


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize(
    "module, take",
    [("torch", "from_dlpack"), ("cupy", "from_dlpack"), ("cupy", "asarray"), ("jax.numpy", "from_dlpack")],
)
def test_a_framework_takes_and_gives_tensors_with_no_copy(clip, module, take, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    tensor = lumaplay.Video(clip, device="cuda", layout="chw", dtype="float16")[9]
    theirs, address = getattr(pytest.importorskip(module), take)(tensor), tensor.__cuda_array_interface__["data"][0]
    assert theirs.__cuda_array_interface__["data"][0] == address
    del tensor
    gc.collect()
    assert np.array_equal(
        host(lumaplay.convert(theirs[:, 10:99:2], layout="chw", dtype="float16")),
        np.asarray(lumaplay.Video(clip, backend="cpu", layout="chw", dtype="float16")[9])[:, 10:99:2],
    )


def test_pytorchs_views_and_gradients_are_read_rightly(torch):
    planes = torch.rand((3, 40, 60), device="cuda", requires_grad=True)
    for view in (
        planes,
        planes.permute(1, 2, 0)[::2, 5:],
        planes.half()[1].T,
        torch.nn.Parameter(planes),
        planes.double(),
    ):
        expected = lumaplay.convert(view.detach().cpu().contiguous().numpy())
        for given, stream in (view, None), (view, torch.cuda.Stream()), (view.cpu(), None):
            assert np.array_equal(host(lumaplay.convert(given, stream=stream)), expected)


def test_convert_is_ordered_after_the_writer_and_before_the_reader(torch):
    nv12 = random_nv12(640, 360)
    source, ready = torch.zeros(nv12.shape, dtype=torch.uint8, device="cuda"), torch.tensor(nv12, device="cuda")
    expected = host(lumaplay.convert(ready, "nv12", width=100))
    writer, reader = torch.cuda.Stream(), torch.cuda.Stream()
    with torch.cuda.stream(writer):
        source.copy_(source.clone()).zero_()
        torch.cuda._sleep(SLEEP_CYCLES)
        result = lumaplay.convert(source.copy_(ready), "nv12", width=100)
        source.zero_()
    assert not writer.query(), "the call waited"
    with torch.cuda.stream(reader):
        assert np.array_equal(torch.from_dlpack(result).cpu(), expected)


def test_a_dropped_result_is_not_reused_under_a_stream_that_still_reads_it(torch, clip):
    video, stream = lumaplay.Video(clip, device="cuda"), torch.cuda.Stream()
    expected = host(video[0])
    with torch.cuda.stream(stream):
        copy = torch.from_dlpack(video[0]).clone()
        torch.cuda._sleep(SLEEP_CYCLES)
        copy.copy_(torch.from_dlpack(video[0]))
    for number in range(1, 60):
        video[number]
    stream.synchronize()
    assert np.array_equal(copy.cpu(), expected)


@pytest.mark.parametrize("encoder", ["libx264 -bf 3", "libx265 -x265-params log-level=none", "libvpx-vp9 -cpu-used 8"])
def test_a_reused_decoder_gives_the_next_clips_own_frames(tmp_path, encoder):
    paths = [tmp_path / f"{index}.mp4" for index in range(3)]
    for index, path in enumerate(paths):
        ffmpeg(
            f"-f lavfi -i testsrc2=s=320x180,hue=h={index * 90} -frames:v {21 + index} -pix_fmt yuv420p -g 9 -c:v {encoder}",
            path,
        )
    for numbers in [0, -1], [-1, 3], [10, 4], [-2], list(range(21)), [1]:
        for path in paths:
            expected = lumaplay.Video(path, backend="cpu")[numbers]
            result = lumaplay.Video(path, device="cuda", decoder="nvdec")[numbers]
            assert np.array_equal(host(result), expected) and not result.damaged
