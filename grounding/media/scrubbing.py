"""Every frame of a span of a playable copy, for the exports."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from grounding.media import video


def frames_within(
    playable: Path, span_s: tuple[float, float], size: tuple[int, int]
) -> Iterator[tuple[float, np.ndarray]]:
    """Each frame that is on screen during the span, with its time: [height, width, 3]."""
    import decord  # only in decoder processes: it must not be loaded before torch

    index, (width, height) = video.index_frames(playable), size
    first, end = index.shown_at(span_s[0]), bisect_left(index.times_s, span_s[1] - 1e-3)
    reader = decord.VideoReader(str(playable), width=width, height=height)
    # decord's exact seek can give up on a busy machine and return another frame, so count on from a key frame.
    keys = reader.get_key_indices()
    key = keys[bisect_right(keys, first) - 1]
    reader.seek(key)
    for number in range(key, max(end, first + 1)):
        rows = reader.next().asnumpy().reshape(height, -1)
        if number >= first:
            yield index.times_s[number], rows[:, : 3 * width].reshape(height, width, 3)  # narrow rows come padded
