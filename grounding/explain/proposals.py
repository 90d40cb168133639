"""What the model made of each proposal: its score, its contribution, its attention and its neighbours."""

from typing import Any

from torch import Tensor

from grounding.models.ccl.critical import ProposalSets
from grounding.models.ranking import Ranking
from grounding.results.explanations import Proposal


def described_proposals(ranking: Ranking, contribution: Tensor, sets: ProposalSets) -> list[Proposal]:
    order, names = ranking.order, ranking.model.network.edge_types.names
    every = ranking.encoded.proposals.edges[0][order][:, order]
    edges = (every * (every <= len(names))).tolist()  # by the prior's own types, everything is a neighbour
    scores, attention = ranking.scores.scores[0].tolist(), ranking.scores.attention[0].tolist()
    critical, inessential = sets.critical[0].tolist(), sets.inessential[0].tolist()
    extents, shares = ranking.extents.tolist(), contribution.tolist()
    proposals = []
    for types, t in zip(edges, order.tolist(), strict=True):
        where: dict[str, Any] = (
            {"box": tuple(extents[t])} if len(extents[t]) == 4 else {"start": extents[t][0], "end": extents[t][1]}
        )
        proposals.append(
            Proposal(
                **where,
                score=scores[t],
                contribution=shares[t],
                set="critical" if critical[t] else "inessential" if inessential[t] else None,
                attention=attention[t],
                neighbours=[number for number, edge_type in enumerate(types) if edge_type],
                relations=[names[edge_type - 1] for edge_type in types if edge_type],
            )
        )
    return proposals
