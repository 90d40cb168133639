"""Which words mattered: each is left out in turn, and the sentence is answered again."""

from collections.abc import Sequence

from grounding.core.extents import Extent
from grounding.core.progress import silent
from grounding.encoders.runtime import batches
from grounding.explain.case import Case
from grounding.models.ranking import Ranking
from grounding.text.words import without_words

AT_ONCE = 12


def without_each_word(case: Case) -> list[Ranking]:
    """Empty for a sentence of one word."""
    count, rankings = len(case.ranking.pair.words), list[Ranking]()
    for numbers in batches(range(count if count > 1 else 0), AT_ONCE):
        silent(numbers[0] / count, "Leaving out each word")
        rankings += case.reworded([without_words(case.sentence, [n]) for n in numbers])
    return rankings


def word_effects(ranking: Ranking, reworded: Sequence[Ranking], extent: Extent) -> list[float]:
    """How far the extent's score falls. Without its only word a sentence matches nothing."""
    before = ranking.score_at(extent)
    return [before - other.score_at(extent) for other in reworded] or [before]
