"""The few edges of the relation graph that carried an answer."""

import torch

from grounding.core.extents import SAME_FROM
from grounding.core.geometry import distinct_best, iou
from grounding.models.ranking import Ranking
from grounding.results.explanations import Link

SHOWN, OTHERS = 4, 16
LEAST_EFFECT = 0.5  # in logits
NOT_NEEDED = "The sentence names no order, size or landmark, so it needs no link and rewiring should move nothing."
NONE_CARRIES = "No single link carries this answer: cutting any one leaves it about as far ahead."
THESE_CARRY = "These links carry the answer: cutting one takes this many logits off its lead over the next."


def links(ranking: Ranking, proposal: int) -> list[Link]:
    """Cuts the edges from each other thing to this one, and then those back. A thing is a group of near copies."""
    logits, proposals = ranking.scores.logits[0].cpu(), ranking.encoded.proposals
    if not ranking.pair.relational:
        return []
    leading = logits.index_fill(0, torch.tensor(proposal), torch.inf)
    things = distinct_best(ranking.extents, leading, 0.3, len(logits), nested=ranking.is_timed)
    overlaps = iou(ranking.extents, ranking.extents[things])
    own, *others = overlaps.argmax(1) == torch.arange(len(things))[:, None]
    rivals = overlaps[:, 0] <= SAME_FROM
    if not others:
        return []
    # Any thing may be the landmark, but only those that score well can become rivals.
    ends = [(n, inward) for n in range(len(others)) for inward in (True, False) if inward or n < OTHERS]
    cut = torch.stack([own[:, None] & others[n] if inward else others[n][:, None] & own for n, inward in ends])
    edges = proposals.edges * ~cut.to(proposals.edges.device)
    after = torch.cat([ranking.model.score(ranking.scores.fused, proposals._replace(edges=e[None]))[0] for e in edges])
    leads = torch.cat([logits[None], after.cpu()])
    leads = leads[:, proposal] - leads[:, rivals].amax(1)
    effects, numbers = leads[0] - leads[1:], ranking.order.argsort().tolist()
    carrying = []
    for chosen in effects.argsort(descending=True)[:SHOWN].tolist():
        (n, inward), effect = ends[chosen], float(effects[chosen])
        other, this = numbers[things[n + 1]], numbers[proposal]
        carrying += [Link(other, this, effect) if inward else Link(this, other, effect)] * (effect >= LEAST_EFFECT)
    return carrying


def note_on(found: list[Link], ranking: Ranking) -> str:
    return THESE_CARRY if found else NONE_CARRIES if ranking.pair.relational else NOT_NEEDED
