"""All the explanations of one of VGN's or IGN's answers."""

import torch

from grounding.core.errors import GroundingError
from grounding.core.tasks import KINDS, LEVELS
from grounding.explain.counterfactuals import counterfactual
from grounding.explain.deletion import deletion
from grounding.explain.options import Explain
from grounding.explain.proposals import described_proposals
from grounding.models.ccl.critical import ProposalSets, choose_sets, contributions, importance, inessential_beside
from grounding.models.ranking import Ranking
from grounding.results.explanations import Explanation

PAPER_SET_SIZES = {"moment": 32, "region": 12}


@torch.no_grad()
def explain(ranking: Ranking, options: Explain) -> Explanation:
    model, order, mask = ranking.model, ranking.order, ranking.encoded.proposals.mask
    if not all(0 <= number < len(order) for number in options.damage):
        raise GroundingError(f"The proposals to damage must be numbered 0 to {len(order) - 1}.")
    generator = torch.Generator().manual_seed(options.seed % 2**64)
    contribution = contributions(model, ranking.encoded, options.method)
    size = min(options.set_size or 0, len(order)) or max(1, min(PAPER_SET_SIZES[model.config.task], len(order) // 3))
    sets = damaged = choose_sets(weights := importance(contribution, options.method), mask, size, generator)
    if options.damage:
        picked = torch.zeros_like(mask).index_fill(1, order[list(options.damage)], True)
        damaged = ProposalSets(picked, inessential_beside(picked, mask, generator))
    return Explanation(
        alignment=float(ranking.scores.alignment),
        method=options.method,
        set_size=int(sets.critical.sum()),
        seed=options.seed,
        words=list(ranking.pair.words),
        proposals=described_proposals(ranking, contribution[0], sets),
        counterfactuals=[
            counterfactual(ranking, damaged, level, kind, generator) for level in LEVELS for kind in KINDS
        ],
        deletion=deletion(ranking, weights[0], generator),
    )
