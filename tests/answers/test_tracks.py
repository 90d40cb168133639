"""A square goes to and fro between two detections, where a gliding box would stand still."""

import numpy as np
import pytest

from grounding.answers import tracks
from grounding.media import motion
from grounding.render.overlays import box_at
from grounding.results.answers import ObjectFrame
from tests.support import overlap, write_video

SIZE = (192, 192)


def square_at(time_s):
    left = round(20 + 60 * (1 - abs(time_s - 1)))
    return left, 60, left + 64, 124


def found(time_s, box, present=True):
    return ObjectFrame(time_s, box, 1, 1, present, 1, 1)


def test_the_box_follows_the_thing(tmp_path):
    random = np.random.default_rng(0)
    ground, texture = (random.integers(0, 255, (n, n, 3), np.uint8).repeat(8, 0).repeat(8, 1) for n in (24, 8))
    frames = [ground // 4 for _ in range(25)]
    for n, frame in enumerate(frames):
        x1, y1, x2, y2 = square_at(n / 12)
        frame[y1:y2, x1:x2] = texture
    flows = motion.flows_and_frames(write_video(tmp_path / "a.mp4", frames, 12), range(2))
    by_tick = tracks.by_tick(range(2), (flow.cells.astype(float) for flow in flows))
    track = tracks.track([found(0, square_at(0)), found(2, square_at(2))], (0, 2), by_tick, SIZE)
    assert len(track) == 13
    assert min(overlap(point.box, square_at(point.time)) for point in track) > 0.75


@pytest.mark.parametrize(("time_s", "left"), [(0, 0), (1.5, 5), (2.2, 10), (2.9, 150), (4, None)])
def test_without_flow_it_glides_jumps_or_ends(time_s, left):
    frames = [found(t, (x, 0, x + 40, 40), t < 4) for t, x in ((1, 0), (2, 10), (3, 150), (4, 150))]
    wanted = left if left is None else pytest.approx((left, 0, left + 40, 40))
    assert box_at(tracks.track(frames, (0, 5), {}, SIZE), time_s) == wanted
