"""Each equation against a case small enough to work out on paper."""

import math

import pytest
import torch
from torch import tensor

from grounding.models.frame_mil import losses
from grounding.models.frame_mil.network import FrameMIL, Phrases
from grounding.models.sequences import Padded

SIMILARITY = tensor([[0.2, 0.6, 0.4], [0.8, 0.4, 0.6]])  # two phrases in three frames


def test_video_and_frame_scores():
    assert losses.video_score(SIMILARITY).tolist() == pytest.approx([0.7])
    assert losses.frame_scores(SIMILARITY).tolist() == pytest.approx([0.5, 0.5, 0.5])


def test_contextual_scores():
    assert losses.contextual_scores(SIMILARITY).tolist() == pytest.approx([0.4, 0.3, 0.25], abs=1e-4)


def test_frame_ranking():
    scores = tensor([[0.9, 0.8], [0.3, 0.4]])[..., None]
    assert losses.ranking(scores, ~torch.eye(2, dtype=torch.bool), 0.2).flatten().tolist() == pytest.approx([0.1, 0.7])
    assert losses.ranking(scores, torch.zeros(2, 2, dtype=torch.bool), 0.2).sum() == 0


def test_zhou_weighting():
    found = losses.zhou_weighted(tensor([[2.0, 4]]), tensor([[0.5, 0.25]]), 0.9)
    assert found.item() == pytest.approx((0.9 + 0.9 + 0.1 * math.log(2)) / 2)


def test_visual_clustering():
    regions, weights = (
        tensor([[[2.0, 0], [1, 1], [0, 3]]], requires_grad=True),
        tensor([[1, 0.5, 0]], requires_grad=True),
    )
    assert losses.visual_clustering(regions, torch.ones(1, 3)).item() == pytest.approx(-2 * 0.5**0.5 / 3)
    found = losses.visual_clustering(regions, weights)
    assert found.item() == pytest.approx(-0.5 * 0.5**0.5 / 3)
    found.backward()
    assert weights.grad is None


@pytest.mark.parametrize(
    ("similarity", "weights"), [([0.2, 0.6, 0.3], [0, 1, 0.25]), ([0.4], [1]), ([0.4, 0.4], [1, 1])]
)
def test_contextual_weights(similarity, weights):
    assert losses.contextual_weights(torch.tensor(similarity)).tolist() == pytest.approx(weights, abs=1e-4)


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("dvsa_video", (1 + 0.7 - 0.8) + (1 + 0.3 - 0.8)),
        ("dvsa_frame", (1 + 0.4 - 0.6) + (1 + 0.2 - 0.6)),
        ("ctxsim", (1 + 0.9 / 3 - 1.1 / 3) + (1 + 0.4 / 3 - 1.1 / 3)),
        ("visclus", (1 + 0.4 - 0.6) + (1 + 0.2 - 0.6) - 2 * 0.6 * 0.5 / 3),
        ("full", (1 + 0.9 / 3 - 1.1 / 3) + (1 + 0.4 / 3 - 1.1 / 3) - 2 * 0.6 * 0.5 / 3),
    ],
)
def test_the_full_loss(variant, expected):
    """Video 0 of two, with one phrase and three frames. Its weights are 1, 1/2 and 0."""
    own, other_sentence, other_video = [0.8, 0.6, 0.4], [0.7, 0.4, 0.1], [0.3, 0.2, 0.1]
    similarities = tensor([[[own], [other_sentence]], [[other_video], [own]]])
    chosen = tensor([[[1, 0], [0.6, 0.8], [0, 1]]]).expand(2, 1, 3, 2)
    terms = losses.FrameLosses(variant, 1, 2, 0.9).terms(similarities, chosen, ~torch.eye(2, dtype=torch.bool), True)
    assert sum(terms.values())[0].item() == pytest.approx(expected, abs=1e-4)


def test_similarity_is_the_dot_product_of_tanh_embeddings():
    network = FrameMIL(2, 2, 2, 2, dropout=0, finite_classes=True)
    for layer in (network.word_embedding, network.region_embedding):
        layer.load_state_dict({"weight": torch.eye(2), "bias": torch.zeros(2)})
    phrase = Phrases(Padded(tensor([[[9.0, 9], [1, 0], [1, 0]]]), torch.ones(1, 3)), tensor([[False, True, True]]))
    matches = network(phrase, tensor([[[0.0, 1], [2, 0]]]))
    assert matches.similarities.flatten().tolist() == pytest.approx([0, math.tanh(1) * math.tanh(2)])
    assert matches.frame_similarity().item() == pytest.approx(math.tanh(1) * math.tanh(2))
    assert matches.chosen_regions().flatten().tolist() == pytest.approx([math.tanh(2), 0])
