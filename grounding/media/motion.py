"""Optical flow, coarse enough to cache, and boxes carried along it."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from grounding.media import video

PER_S = 6
SIDE, GRID = 192, 48  # pixels that are compared, and cells that are kept


class Flow(NamedTuple):
    second: int
    cells: np.ndarray  # [PER_S, GRID, GRID, 2]: how far each moves in each tick, in fractions of the picture


def flows_and_frames(
    path: Path, seconds: Sequence[int], times_s: Sequence[float] = (), size: tuple[int, int] = (0, 0)
) -> Iterator[Flow | np.ndarray]:
    """The flow through each of the whole seconds and, from the same decoding, the frame at each of the times."""
    ticks = {PER_S * second + n for second in seconds for n in range(PER_S + 1)}
    requests = sorted([*((tick / PER_S, True) for tick in ticks), *((time_s, False) for time_s in times_s)])
    frames = video.frames_sized(path, [(time_s, (SIDE, SIDE) if is_tick else size) for time_s, is_tick in requests])
    method, greys = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST), deque[np.ndarray](maxlen=PER_S + 1)
    for (time_s, is_tick), frame in zip(requests, frames, strict=True):
        if not is_tick:
            yield frame
            continue
        greys.append(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
        if time_s - 1 in seconds:
            flows = (method.calc(*pair, np.zeros((SIDE, SIDE, 2), np.float32)) for pair in pairwise(greys))
            cells = [cv2.resize(flow, (GRID, GRID), interpolation=cv2.INTER_AREA) / SIDE for flow in flows]
            yield Flow(int(time_s) - 1, np.stack(cells).astype(np.float16))


def carried(box_xyxy: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """A box, as fractions of the picture, moved by the median flow of its middle, where the thing itself is."""
    centre, reach = (box_xyxy[:2] + box_xyxy[2:]) / 2, (box_xyxy[2:] - box_xyxy[:2]) / 3
    (left, top), (right, bottom) = (
        np.clip(GRID * corner, 0, GRID - 1).astype(int) for corner in (centre - reach, centre + reach)
    )
    return box_xyxy + np.tile(np.median(flow[top : bottom + 1, left : right + 1], axis=(0, 1)), 2)
