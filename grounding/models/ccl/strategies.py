"""Section 3.3: the feature-, interaction- and relation-level transformations, each robust or destructive."""

from dataclasses import dataclass

import torch
from torch import Tensor

from grounding.core.tasks import Kind, Level
from grounding.core.trees import Tree, mapped
from grounding.models.ccl.banks import Banks, Swap
from grounding.models.ccl.critical import ProposalSets
from grounding.models.ccl.network import Encoded, GroundingNetwork, Intervention

KEEP_EDGE = 0.2
RETYPE_EDGE = 0.2


@dataclass(frozen=True)
class Transformation:
    chosen: Tensor  # [B, T] bool
    intervention: Intervention
    swap: Swap | None = None


def transform(
    network: GroundingNetwork,
    banks: Banks,
    encoded: Encoded,
    language: Tree,
    sets: ProposalSets,
    level: Level,
    kind: Kind,
    generator: torch.Generator,
) -> Transformation:
    """Damages the critical set (destructive) or the inessential set (robust) at one level."""
    chosen = sets.critical if kind == "destructive" else sets.inessential
    proposals, (names, directed) = encoded.proposals, network.edge_types
    if level == "feature":
        features, swap = banks.proposal.replace(proposals.features, chosen, generator)
        return Transformation(chosen, Intervention(features=features), swap)
    if level == "interaction":
        language, swap = banks.query.replace(language, chosen, generator)
        return Transformation(chosen, Intervention(language=language), swap)
    # An undirected edge changes both of its ends, so a robust change must keep away from the critical set.
    partners = proposals.mask & ~sets.critical if kind == "robust" and not directed else proposals.mask
    edges, origins = rewire(proposals.edges, chosen, partners, len(names), directed, generator)
    weights = mapped(lambda weight: weight.gather(-1, origins), proposals.weights)
    return Transformation(chosen, Intervention(edges=edges, weights=weights))


def rewire(
    edges: Tensor, chosen: Tensor, partners: Tensor, edge_types: int, directed: bool, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Of the edges j -> i with i chosen and j a partner: 20% stay, 60% get another j, and 20% another type.

    With one type, 80% get another j. `edges` is [B, T, T]; `chosen` and `partners` are [B, T].
    Returns the new edges, and for each the sender that it had before.
    """
    affected = (edges > 0) & chosen[:, :, None] & partners[:, None]
    if not directed:
        affected &= ~affected.mT.tril()  # an edge between two chosen proposals is drawn for once
    sample, i, j = affected.nonzero(as_tuple=True)
    types = edges[sample, i, j]
    fate, partner_draw, type_draw = torch.rand(3, len(i), generator=generator).to(edges.device)

    # Another partner, uniformly: count along the partners, stepping over i and j.
    position, count = partners.cumsum(1) - 1, partners.sum(1)[sample]
    own = torch.where(partners[sample, i], position[sample, i], count)
    choices = count - 1 - (own < count).long()
    drawn = (partner_draw * choices).long()
    for skipped in torch.stack([own, position[sample, j]]).sort(0).values:
        drawn += drawn >= skipped
    in_order = (~partners).to(torch.uint8).argsort(dim=1, stable=True)
    other_j = in_order[sample, drawn.clamp(max=partners.shape[1] - 1)]
    other_type = ((types + (type_draw * (edge_types - 1)).long()) % edge_types + 1).to(edges.dtype)

    retyped = (fate >= 1 - RETYPE_EDGE) & (edge_types > 1)
    moved = (fate >= KEEP_EDGE) & ~retyped & (choices > 0)
    new_j, new_type = torch.where(moved, other_j, j), torch.where(retyped, other_type, types)

    kept, total = edges.masked_fill(affected if directed else affected | affected.mT, 0), edges.shape[2]
    cells, senders = (sample * total + i) * total + new_j, torch.arange(total, device=edges.device)
    # Two edges can land on one cell. Taking the larger type and sender does not depend on the order of the writes.
    coded = (
        torch.zeros_like(edges, dtype=torch.long)
        .flatten()
        .scatter_reduce(0, cells, new_type.long() * total + j, "amax")
    )
    added = coded.view_as(edges)
    merged = torch.maximum(kept.long() * total + senders, added if directed else torch.maximum(added, added.mT))
    return (merged // total).to(edges.dtype), merged % total
