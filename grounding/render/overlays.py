"""Boxes drawn into pixels, and the clips made of them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import ImageColor

from grounding.core.extents import Box
from grounding.media import display, playable, scrubbing
from grounding.render import palette
from grounding.results.answers import GroundedObject, ObjectFrame

SAME_THING_IOU = 0.15  # below this the box jumps, as it must at a cut


def _overlap(a: Box, b: Box) -> float:
    """IoU without torch, which the decoder processes that draw clips do not load."""
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared and shared / (sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (a, b)) - shared)


def box_at(frames: Sequence[ObjectFrame], time_s: float) -> Box | None:
    """Between sampled frames the box glides. None where the nearest sampled frame lacks the object."""
    following = bisect_right([frame.time for frame in frames], time_s)
    before, after = frames[max(0, following - 1)], frames[min(following, len(frames) - 1)]
    share = (time_s - before.time) / (after.time - before.time) if after.time > before.time else 0
    nearest = before if share < 0.5 else after
    if not (before.present and after.present) or _overlap(before.box, after.box) < SAME_THING_IOU:
        return nearest.box if nearest.present else None
    x1, y1, x2, y2 = (a + share * (b - a) for a, b in zip(before.box, after.box, strict=True))
    return x1, y1, x2, y2


def draw_box(pixels: np.ndarray, box: Box, size: tuple[int, int], label: str, colour: str = palette.MATCH) -> None:
    """Draws in place. `size` is that of the full picture, in whose pixels the box is given."""
    height, width = pixels.shape[:2]
    x1, y1, x2, y2 = (
        round(edge * now / full) for edge, now, full in zip(box, (width, height) * 2, size * 2, strict=True)
    )
    rgb, scale = ImageColor.getrgb(colour), max(0.45, max(width, height) / 1100)
    cv2.rectangle(pixels, (x1, y1), (x2, y2), rgb, max(2, round(4 * scale)))
    (text_width, text_height), below = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    left, bottom = max(0, min(x1, width - text_width - 8)), max(y1, text_height + below + 4)
    cv2.rectangle(pixels, (left, bottom - text_height - below - 4), (left + text_width + 8, bottom), rgb, cv2.FILLED)
    cv2.putText(pixels, label, (left + 4, bottom - below), cv2.FONT_HERSHEY_SIMPLEX, scale, (0, 0, 0), 1, cv2.LINE_AA)


def write_span(
    source: Path, span_s: tuple[float, float], objects: Sequence[GroundedObject], size: tuple[int, int], target: Path
) -> Iterator[float]:
    """Cuts a span of a clip at the exact frame, with the objects' boxes. Yields the fraction done."""
    start_s, end_s = span_s
    out_size = playable.even_size(size)

    def frames() -> Iterator[tuple[float, av.VideoFrame]]:
        for time_s, pixels in scrubbing.frames_within(source, span_s, out_size):
            for thing in objects:
                if box := box_at(thing.frames, time_s):
                    draw_box(pixels, box, size, thing.phrase)
            yield time_s, display.as_yuv(pixels)

    for time_s in playable.write_h264(frames(), out_size, span_s, target, sound_from=source):
        yield time_s / (end_s - start_s)
