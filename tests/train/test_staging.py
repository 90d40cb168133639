from pathlib import Path
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from grounding.data.rows import Row
from grounding.features.steps import Steps
from grounding.train import staging
from grounding.train.moments import Scene, asked_of

DOG, CAT = (Row("", Path(name), name) for name in ("dog", "cat"))


@given(st.integers(1, 3), st.integers(8, 150), st.randoms(use_true_random=True))
def test_actions_lie_apart_within_the_scene(count, room, random):
    edges = [edge for span in staging.action_spans(count * room, count, random) for edge in span]
    assert edges == sorted(set(edges))
    assert edges[0] >= 0 and edges[-1] <= count * room


def test_no_end_of_a_scene_is_favoured():
    random = Random(0)
    middles = np.array([sum(staging.action_spans(30, 1, random)[0]) / 2 for _ in range(4000)])
    assert np.quantile(middles, [0.1, 0.5, 0.9]) == pytest.approx(np.quantile(30 - middles, [0.1, 0.5, 0.9]), abs=0.6)


def test_a_loop_has_no_seam():
    steps = Steps(torch.arange(3.0)[:, None], torch.zeros(3), torch.arange(4.0))
    assert staging.looped(steps, 8).vectors.flatten().tolist() == [0, 1, 2, 2, 1, 0, 0, 1]


def test_the_answers_follow_from_the_staging():
    first, second, third = times = [(0, 2), (6, 8), (12, 14)]
    scene, random = Scene(None, times, [(CAT, [(3, 5)])], ordered=0.9), Random(0)
    asked = (asked_of(scene, DOG, random) for _ in range(500))
    assert {(reading.order or reading.relation, *fitting) for reading, _, fitting in asked} == {
        (None, *times),
        ("first", first),
        ("second", second),
        ("third", third),
        ("fourth",),
        ("last", third),
        ("second to last", second),
        ("third to last", first),
        ("fourth to last",),
        ("before", first),
        ("after", second, third),
    }
