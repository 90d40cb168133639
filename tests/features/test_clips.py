"""Which of a clip's frames are encoded, with a stand-in that shows what it was given."""

import time

import numpy as np
import pytest
import torch

from grounding.core.progress import silent
from grounding.encoders.siglip import Siglip
from grounding.features.clips import Clip
from grounding.features.encoders import Encoders
from tests.support import write_video


@pytest.fixture
def encoded(monkeypatch):
    """The seconds that were encoded, read from their grey levels."""
    seconds = []

    def embed(self, pixels, merging):
        levels = pixels.float().mean((1, 2, 3))
        seconds.extend((levels / 4 + 0.3).round().long().tolist())
        return levels[:, None]

    monkeypatch.setattr(Siglip, "embed_pictures", embed)
    monkeypatch.setattr(Siglip, "pictures", None)
    return seconds


@pytest.fixture
def fresh(tmp_path):
    frames = [np.full((32, 32, 3), 4 * second, np.uint8) for second in range(60)]
    path = write_video(tmp_path / "a.mp4", frames, 1, options={"crf": "0"})
    return lambda cache: Clip(path, Encoders(cache=tmp_path / cache))


def assert_same(a, b):
    torch.testing.assert_close((a.vectors, a.change[1:], a.edges_s), (b.vectors, b.change[1:], b.edges_s))


def test_a_stopped_clip_goes_on_and_no_finished_piece_is_encoded_twice(fresh, encoded):
    def stop_half_way(fraction, doing):
        if fraction >= 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fresh("stopped").steps(stop_half_way)
    time.sleep(0.2)  # for the batch that was in hand
    encoded.clear()
    resumed = fresh("stopped").steps()
    assert min(encoded) >= 32
    assert_same(resumed, fresh("whole").steps())


@pytest.mark.parametrize(("segment", "piece"), [((17.5, 30), range(16, 32)), ((59.9, 60), range(48, 60))])
def test_a_segment_encodes_its_own_piece_alone(fresh, encoded, segment, piece):
    part = fresh("part").steps(segment=segment)
    assert set(encoded) <= set(piece)
    assert_same(part, fresh("whole").steps().within(*segment))
    assert_same(fresh("part").steps(), fresh("whole").steps())


@pytest.mark.parametrize(("pointed_at", "looked_at"), [((50, 55), 48), ((17, 20), 16)])
def test_a_glance_then_a_closer_look_then_the_rest(fresh, encoded, pointed_at, looked_at):
    glance, closer, *_, last = fresh("early").steps_so_far(silent, None, lambda: [pointed_at])
    assert len(set(encoded)) == len(encoded)
    assert [end - start for start, end in glance.seen_s] == [1] * 13
    assert (glance.steps.vectors[:, 0] / 4 - torch.arange(60)).abs().max() < 3
    assert [start for start, end in closer.seen_s if end - start > 1] == [looked_at]
    assert last.seen_s is None
    assert_same(last.steps, fresh("whole").steps())
    assert len(list(fresh("early").steps_so_far(silent, None, list))) == 1
