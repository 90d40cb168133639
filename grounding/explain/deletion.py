"""The deletion curve: a test of the contributions on the pair at hand."""

import torch
from torch import Tensor

from grounding.core.tasks import Attribution
from grounding.core.trees import Tree, mapped
from grounding.models.ccl.network import Intervention
from grounding.models.ranking import Ranking
from grounding.results.explanations import Deletion, Verdict

POINTS = 6
SHUFFLES, TURNS = 4, 4  # each shuffle is also started from other places, which spreads every proposal evenly
AT_ONCE = 12  # more would not fit the cache
FEWEST_PROPOSALS = 8
LEAST_FALL = 0.05  # of the alignment, from none blanked to all
CLEAR_GAP = 0.05  # between two curves' areas, as a share of that fall


def deletion(ranking: Ranking, importance: Tensor, method: Attribution, seed: int = 0) -> Deletion:
    """Blanks more and more proposals: by falling importance, by falling score, and in random orders.

    The orders do not follow the counterfactuals' seed, so no control can change the verdict.
    """
    total, generator = len(importance), torch.Generator().manual_seed(seed)
    counts = (torch.linspace(0, 1, POINTS + 1) ** 2 * total).ceil().long().unique()
    ranks = [importance.cpu().argsort(descending=True, stable=True).argsort(), ranking.order.cpu().argsort()]
    for shuffled in (torch.randperm(total, generator=generator) for _ in range(SHUFFLES)):
        ranks += [(shuffled + total * turn // TURNS) % total for turn in range(TURNS)]
    deleted = (torch.stack(ranks)[:, None] < counts[1:-1, None]).flatten(0, 1)
    ends = torch.tensor([[False], [True]]).expand(-1, total)
    alignments = alignments_without(ranking, torch.cat([ends, deleted]).to(importance.device)).cpu()
    whole, blank = alignments[:2, None, None].expand(-1, len(ranks), 1)
    curves = torch.cat([whole, alignments[2:].view(len(ranks), len(counts) - 2), blank], dim=1)
    verdict, reason = judged(counts, curves)
    if verdict in ("fails", "too close to call") and method == "gradient_sum":
        reason += (
            " Eq. 3 adds up a gradient's entries. That suits features that are never negative, but these have signs, "
            f"so the entries cancel: it ranks the answer itself number {ranks[0][ranking.order[0]] + 1} of {total}."
        )
    return Deletion(
        counts.tolist(), curves[0].tolist(), curves[2:].mean(0).tolist(), curves[1].tolist(), verdict, reason
    )


def judged(counts: Tensor, curves: Tensor) -> tuple[Verdict, str]:
    """`curves` [2 + orders, points] are by importance, by score, and then the random ones."""
    if counts[-1] < FEWEST_PROPOSALS:
        return "too few proposals", f"With only {counts[-1]}, one order of blanking cannot be told from another."
    if (fall := float(curves[0, 0] - curves[0, -1])) < LEAST_FALL:
        return (
            "too close to call",
            "The match hardly falls even with everything blanked, so there is little to explain.",
        )
    areas = torch.trapezoid(curves, counts / counts[-1]) / fall
    gaps = areas[2:].view(SHUFFLES, TURNS).mean(1) - areas[0]
    gap, doubt = float(gaps.mean()), 2 * float(gaps.std()) / SHUFFLES**0.5
    if gap > max(CLEAR_GAP, doubt):
        lead = float(areas[1] - areas[0])
        beside = "faster than" if lead > CLEAR_GAP else "slower than" if lead < -CLEAR_GAP else "about as fast as"
        return "holds", f"The match falls faster than at random, and {beside} when the best scores go first."
    if gap < -max(CLEAR_GAP, doubt):
        return "fails", "The match falls more slowly than at random, so do not trust these contributions."
    return "too close to call", "The match falls about as fast as at random."


def alignments_without(ranking: Ranking, deleted: Tensor) -> Tensor:
    """Agg(K) with h set to zero for each row's proposals: [n, T] bool to [n].

    The interaction module treats proposals one by one, so it runs once and only the relation module repeats.
    """
    model, proposals = ranking.model, ranking.encoded.proposals
    blank = model(ranking.encoded, Intervention(features=mapped(torch.zeros_like, proposals.features))).fused

    def mixed(rows: Tensor) -> Tree:
        return mapped(lambda without, whole: torch.where(rows[..., None], without, whole), blank, ranking.scores.fused)

    return torch.cat([model.score(mixed(rows), proposals)[1] for rows in deleted.split(AT_ONCE)])
