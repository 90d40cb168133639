"""Each equation against a case small enough to work out on paper."""

import math

import pytest
import torch
from torch import tensor

from grounding.train import ccl_losses, frame_losses

SIMILARITY = tensor([[0.2, 0.6, 0.4], [0.8, 0.4, 0.6]])  # two phrases in three frames


def test_triplet():
    assert ccl_losses.triplet(tensor([0.9, 2]), tensor([0.2, 0]), tensor([0.5, 1.5]), 1).tolist() == pytest.approx(
        [0.9, 0.5]
    )


def test_diversity():
    found = ccl_losses.diversity(tensor([[math.log(3), 0, 9]]), tensor([[True, True, False]]))
    assert found.item() == pytest.approx(-0.75 * math.log(0.75) - 0.25 * math.log(0.25))


def test_counterfactual_ranking():
    found = ccl_losses.counterfactual_ranking(tensor([[0.9, 1], [0.7, 1]]), tensor([[0.2, 0], [0.6, 0]]), 0.6)
    assert found.tolist() == pytest.approx([0.2, 0])


def test_consistency():
    original = tensor([[math.log(3) / 2, 0]], requires_grad=True)  # shares of 3/4 and 1/4 at a temperature of 0.5
    robust = torch.zeros(1, 1, 2, requires_grad=True)
    found = ccl_losses.consistency(original, robust, original.detach().flip(-1)[None], tensor([[True, True]]), 0.5)
    assert found.item() == pytest.approx(math.log(2) + 0.75 * math.log(0.25) + 0.25 * math.log(0.75))
    found.backward()
    assert original.grad is None


def test_video_and_frame_scores():
    assert frame_losses.video_score(SIMILARITY).tolist() == pytest.approx([0.7])
    assert frame_losses.frame_scores(SIMILARITY).tolist() == pytest.approx([0.5, 0.5, 0.5])


def test_contextual_scores():
    assert frame_losses.contextual_scores(SIMILARITY).tolist() == pytest.approx([0.4, 0.3, 0.25], abs=1e-4)


def test_frame_ranking():
    scores = tensor([[0.9, 0.8], [0.3, 0.4]])[..., None]
    assert frame_losses.ranking(scores, ~torch.eye(2, dtype=torch.bool), 0.2).flatten().tolist() == pytest.approx(
        [0.1, 0.7]
    )
    assert frame_losses.ranking(scores, torch.zeros(2, 2, dtype=torch.bool), 0.2).sum() == 0


def test_zhou_weighting():
    found = frame_losses.zhou_weighted(tensor([[2.0, 4]]), tensor([[0.5, 0.25]]), 0.9)
    assert found.item() == pytest.approx((0.9 + 0.9 + 0.1 * math.log(2)) / 2)


def test_visual_clustering():
    regions, weights = (
        tensor([[[2.0, 0], [1, 1], [0, 3]]], requires_grad=True),
        tensor([[1, 0.5, 0]], requires_grad=True),
    )
    assert frame_losses.visual_clustering(regions, torch.ones(1, 3)).item() == pytest.approx(-2 * 0.5**0.5 / 3)
    found = frame_losses.visual_clustering(regions, weights)
    assert found.item() == pytest.approx(-0.5 * 0.5**0.5 / 3)
    found.backward()
    assert weights.grad is None
