import pytest

from grounding.render.overlays import box_at
from grounding.results.answers import ObjectFrame


@pytest.mark.parametrize(("time_s", "left"), [(-1, 0), (0.25, 2.5), (1.4, 10), (1.6, None), (9, None)])
def test_boxes_glide_and_vanish(time_s, left):
    frames = [ObjectFrame(t, (10 * t, 0, 50, 50), 1, 1, t < 2, 1, 1) for t in range(3)]
    assert box_at(frames, time_s) == (left if left is None else (left, 0, 50, 50))
