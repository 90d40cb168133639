"""The smallest word, box or span whose removal changes the answer, of those that are tried."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core.extents import SAME_FROM, Extent, overlap
from grounding.core.progress import silent
from grounding.explain.case import Case, Heat
from grounding.models.ranking import Ranking
from grounding.results.answers import PRESENT_FROM
from grounding.results.explanations import Removal, extent_fields

SHARES_OF_BOX = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1.0, 1.3)  # seven take three tries
FINE = 32  # places along each side of a box


def removals(case: Case, heat: Heat, reworded: Sequence[Ranking], size: tuple[int, int] | None) -> Iterator[Removal]:
    """At most one word, and one part of the media."""
    ranking, answer = case.ranking, case.ranking.answer
    for word in deciding(ranking, reworded)[:1]:
        yield _removal(reworded[word], word=word)
    parts: Sequence[Extent] = []
    if heat.seconds is not None:
        parts = hottest_spans(heat.seconds, answer)
    elif heat.picture is not None and size:
        parts = [hottest_part(heat.picture, answer, size, share) for share in SHARES_OF_BOX]
    if found := _first_that_changes(ranking, parts, case.without):
        yield _removal(found[1], **extent_fields(found[0]))


def deciding(ranking: Ranking, reworded: Sequence[Ranking]) -> list[int]:
    """The words without which the answer differs, the one that lowers its score most first."""
    changing = (n for n, other in enumerate(reworded) if _differs(ranking, other))
    return sorted(changing, key=lambda n: reworded[n].score_at(ranking.answer))


def hottest_spans(seconds: Tensor, answer: Extent) -> list[Extent]:
    """The hottest run of the answer's seconds, of each length."""
    first, end = int(answer[0]), min(len(seconds), max(int(answer[0]) + 1, round(answer[1])))
    running = F.pad(seconds[first:end].cumsum(0), (1, 0))
    starts = ((first + int((running[width:] - running[:-width]).argmax()), width) for width in range(1, len(running)))
    return [(float(start), float(start + width)) for start, width in starts]


def hottest_part(heat: Tensor, box: Extent, size: tuple[int, int], share: float, sign: int = 1) -> Extent:
    """The part of a box, of its own shape and that share of its area, with the most heat; or the least, by `sign`."""
    low, high = torch.tensor(box, dtype=torch.float32).view(2, 2)
    sides, across = (high - low) * share**0.5, round(FINE * share**0.5)
    corner = (low + high - sides) / 2
    if across < FINE:
        places = (
            torch.cartesian_prod(*[torch.arange(FINE) + 0.5] * 2).flip(1) / FINE * (high - low) + low
        ) / torch.tensor(size)
        inside = F.grid_sample(heat[None, None], 2 * places.view(1, FINE, FINE, 2) - 1, "bilinear", "border", False)
        row, column = divmod(int((sign * F.avg_pool2d(inside, across, 1)).argmax()), FINE - across + 1)
        corner = low + torch.tensor([column, row]) / FINE * (high - low)
    return torch.cat([corner, corner + sides]).clamp(torch.zeros(4), torch.tensor(size * 2)).round().tolist()


def _first_that_changes(
    ranking: Ranking, parts: Sequence[Extent], without: Callable[[Extent], Ranking | None]
) -> tuple[Extent, Ranking] | None:
    """By bisection, since each try runs the whole pipeline. The parts grow."""
    low, high, found = 0, len(parts), None
    while low < high:
        silent(1 - (high - low) / len(parts), "Looking for the smallest change")
        middle = (low + high) // 2
        after = without(parts[middle])
        if after and not _differs(ranking, after):
            low = middle + 1
        else:
            high, found = middle, (parts[middle], after) if after else found
    return found


def _differs(before: Ranking, after: Ranking) -> bool:
    """The answer is lost or found, or is elsewhere."""
    was_found, is_found = (each.confidence >= PRESENT_FROM for each in (before, after))
    return was_found != is_found or (is_found and overlap(before.answer, after.answer) <= SAME_FROM)


def _removal(after: Ranking, **what: Any) -> Removal:
    return Removal(**what, found=after.confidence >= PRESENT_FROM, answer=after.answer)
