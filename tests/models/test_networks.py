import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from grounding.models import frame_mil
from grounding.models.calibration import Calibration
from grounding.models.config import ModelConfig
from grounding.models.layers import GatedGraphConvolution, GraphAttention, top_n_mean, window_max
from grounding.models.network import Intervention, Vectors
from grounding.models.pairs import collate
from grounding.ranking import rank
from tests.support import tiny_moment


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(1, 20)), min_size=1, max_size=8))
def test_window_max_is_max_pooling(spans):
    steps = torch.randn(1, 20, 3, generator=torch.Generator().manual_seed(0))
    spans = [(first, min(20, first + width)) for first, width in spans]
    expected = torch.stack([steps[0, first:end].amax(0) for first, end in spans])
    assert torch.equal(window_max(steps, torch.tensor([spans]))[0], expected)


def test_top_n_ignores_padding():
    scores, mask = torch.tensor([[0.1, 0.9, 0.5], [0.4, 1, 1]]), torch.tensor([[1, 1, 1], [1, 0, 0]]).bool()
    assert top_n_mean(scores, mask, 2).tolist() == pytest.approx([0.7, 0.4])


def test_graph_attention():
    layer = GraphAttention(1)
    layer.load_state_dict({"message.weight": torch.ones(1, 1), "affinity.weight": torch.tensor([[0.0], [1]])})
    found = layer(torch.tensor([[[1.0], [2], [9]]]), torch.tensor([[[0, 1, 0], [1, 0, 0], [0, 0, 0]]]))
    mean = (math.e + 2 * math.e**2) / (math.e + math.e**2)
    assert found.flatten().tolist() == pytest.approx([1 + mean, 2 + mean, 18])


def test_gated_convolution_weighs_each_edge_by_type_and_gate():
    layer = GatedGraphConvolution(1, edge_types=2)
    for parameter in layer.parameters():
        parameter.data.zero_()  # every gate is one half
    layer.message.weight.data = torch.tensor([[10.0, 100]])
    found = layer(torch.tensor([[[1.0], [2], [3]]]), torch.tensor([[[0, 1, 2], [0, 0, 0], [2, 0, 0]]]))
    assert found.flatten().tolist() == pytest.approx([1 + (10 + 150) / math.sqrt(2), 2, 3 + 50])


def test_untrained_vgn_finds_the_event_by_contrast():
    network, pair = tiny_moment()
    assert rank(network, pair).best()[0][0] == [10, 16]


def test_the_starting_score_passes_through_h_and_a():
    network, pair = tiny_moment()
    ranking = rank(network, pair)
    blank_h, blank_a = (
        Vectors(*map(torch.zeros_like, v)) for v in (ranking.encoded.proposals, ranking.scores.language)
    )
    for change in (Intervention(proposals=blank_h), Intervention(language=blank_a)):
        assert network(ranking.encoded, change).logits.std() == 0


def test_padding_changes_no_score():
    (network, short), (_, long) = tiny_moment(8, (2, 4)), tiny_moment(40, seed=1)
    network.correction.weight.data.normal_()
    together = network(network.encode(collate([short, long], network.device)))
    alone = rank(network, short).scores
    torch.testing.assert_close(together.logits[0, : len(short.extents)], alone.logits[0])
    torch.testing.assert_close(together.alignment[0], alone.alignment[0])


@pytest.mark.parametrize(
    ("similarity", "weights"), [([0.2, 0.6, 0.3], [0, 1, 0.25]), ([0.4], [1]), ([0.4, 0.4], [1, 1])]
)
def test_contextual_weights(similarity, weights):
    assert frame_mil.contextual_weights(torch.tensor(similarity)).tolist() == pytest.approx(weights, abs=1e-4)


def test_similarity_is_the_dot_product_of_tanh_embeddings():
    network = frame_mil.FrameMIL(
        ModelConfig("objects", None, visual_dim=2, word_dim=2, hidden=2, finite_classes=True)
    ).eval()
    for layer in (network.word_embedding, network.region_embedding):
        layer.load_state_dict({"weight": torch.eye(2), "bias": torch.zeros(2)})
    phrase = frame_mil.Phrase("x", torch.zeros(4, 0), torch.tensor([[9.0, 9], [1, 0], [1, 0]]), slice(1, 3))
    bag = frame_mil.Bag(torch.zeros(1, 2, 4), torch.tensor([[[0.0, 1], [2, 0]]]), torch.zeros(1, 2), torch.ones(1, 2))
    matches = network(network.embed_phrases([phrase]), bag)
    assert matches.similarities.flatten().tolist() == pytest.approx([0, math.tanh(1) * math.tanh(2)])
    assert matches.frame_similarity().item() == pytest.approx(math.tanh(1) * math.tanh(2))
    assert matches.chosen_regions().flatten().tolist() == pytest.approx([math.tanh(2), 0])


def test_linking_outvotes_one_stray_frame():
    boxes = torch.tensor([[0, 0, 0.4, 0.4], [0.5, 0.5, 1, 1]]).expand(3, 2, 4)
    logits = torch.tensor([[[3.0, 0], [0, 0.5], [3, 0]]])
    torch.testing.assert_close(frame_mil.linked(logits, boxes, 0), logits)
    assert frame_mil.linked(logits, boxes, 2).argmax(-1).tolist() == [[0, 0, 0]]


def test_calibration_recovers_known_odds():
    torch.manual_seed(0)
    calibration = Calibration([0.0], 0.0)
    calibration.fit(torch.randn(4000, 1) + 1, torch.randn(4000, 1) - 1, prior=0.8)
    assert calibration(torch.tensor([[0.0], [-1]])).tolist() == pytest.approx([0.8, 4 / (4 + math.e**2)], abs=0.03)
