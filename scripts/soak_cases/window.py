"""Presses keys in an X11 window, resizes it and reads its pixels."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_uint, c_ulong, c_void_p

from .case import output_of, wait_for
from .clips import code_in

# The stripes are read this far above the middle, where the handle of a wipe would cover one.
CLEARANCE: int = 32


class ImageHead(ctypes.Structure):
    """The first fields of an XImage."""

    _fields_ = (("width", c_int), ("height", c_int), ("xoffset", c_int), ("format", c_int), ("data", c_void_p))


class Window:
    """Calls the two libraries that xdotool is built on, as starting it for each action takes longer than the action."""

    def __init__(self, pid: int) -> None:
        search: list[str] = ["search", "--sync", "--all", "--onlyvisible", "--pid", str(pid), "--name", "luma"]
        found: str = output_of("xdotool", *search).split()[0]
        output_of("xdotool", "windowfocus", "--sync", found)
        self.x11: ctypes.CDLL = ctypes.CDLL("libX11.so.6")
        self.xtest: ctypes.CDLL = ctypes.CDLL("libXtst.so.6")
        self.x11.XOpenDisplay.restype = self.x11.XGetImage.restype = c_void_p
        self.x11.XStringToKeysym.restype = c_ulong
        self.display: c_void_p = c_void_p(self.x11.XOpenDisplay(None))
        self.id: c_ulong = c_ulong(int(found))

    def press(self, chord: str) -> None:
        symbols: list[int] = [self.x11.XStringToKeysym(c_char_p(name.encode())) for name in chord.split("+")]
        keys: list[int] = [self.x11.XKeysymToKeycode(self.display, c_ulong(symbol)) & 0xFF for symbol in symbols]
        for key, is_down in [(key, True) for key in keys] + [(key, False) for key in reversed(keys)]:
            self.xtest.XTestFakeKeyEvent(self.display, key, is_down, c_ulong(0))
        self.x11.XFlush(self.display)

    def size(self) -> tuple[int, int]:
        width: c_uint = c_uint()
        height: c_uint = c_uint()
        unused: object = byref(c_ulong())
        self.x11.XGetGeometry(
            self.display, self.id, unused, unused, unused, byref(width), byref(height), unused, unused
        )
        return width.value, height.value

    def resize(self, width: int, height: int) -> None:
        self.x11.XResizeWindow(self.display, self.id, width, height)
        wait_for("the size that the window manager allows", self.size, (width, height))

    def rows(self, top: int, count: int, width: int) -> bytes:
        """Each pixel is blue, green, red and a spare byte, as on any screen of 24 bits."""
        all_planes: c_ulong = c_ulong(0xFFFFFFFF)
        whole_pixels: c_int = c_int(2)
        image: int = self.x11.XGetImage(self.display, self.id, 0, top, width, count, all_planes, whole_pixels)
        pixels: bytes = ctypes.string_at(ImageHead.from_address(image).data, 4 * width * count)
        self.x11.XDestroyImage(c_void_p(image))
        return pixels

    def code(self, panel_height: int) -> int:
        """What the stripes say, near the middle of what a panel at the bottom leaves of the window."""
        width, height = self.size()
        row: bytes = self.rows((height - panel_height) // 2 - CLEARANCE, 1, width)
        return code_in(width, lambda x: row[4 * x + 1])

    def wait_for_code(self, action: str, code: int, panel_height: int = 0) -> None:
        wait_for(f"after {action}, the code on the screen", lambda: hex(self.code(panel_height)), hex(code))

    def colours_below(self) -> set[int]:
        """The colours in the lower half, as 0xRRGGBB, with channels that are nearly 0 or 255 rounded to that."""
        width, height = self.size()
        rounded: bytes = self.rows(height // 2, height // 2, width).translate(
            bytes([0] * 64 + [128] * 128 + [255] * 64)
        )
        return {pixel & 0xFFFFFF for pixel in set(memoryview(rounded).cast("I"))}
