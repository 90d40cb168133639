"""Frames that show their own time: a marked corner, and the frame's number in binary."""

import numpy as np


def picture(tick):
    pixels = np.full((64, 96, 3), 120, np.uint8)
    pixels[32:] = np.repeat([30 + 190 * (tick >> bit & 1) for bit in range(6)], 16)[:, None]
    pixels[:24, :24] = (255, 0, 0)
    return pixels


FRAMES = [picture(tick) for tick in range(40)]


def assert_shows(frames, ticks):
    frames = list(frames)
    assert [sum(2**bit for bit in range(6) if frame[48, 16 * bit + 8, 1] > 125) for frame in frames] == ticks
    assert all(frame.shape == (64, 96, 3) and frame[8, 8, 0] > 200 > 60 > frame[8, 8, 1] for frame in frames)
