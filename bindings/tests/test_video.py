import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lumaplay
import numpy as np
import pytest
from support import bt709, decoded, ffmpeg, host


def test_frames_are_ffmpegs_however_they_are_asked_for(clip, device):
    expected = 255 * np.stack([bt709(frame) for frame in decoded(clip, 320, 180)])
    video = lumaplay.Video(clip, device=device, chroma="nearest")
    assert (len(video), video.width, video.height, video.fps, video.duration) == (60, 320, 180, 30, 2)
    for index in (
        7,
        -1,
        np.int64(12),
        [59, 3, 59, -60],
        np.array([5, 4]),
        slice(10, 50, 7),
        slice(None, None, -9),
        slice(55, 99),
    ):
        assert video[index].shape == expected[index].shape
        assert np.abs(host(video[index]) - expected[index]).max() < 0.501
    assert video[[]].shape == video[70:].shape == (0, 180, 320, 3)
    assert [video.at(seconds).numbers for seconds in (0, 0.1, 1.5, 1.999)] == [(0,), (3,), (45,), (59,)]
    assert video[[3, 45]].times == (0.1, 1.5)
    assert np.array_equal([host(frame) for frame in video], host(video[:]))
    batches = list(video.batches(25))
    video.close()
    assert [len(batch) for batch in batches] == [25, 25, 10]
    assert np.abs(np.concatenate([host(batch) for batch in batches]) - expected).max() < 0.501


def test_errors_have_pythons_own_types(clip, tmp_path):
    video = lumaplay.Video(clip)
    for index in 60, -61, [0, 60], 10**30:
        with pytest.raises(IndexError):
            video[index]
    for seconds in -1, 2, float("nan"):
        with pytest.raises(IndexError):
            video.at(seconds)
    with pytest.raises(TypeError):
        video[1.5]
    with pytest.raises(FileNotFoundError):
        lumaplay.Video(tmp_path / "missing.mp4")
    (tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[:999])
    for path, options in (
        (tmp_path / "cut.mp4", {}),
        (clip.read_bytes(), {}),
        (clip, {"device": "gpu"}),
        (clip, {"decoders": 0}),
        (clip, {"std": 2}),
    ):
        with pytest.raises(ValueError):
            lumaplay.Video(path, **options)


def test_frames_come_upright(clip, tmp_path, device):
    ffmpeg(f"-i {clip} -c copy -metadata:s:v rotate=90", tmp_path / "turned.mp4")
    options = {"device": device, "dtype": "float32", "fit": "letterbox"}
    stored = host(lumaplay.Video(tmp_path / "turned.mp4", rotate=False, width=100, height=64, **options)[5])
    upright = lumaplay.Video(tmp_path / "turned.mp4", width=64, height=100, **options)
    assert np.abs(host(upright[5]) - np.rot90(stored)).max() < 1e-6
    assert (lumaplay.Video(tmp_path / "turned.mp4").width, upright.width) == (180, 64)


def test_a_raw_file_takes_the_command_lines_options_and_any_name(tmp_path):
    path = os.fsencode(tmp_path) + b"/\xff dump.bin"
    Path(os.fsdecode(path)).write_bytes(bytes(range(48)))
    video = lumaplay.Video(path, size=(4, 2), format="gray", stride=8, fps=50)
    assert (len(video), video.fps, host(video[1])[..., 0].tolist()) == (3, 50, [[16, 17, 18, 19], [24, 25, 26, 27]])


def test_a_change_of_size_needs_a_size(tmp_path, device):
    parts = [
        ffmpeg(f"-f lavfi -i testsrc2=s={size}:d=0.2 -pix_fmt yuv420p -f h264 -") for size in ("320x180", "256x192")
    ]
    (tmp_path / "a.h264").write_bytes(b"".join(parts))
    assert [frame.shape[0] for frame in lumaplay.Video(tmp_path / "a.h264", device=device)] == [180] * 5 + [192] * 5
    assert lumaplay.Video(tmp_path / "a.h264", device=device, width=32, height=32)[:].shape == (10, 32, 32, 3)
    with pytest.raises(ValueError, match="set a width and a height"):
        lumaplay.Video(tmp_path / "a.h264", device=device)[:]


def test_a_damaged_frame_is_flagged_and_warned_of(tmp_path, capfd):
    data = bytearray(ffmpeg("-f lavfi -i testsrc2=s=320x180:d=0.4 -c:v ffv1 -level 3 -g 1 -f nut -"))
    data[len(data) * 11 // 20] ^= 0xFF
    (tmp_path / "a.nut").write_bytes(data)
    video = lumaplay.Video(tmp_path / "a.nut")
    with pytest.warns(lumaplay.DamagedFrameWarning, match="frame 5 is damaged"):
        assert video[:].damaged == (5,)
    assert not video[0].damaged and capfd.readouterr().err == ""


def sum_of_frame(video, results):
    try:
        results.put(int(host(video[40]).sum()) + int(host(lumaplay.convert(np.zeros((9, 9), np.uint8), width=4)).sum()))
    except RuntimeError as error:
        results.put(str(error))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_reads_or_says_why_not(clip, method, device):
    video, context = lumaplay.Video(clip, device=device, width=50), multiprocessing.get_context(method)
    results = context.Queue()
    sum_of_frame(pickle.loads(pickle.dumps(video)), results)
    expected = results.get(timeout=60)
    for number in range(8 if method == "fork" else 1):
        # The parent's decoders are at work when it forks.
        video[4 * number], video[4 * number + 1]
        worker = context.Process(target=sum_of_frame, args=(video, results), daemon=True)
        worker.start()
        result = results.get(timeout=60)
        assert "does not survive a fork" in result if (method, device) == ("fork", "cuda") else result == expected
        worker.join(60)
        assert worker.exitcode == 0


def test_a_thousand_clips_leak_nothing(tmp_path, device):
    ffmpeg("-f lavfi -i testsrc2=s=160x144:d=0.2 -pix_fmt yuv420p", tmp_path / "a.mp4")

    def usage_after(count):
        for _ in range(count):
            lumaplay.Video(tmp_path / "a.mp4", device=device, width=32)[[0, 4]]
        megabytes = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20
        return np.array([len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd")), megabytes])

    before = usage_after(100)
    assert (usage_after(900) - before <= [2, 0, 12]).all()


def test_other_threads_run_meanwhile_and_ctrl_c_works(clip, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    video = lumaplay.Video(clip, width=8, filter="lanczos", decoder="software")
    for slow in (lambda: video[[*range(60)] * 2000], lambda: lumaplay.Video(tmp_path / "pipe")):
        started = time.monotonic()
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            slow()
        assert time.monotonic() - started < 5
    assert video[3].shape == (5, 8, 3)


def test_a_signal_handler_that_uses_the_video_gets_an_error_and_no_deadlock(clip):
    video = lumaplay.Video(clip, width=8, filter="lanczos", decoder="software")
    usual = signal.signal(signal.SIGUSR1, lambda *_: video.close())
    threading.Timer(1, os.kill, (os.getpid(), signal.SIGUSR1)).start()
    with pytest.raises(RuntimeError, match="signal handler"):
        video[[*range(60)] * 2000]
    signal.signal(signal.SIGUSR1, usual)
    assert video[3].shape == (5, 8, 3)


def test_it_loads_beside_opencvs_ffmpeg(clip, start):
    for first, second in ("cv2", "lumaplay"), ("lumaplay", "cv2"):
        code = f"import {first}, {second}; print(cv2.VideoCapture('{clip}').read()[1].shape, lumaplay.Video('{clip}')[9].shape)"
        assert start(sys.executable, "-c", code).communicate()[0] == "(180, 320, 3) (180, 320, 3)\n"


def test_threads_share_videos_and_the_pool(clip, device):
    shared = lumaplay.Video(clip, device=device, width=32)
    expected = host(shared[:])

    def read(index):
        video = shared if index % 2 else lumaplay.Video(clip, device=device, width=32)
        return np.array_equal(host(video[[index % 60, 59]]), expected[[index % 60, 59]])

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(read, range(120), timeout=120))
