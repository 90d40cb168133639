"""Random access into a playable copy, for the filmstrip and the exports."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from grounding.media import video


def stills(playable: Path, times_s: Sequence[float], size: tuple[int, int]) -> Iterator[np.ndarray]:
    """The frames on screen at the given times, in any order: [height, width, 3]."""
    import decord  # only in decoder processes: it must not be loaded before torch

    index = video.index_frames(playable)
    reader = decord.VideoReader(str(playable), width=size[0], height=size[1])
    # An edit list can hide frames at the start, and decord counts those too.
    hidden = max(0, len(reader) - len(index.times_s))
    for time_s in times_s:
        yield reader[index.shown_at(time_s) + hidden].asnumpy()
