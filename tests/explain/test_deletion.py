import torch

from grounding.core.trees import mapped
from grounding.explain.deletion import alignments_without
from grounding.models.ccl.network import Intervention
from grounding.models.ranking import rank
from tests.support import either_network


@either_network
def test_the_shortcut_equals_a_whole_pass(tiny):
    model, pair = tiny()
    ranking = rank(model, pair)
    deleted = torch.rand(5, len(pair.extents)) < torch.linspace(0, 1, 5)[:, None]
    blanked = [mapped(lambda h, row=row: h * ~row[:, None], ranking.encoded.proposals.features) for row in deleted]
    whole = torch.cat([model(ranking.encoded, Intervention(features)).alignment for features in blanked])
    torch.testing.assert_close(alignments_without(ranking, deleted), whole)
    assert len(set(whole.tolist())) > 2
