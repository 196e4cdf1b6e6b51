"""Stands in for OpenCV, with just enough of it to be recorded."""

import types

import numpy as np


def imread(filename, flags=1):
    """Reads a binary PPM whose header is on three lines."""
    with open(filename, "rb") as file:
        _, size, _, pixels = file.read().split(b"\n", 3)
    width, height = map(int, size.split())
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 3)[..., ::-1].copy()


def dilate(src, kernel, dst=None):
    """Takes only a 3×3 square."""
    padded = np.pad(src, [(1, 1), (1, 1)] + [(0, 0)] * (src.ndim - 2))
    result = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1)).max(axis=(-1, -2))
    if dst is not None:
        dst[...] = result
    return result


def resize(src, dsize, interpolation=1):
    return src[::2, ::2]


# It keeps every box, so that a test can see a result that its step does not reproduce.
dnn = types.SimpleNamespace(NMSBoxes=lambda bboxes, scores, *thresholds: np.arange(len(scores), dtype=np.int32))
