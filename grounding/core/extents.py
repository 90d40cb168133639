"""Spans of time and boxes as plain numbers. `geometry` has the same for tensors."""

from grounding.core.errors import GroundingError

Span = tuple[float, float]  # seconds from the first frame
Box = tuple[float, float, float, float]  # x1, y1, x2, y2 in pixels of the upright, full-size picture


def checked_segment(segment: Span | None, duration_s: float) -> Span:
    start_s, end_s = segment or (0, duration_s)
    if not max(0, start_s) < min(end_s, duration_s):
        raise GroundingError(
            f"The segment from {start_s:g} to {end_s:g} s holds nothing of this {duration_s:g} s clip."
        )
    return max(0, start_s), min(end_s, duration_s)


def spread_times(segment: Span, frames: int) -> list[float]:
    """The middles of equal parts."""
    start_s, end_s = segment
    return [start_s + (n + 0.5) * (end_s - start_s) / frames for n in range(frames)]
