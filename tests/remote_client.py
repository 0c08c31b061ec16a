"""Drives lumaplay, paused on 100 frames at 25 a second, with a client that was written for mpv."""

import queue
import sys

from python_mpv_jsonipc import MPV

player = MPV(start_mpv=False, ipc_socket=sys.argv[1])
try:
    assert (player.pause, player.filename, player.speed) == (True, "a.mp4", 1.0)

    volumes, loaded = queue.Queue(), queue.Queue()
    player.bind_property_observer("volume", lambda _name, value: volumes.put(value))
    player.bind_event("file-loaded", loaded.put)
    assert volumes.get(timeout=30) == 100
    player.volume = 40
    assert volumes.get(timeout=30) == 40

    player.seek(2, "absolute")
    player.frame_step()
    player.screenshot_to_file("shot.png")
    assert (player.time_pos, player.estimated_frame_number, player.duration) == (2.04, 51, 4.0)

    player.play("b.mp4")
    loaded.get(timeout=30)
    assert player.path == "b.mp4"
finally:
    player.command("quit")
    player.terminate()
