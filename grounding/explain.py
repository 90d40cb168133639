"""Why VGN or IGN answered as it did. The transformations are the ones that training uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import torch
from torch import Tensor

from grounding.arguments import as_integer, as_integers
from grounding.counterfactual.critical import ProposalSets, choose_sets, contributions, inessential_beside
from grounding.counterfactual.strategies import transform
from grounding.errors import GroundingError
from grounding.models.graphs import SPATIAL_TYPES
from grounding.models.network import Fused, Intervention, Vectors
from grounding.names import KINDS, LEVELS, Attribution, Kind, Level
from grounding.ranking import Ranking
from grounding.results import Counterfactual, Deletion, Explanation, Proposal

PAPER_SET_SIZES = {"moment": 32, "region": 12}
DELETION_POINTS = 8
RANDOM_ORDERS = 4


@dataclass(frozen=True)
class Explain:
    """How to explain an answer."""

    set_size: int | None = None  # M. By default the paper's, but at most a third of the proposals.
    method: Attribution = "gradient_x_activation"
    seed: int = 0
    damage: Sequence[int] = ()  # proposals, numbered best first, for the destructive runs in place of the critical set


@torch.no_grad()
def explain(ranking: Ranking, options: Explain) -> Explanation:
    network, encoded = ranking.network, ranking.encoded
    order = ranking.scores.logits[0].argsort(descending=True, stable=True)
    if not all(0 <= number < len(order) for number in options.damage):
        raise GroundingError(f"The proposals to damage must be numbered 0 to {len(order) - 1}.")
    generator = torch.Generator().manual_seed(options.seed % 2**64)
    contribution = contributions(network, encoded, options.method)
    size = min(options.set_size or 0, len(order)) or max(1, min(PAPER_SET_SIZES[network.config.task], len(order) // 3))
    sets = damaged = choose_sets(contribution, encoded.mask, size, generator)
    if options.damage:
        picked = torch.zeros_like(encoded.mask).index_fill(1, order[list(options.damage)], True)
        damaged = ProposalSets(picked, inessential_beside(picked, encoded.mask, generator))
    return Explanation(
        alignment=float(ranking.scores.alignment),
        method=options.method,
        set_size=int(sets.critical.sum()),
        seed=options.seed,
        words=list(ranking.pair.sentence.words),
        proposals=_proposals(ranking, order, contribution[0], sets),
        counterfactuals=[_run(ranking, order, damaged, level, kind, generator) for level in LEVELS for kind in KINDS],
        deletion=_deletion(ranking, contribution[0], generator),
    )


def checked_options(wanted: Explain | bool) -> Explain | None:
    if not isinstance(wanted, Explain):
        return Explain() if wanted else None
    if not isinstance(wanted.method, str) or wanted.method not in get_args(Attribution):
        raise GroundingError(f"The method must be one of {', '.join(get_args(Attribution))}.")
    size = None if wanted.set_size is None else as_integer(wanted.set_size, "set_size")
    if size is not None and size < 1:
        raise GroundingError("The critical set needs at least one proposal.")
    return Explain(size, wanted.method, as_integer(wanted.seed, "seed"), as_integers(wanted.damage, "damage"))


def _proposals(ranking: Ranking, order: Tensor, contribution: Tensor, sets: ProposalSets) -> list[Proposal]:
    edges = ranking.encoded.edges[0][order][:, order].tolist()
    names = SPATIAL_TYPES if ranking.network.directed else ("overlapping",)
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


def _run(
    ranking: Ranking, order: Tensor, sets: ProposalSets, level: Level, kind: Kind, generator: torch.Generator
) -> Counterfactual:
    network, encoded = ranking.network, ranking.encoded
    change = transform(network, encoded, ranking.scores.language, sets, level, kind, generator)
    scores = network(encoded, change.intervention)
    before = encoded.edges[0][order][:, order]
    after = before if change.intervention.edges is None else change.intervention.edges[0][order][:, order]
    differs = before != after if network.directed else (before != after).triu()
    return Counterfactual(
        level=level,
        kind=kind,
        alignment=float(scores.alignment),
        scores=scores.scores[0, order].tolist(),
        winner=int(scores.logits[0, order].argmax()),
        changed=change.chosen[0, order].nonzero()[:, 0].tolist(),
        removed_edges=(differs & (before > 0)).nonzero().tolist(),
        added_edges=(differs & (after > 0)).nonzero().tolist(),
    )


def _deletion(ranking: Ranking, contribution: Tensor, generator: torch.Generator) -> Deletion:
    """Sets h to zero for more and more proposals: by falling contribution, and in random orders."""
    network, encoded, total = ranking.network, ranking.encoded, len(contribution)
    counts = (torch.linspace(0, 1, DELETION_POINTS + 1) ** 2 * total).ceil().long().unique()
    ranks = [contribution.cpu().argsort(descending=True, stable=True).argsort()]
    ranks += [torch.randperm(total, generator=generator) for _ in range(RANDOM_ORDERS)]
    deleted = (torch.stack(ranks)[:, None] < counts[:, None]).flatten(0, 1).to(network.device)
    # The interaction module treats proposals one by one, so it runs once and only the relation module repeats.
    blank = network(encoded, Intervention(proposals=Vectors(*map(torch.zeros_like, encoded.proposals)))).fused
    mixed = Fused(*(torch.where(deleted[..., None], *both) for both in zip(blank, ranking.scores.fused, strict=True)))
    curves = network.alignment(network.logits(mixed, encoded, encoded.edges), encoded.mask).view(len(ranks), -1)
    return Deletion(counts.tolist(), curves[0].tolist(), curves[1:].mean(0).tolist())
