"""Which of a clip's frames are encoded, with a stand-in that shows what it was given."""

import numpy as np
import pytest
import torch

from grounding.encoders.siglip import Siglip
from grounding.features.clips import Clip
from grounding.features.encoders import Encoders
from tests.support import write_video


@pytest.fixture
def encoded(monkeypatch):
    """The seconds that were encoded, read from their grey levels."""
    seconds = []

    def embed(self, pixels):
        levels = pixels.float().mean((1, 2, 3))
        seconds.extend((levels / 4).round().long().tolist())
        return levels[:, None]

    monkeypatch.setattr(Siglip, "embed_pictures", embed)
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
        if fraction > 0.55:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fresh("stopped").steps(stop_half_way)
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
