import math

import pytest
import torch

from grounding.counterfactual import memory
from grounding.counterfactual.critical import choose_sets, contributions
from grounding.counterfactual.strategies import rewire, transform
from grounding.models.network import Intervention, Vectors
from grounding.ranking import rank
from tests.support import tiny_moment


def seeded():
    return torch.Generator().manual_seed(0)


@pytest.mark.parametrize("method", ["gradient_sum", "gradient_x_activation"])
def test_contribution_is_a_directional_derivative(method):
    network, pair = tiny_moment()
    ranking = rank(network, pair)
    best, step = int(ranking.scores.logits.argmax()), 1e-3
    nudged = [half.clone() for half in ranking.encoded.proposals]
    for half in nudged:
        half[0, best] += step * (half[0, best] if method == "gradient_x_activation" else 1)
    after = network(ranking.encoded, Intervention(Vectors(*nudged)))
    rise = after.alignment - ranking.scores.alignment
    if method == "gradient_x_activation":
        rise = after.logits.double().logsumexp(-1) - ranking.scores.logits.double().logsumexp(-1)
    slope = rise / step
    assert contributions(network, ranking.encoded, method)[0, best].item() == pytest.approx(slope.item(), rel=0.03)


@pytest.mark.parametrize(("real", "size", "critical"), [(8, 2, [6, 7]), (5, 32, [3, 4]), (1, 32, [0])])
def test_sets_are_disjoint_and_shrink_with_the_list(real, size, critical):
    mask = torch.arange(8)[None] < real
    sets = choose_sets(torch.arange(8.0)[None], mask, size, seeded())
    assert sets.critical[0].nonzero().flatten().tolist() == critical
    assert sets.inessential.sum() == min(len(critical), real - len(critical))
    assert not (sets.inessential & (sets.critical | ~mask)).any()


def test_memory_is_drawn_by_the_softmax_of_cosines():
    vectors, bank = Vectors(torch.full((1, 4000, 1), 5.0), torch.zeros(1, 4000, 1)), torch.tensor([[2.0, 0], [0, 7]])
    replaced, swap = memory.replace_from_bank(vectors, torch.ones(1, 4000, dtype=torch.bool), bank, seeded())
    assert (swap.slots == 0).float().mean() == pytest.approx(math.e / (math.e + 1), abs=0.02)
    assert torch.equal(torch.cat(replaced, -1)[0], bank[swap.slots])


def test_momentum_update():
    bank = torch.tensor([[10.0], [20]])
    memory.update_bank(bank, memory.totals(bank, [memory.Swap(torch.tensor([0, 0]), torch.tensor([[1.0], [3]]))]), 0.9)
    assert bank.flatten().tolist() == pytest.approx([9.2, 20])


@pytest.mark.parametrize("level", ["feature", "interaction"])
@pytest.mark.parametrize("kind", ["robust", "destructive"])
def test_only_the_chosen_proposals_are_damaged(level, kind):
    network, pair = tiny_moment()
    ranking = rank(network, pair)
    sets = choose_sets(ranking.scores.logits, ranking.encoded.mask, 5, seeded())
    change = transform(network, ranking.encoded, ranking.scores.language, sets, level, kind, seeded())
    moved = (network(ranking.encoded, change.intervention).fused.features - ranking.scores.fused.features).abs().amax(
        -1
    ) > 1e-5
    assert torch.equal(moved, sets.critical if kind == "destructive" else sets.inessential)


@pytest.mark.parametrize(
    ("types", "directed", "shares"), [(7, True, (0.2, 0.6, 0.2)), (1, True, (0.2, 0.8, 0)), (1, False, (0.2, 0.8, 0))]
)
def test_edge_rules(types, directed, shares):
    edges, chosen = torch.zeros(4000, 5, 5, dtype=torch.uint8), (torch.arange(5) == 2).expand(4000, 5)
    edges[:, 2, 1] = edges[:, 1, 2] = edges[:, 3, 4] = edges[:, 4, 3] = 1
    after = rewire(edges, chosen, torch.ones_like(chosen), types, directed, seeded())
    kept, moved, retyped = (after[:, 2, 1] == 1), (after[:, 2, 1] == 0), (after[:, 2, 1] > 1)
    assert [x.float().mean().item() for x in (kept, moved, retyped)] == pytest.approx(shares, abs=0.025)
    assert (after[:, 2] > 0).sum(1).unique().tolist() == [1]
    assert after[:, 2].float().mean(0)[[0, 2, 3, 4]].tolist() == pytest.approx(
        [shares[1] / 3, 0, *[shares[1] / 3] * 2], abs=0.025
    )
    assert after[:, 3, 4].all()
    assert after[:, 1, 2].all() if directed else torch.equal(after, after.mT)


def test_a_robust_change_to_an_undirected_graph_spares_the_critical_set():
    network, pair = tiny_moment()
    ranking = rank(network, pair)
    sets = choose_sets(ranking.scores.logits, ranking.encoded.mask, 20, seeded())
    edges = transform(
        network, ranking.encoded, ranking.scores.language, sets, "relation", "robust", seeded()
    ).intervention.edges
    assert torch.equal(edges[sets.critical], ranking.encoded.edges[sets.critical])
    assert not torch.equal(edges, ranking.encoded.edges)
