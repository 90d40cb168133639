"""Random access into a playable copy, for the filmstrip and the exports."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from grounding.media import video


def stills(playable: Path, times_s: Sequence[float], size: tuple[int, int]) -> Iterator[np.ndarray]:
    """The frames on screen at the given times, in any order: [height, width, 3]."""
    import decord  # only in decoder processes: it must not be loaded before torch

    index = video.index_frames(playable)
    width, height = size
    reader = decord.VideoReader(str(playable), width=width, height=height)
    for time_s in times_s:
        rows = reader[index.shown_at(time_s)].asnumpy().reshape(height, -1)
        yield rows[:, : 3 * width].reshape(height, width, 3)  # decord leaves the padding on narrow rows
