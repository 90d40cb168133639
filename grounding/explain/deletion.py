"""The deletion curve: a test of the contributions on the pair at hand."""

import torch
from torch import Tensor

from grounding.core.trees import mapped
from grounding.models.ccl.network import Intervention
from grounding.models.ranking import Ranking
from grounding.results.explanations import Deletion

POINTS = 8
RANDOM_ORDERS = 4


def deletion(ranking: Ranking, contribution: Tensor, generator: torch.Generator) -> Deletion:
    """Blanks more and more proposals: by falling contribution, and in random orders."""
    total = len(contribution)
    counts = (torch.linspace(0, 1, POINTS + 1) ** 2 * total).ceil().long().unique()
    ranks = [contribution.cpu().argsort(descending=True, stable=True).argsort()]
    ranks += [torch.randperm(total, generator=generator) for _ in range(RANDOM_ORDERS)]
    deleted = (torch.stack(ranks)[:, None] < counts[:, None]).flatten(0, 1).to(contribution.device)
    curves = alignments_without(ranking, deleted).view(len(ranks), -1)
    return Deletion(counts.tolist(), curves[0].tolist(), curves[1:].mean(0).tolist())


def alignments_without(ranking: Ranking, deleted: Tensor) -> Tensor:
    """Agg(K) with h set to zero for each row's proposals: [n, T] bool to [n].

    The interaction module treats proposals one by one, so it runs once and only the relation module repeats.
    """
    model, proposals = ranking.model, ranking.encoded.proposals
    blank = model(ranking.encoded, Intervention(features=mapped(torch.zeros_like, proposals.features))).fused
    mixed = mapped(lambda without, whole: torch.where(deleted[..., None], without, whole), blank, ranking.scores.fused)
    return model.score(mixed, proposals)[1]
