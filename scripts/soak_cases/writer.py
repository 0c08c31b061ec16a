"""A program that shows pictures live: writer.py NAME CLIP DEVICE. Each line of its input asks for a frame and a width."""

import sys

import lumaplay


def main() -> None:
    name, clip, device = sys.argv[1:]
    # The cache is small, so that it is full long before the first sample.
    with lumaplay.Video(clip, device=device, backend="cpu" if device == "cpu" else "cuda", cache=1 << 20) as video:
        for line in sys.stdin:
            frame, width = map(int, line.split())
            picture: lumaplay.Tensor = lumaplay.convert(video[frame], width=width, filter="nearest")
            lumaplay.show(picture, name=name)
            print(picture.device.partition(":")[0], flush=True)


if __name__ == "__main__":
    main()
