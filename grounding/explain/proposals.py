"""What the model made of each proposal: its score, its contribution, its attention and its neighbours."""

from torch import Tensor

from grounding.models.ccl.critical import ProposalSets
from grounding.models.ranking import Ranking
from grounding.results.explanations import Proposal, extent_fields


def described_proposals(ranking: Ranking, contribution: Tensor, shares: Tensor, sets: ProposalSets) -> list[Proposal]:
    order, names = ranking.order, ranking.model.network.edge_types.names
    every = ranking.encoded.proposals.edges[0][order][:, order]
    edges = (every * (every <= len(names))).tolist()  # by the prior's own types, everything is a neighbour
    scores, attention = ranking.scores.scores[0].tolist(), ranking.scores.attention[0].tolist()
    critical, inessential = sets.critical[0].tolist(), sets.inessential[0].tolist()
    extents, contributions, own_shares = ranking.extents.tolist(), contribution.tolist(), shares.tolist()
    proposals = []
    for types, t in zip(edges, order.tolist(), strict=True):
        proposals.append(
            Proposal(
                **extent_fields(extents[t]),
                score=scores[t],
                contribution=contributions[t],
                share=own_shares[t],
                set="critical" if critical[t] else "inessential" if inessential[t] else None,
                attention=attention[t],
                neighbours=[number for number, edge_type in enumerate(types) if edge_type],
                relations=[names[edge_type - 1] for edge_type in types if edge_type],
            )
        )
    return proposals
