import json
import os
import signal
import subprocess
import sys
import time
import warnings

import lumaplay
import numpy as np
import pytest
from PIL import Image
from support import Remote, placed, random_nv12, wait_for, wait_for_log

# It runs a statement for each line of its input. `flat` is a grey picture on the test's device.
WRITER = """
import itertools, sys, lumaplay
if sys.argv[1] == "cuda":
    import cupy as arrays
else:
    import numpy as arrays
name = sys.argv[2]
def flat(value, width=64, height=48):
    return arrays.full((height, width), value % 256, "uint8")
for line in sys.stdin:
    exec(line.replace("\\\\n", "\\n"))
    print(flush=True)
"""


class Writer:
    def __init__(self, start, device, name, **keywords):
        self.process = start(sys.executable, "-c", WRITER, device, name, **keywords)

    def begin(self, code):
        print(code.replace("\n", "\\n"), file=self.process.stdin, flush=True)
        return self

    def run(self, code):
        assert self.begin(code).process.stdout.readline() == "\n", self.process.stderr.read()
        return self

    def end(self):
        assert self.process.communicate(timeout=60) == ("", "") and self.process.returncode == 0


def reader(start, *arguments, **keywords):
    return wait_for_log(start("lumaplay", *arguments, **keywords), "waiting for a program")


def summary_of(process):
    output, log = process.communicate(timeout=60)
    assert process.returncode in (0, 1), log
    return json.loads(output)


def shown(remote, path):
    path.unlink(missing_ok=True)
    remote("screenshot-to-file", str(path))
    return np.asarray(Image.open(path).convert("RGB")) if path.exists() else np.zeros((1, 1, 3))


def test_one_picture_from_a_script_that_then_exits(start, tmp_path, name, device):
    converter = reader(start, "convert", f"live:{name}", "--frames", 0, "-o", "out.npy", "--json")
    # The reader cannot look until the writer has gone.
    converter.send_signal(signal.SIGSTOP)
    os.waitpid(converter.pid, os.WUNTRACED)
    nv12 = random_nv12(70, 46)
    np.save(tmp_path / "in.npy", nv12)
    code = "lumaplay.show(arrays.load('in.npy')[:, :66], name, format='nv12', matrix='bt2020', range='full')"
    Writer(start, device, name).run(code).end()
    converter.send_signal(signal.SIGCONT)
    assert summary_of(converter)["skipped_calls"] == 0
    assert np.array_equal(
        np.load(tmp_path / "out.npy"), lumaplay.convert(nv12[:, :66], "nv12", matrix="bt2020", range="full")
    )


def test_a_stopped_or_dead_reader_never_holds_the_caller_up(start, tmp_path, name, device):
    converter = reader(start, "convert", f"live:{name}", "--frames", 0, "-o", "out.npy", "--json")
    doomed = reader(start, "convert", f"live:{name}", "--to", "source", "-o", "/dev/null")
    converter.send_signal(signal.SIGSTOP)
    os.waitpid(converter.pid, os.WUNTRACED)
    picture = placed(np.zeros((480, 640), np.uint8), device)
    for call in range(5000):
        picture[:] = call % 251
        lumaplay.show(picture, name)
        if call == 2500:
            doomed.kill()
    picture.sum().item()
    converter.send_signal(signal.SIGCONT)
    assert summary_of(converter)["skipped_calls"] == 4999
    assert (np.load(tmp_path / "out.npy") == 4999 % 251).all()


def test_no_picture_is_torn_when_its_writer_is_killed(start, tmp_path, name, device):
    converter = reader(
        start, "convert", f"live:{name}", "--frames", "0-59", "--width", 1, "--height", 64, "-o", "out.npy"
    )
    rounds = 0
    while converter.poll() is None or rounds < 1:
        writer = Writer(start, device, name).run("pictures = [flat(value, 1920, 1080) for value in (10, 130, 250)]")
        writer.begin("for picture in itertools.cycle(pictures): lumaplay.show(picture, name)")
        time.sleep(0.15 * (rounds := rounds + 1))
        writer.process.kill()
    frames = np.load(tmp_path / "out.npy").reshape(60, -1)
    assert (frames == frames[:, :1]).all() and set(frames[:, 0]) == {10, 130, 250}


def test_two_names_pair_by_their_calls(start, name, device):
    comparer = reader(start, "compare", f"live:{name}", f"live:{name}b", "--json")
    # The second name is always a call behind, and both skip many.
    calls = "lumaplay.show(flat(call + 1), name); lumaplay.show(flat(call), name + 'b')"
    # The pauses let a reader on a busy machine get a turn.
    loop = f"import time\nfor call in range(3000):\n {calls}; time.sleep(0.1 * (call % 300 == 0))"
    Writer(start, device, name).run("lumaplay.show(flat(0), name)").run(loop).end()
    result = summary_of(comparer)
    assert result["identical"] and result["frames"] > 1


def test_a_live_picture_goes_with_the_files_frame_of_its_call(start, tmp_path, name):
    np.save(tmp_path / "a.npy", np.arange(30, dtype=np.uint8).repeat(48 * 64).reshape(30, 48, 64))
    writer = Writer(start, "cpu", name).run("for call in range(20): lumaplay.show(flat(call), name)")
    comparer = reader(start, "compare", f"live:{name}", "a.npy", "--json")
    writer.run("import time; time.sleep(0.1); lumaplay.show(flat(20), name)").end()
    summary = json.loads(comparer.communicate()[0])
    assert summary["frames"] > 0 and summary["differing_frames"] == 0
    # The calls before the reader started were never checked, so the two must not pass for identical.
    assert (comparer.returncode, summary["identical"]) == (1, False)


def test_info_does_not_wait_for_the_writer_to_end(start, name):
    informer = reader(start, "info", f"live:{name}", "--json")
    Writer(start, "cpu", name).run("lumaplay.show(flat(1), name)")
    assert summary_of(informer)["height"] == 48


def test_diagnose_takes_two_names(start, name, device):
    diagnoser = reader(start, "diagnose", f"live:{name}", f"live:{name}b", "--json")
    nv12 = placed(np.asarray(Image.fromarray(random_nv12(40, 30)).resize((320, 360))), device)
    lumaplay.show(nv12, name, format="nv12", matrix="bt709", range="limited")
    lumaplay.show(lumaplay.convert(nv12, "nv12", matrix="bt601", layout="chw", dtype="float32"), f"{name}b")
    assert summary_of(diagnoser)["headline"] == "Wrong: BT.601 for BT.709"


def test_the_viewer_follows_steps_back_and_outlives_its_callers(start, tmp_path, name, device, display):
    arguments = f"live:{name}", "--input-ipc-server", "socket", "--json", "--config", "/dev/null"
    viewer = reader(start, *arguments, env=os.environ | {"DISPLAY": display})
    remote, writer = Remote(tmp_path / "socket"), Writer(start, device, name)

    def wait_to_see(value, height=48):
        wait_for(lambda: (it := shown(remote, tmp_path / "shot.png")).shape[0] == height and (it == value).all())

    for value in 10, 20, 30:
        writer.run(f"lumaplay.show(flat({value}), name)")
        wait_to_see(value)
    remote("frame-back-step")
    wait_to_see(20)
    remote("frame-back-step")
    wait_to_see(10)
    writer.run("for value in range(40, 101): lumaplay.show(flat(value), name)").run("flat(0).sum().item()")
    assert remote("get_property", "estimated-frame-number") == 0
    remote("set_property", "pause", False)
    wait_to_see(100)
    writer.process.kill()
    wait_to_see(100)
    Writer(start, device, name).run("lumaplay.show(arrays.full((3, 200, 90), 0.2, 'float32'), name)").end()
    wait_to_see(51, height=200)
    remote("quit")
    summary = summary_of(viewer)
    assert summary["last_frame"] + 1 + summary["skipped_calls"] == 65 and summary["skipped_calls"] >= 59
    assert (summary["converter"], summary["pixel_bytes_to_device"]) == (device, 0)


def test_the_first_call_opens_one_viewer_which_holds_nothing_of_the_callers(start, name, device, display):
    def viewers():
        return subprocess.run(
            ["pgrep", "-f", f"lumaplay live:{name}"], stdout=subprocess.PIPE, check=False
        ).stdout.split()

    environment = {key: value for key, value in os.environ.items() if key != "LUMAPLAY_SHOW"} | {"DISPLAY": display}
    try:
        for mode in "off", "quiet":
            Writer(start, device, name, env=environment | {"LUMAPLAY_SHOW": mode}).run(
                "lumaplay.show(flat(1), name)"
            ).end()
            assert viewers() == []
        for _ in range(2):
            # Ending waits for the caller's pipes to close.
            Writer(start, device, name, env=environment).run(
                "lumaplay.show(flat(1), name); lumaplay.show(flat(2), name)"
            ).end()
            assert len(viewers()) == 1
        find = ["xdotool", "search", "--name", f"live:{name}"]
        wait_for(lambda: subprocess.run(find, env=environment, capture_output=True, check=False).stdout)
    finally:
        for process in viewers():
            os.kill(int(process), signal.SIGKILL)


def test_a_viewer_that_cannot_start_costs_one_warning(name, monkeypatch):
    monkeypatch.delenv("LUMAPLAY_SHOW")
    monkeypatch.setenv("DISPLAY", ":12345")
    for program in "/bin/false", "/no/such/program":
        monkeypatch.setenv("LUMAPLAY_VIEWER", program)
        with pytest.warns(RuntimeWarning, match="the viewer"):
            lumaplay.show(np.zeros((4, 4), np.uint8), name + program)
        with warnings.catch_warnings(action="error"):
            lumaplay.show(np.zeros((4, 4), np.uint8), name + program)


@pytest.mark.parametrize("options", [{"name": ""}, {"name": "a" * 81}, {"format": "nv12"}, {"gamma": 2.2}])
def test_a_bad_argument_is_refused_with_no_reader_too(options):
    with pytest.raises(ValueError):
        lumaplay.show(np.zeros((4, 4), np.float32), **options)


@pytest.mark.gpu
def test_the_picture_is_the_one_that_the_callers_stream_is_yet_to_write(start, tmp_path, name):
    torch = pytest.importorskip("torch")
    converter = reader(start, "convert", f"live:{name}", "--frames", "0-1", "-o", "out.npy", "--json")
    picture, stream = torch.zeros((2160, 3840), dtype=torch.uint8, device="cuda"), torch.cuda.Stream()
    lumaplay.show(picture.fill_(1), name)
    time.sleep(2)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(1_000_000_000)
        lumaplay.show(picture.fill_(2), name)
        picture.fill_(3)
    assert not stream.query(), "the call waited"
    summary_of(converter)
    assert [np.unique(frame).tolist() for frame in np.load(tmp_path / "out.npy")] == [[1], [2]]
