"""Telling English from other languages in Latin letters. When in doubt, it is English."""

from functools import cache
from typing import Any

from grounding.core.errors import GroundingError
from grounding.text.phrases import is_english_word
from grounding.text.words import ENGLISH_ONLY, words_of

OTHERS = "SPANISH FRENCH GERMAN ITALIAN PORTUGUESE DUTCH POLISH CZECH SWEDISH TURKISH INDONESIAN VIETNAMESE".split()
FEWEST_WORDS = 3  # a shorter text may well be a dish or a breed
# No other language has these, and they spare most sentences the detector, which takes a second to load.
SURELY_ENGLISH = frozenset("the with and that this where which who when from left right wearing his".split())
BORROWED = frozenset("le la les un une de des du et en el los las del der die das den".split())  # the lexicon has them


def check_english(sentence: str) -> None:
    words = words_of(sentence)
    if len(words) < FEWEST_WORDS or SURELY_ENGLISH.intersection(words):
        return
    if not (unknown := sum(word in BORROWED or not is_english_word(word) for word in words)):
        return
    chances = {each.language.name: each.value for each in _detector().compute_language_confidence_values(sentence)}
    # The more of the words are unknown, the likelier English has to be beside the likeliest language.
    if chances["ENGLISH"] < (unknown - 0.5) / len(words) * max(chances.values()):
        raise GroundingError(ENGLISH_ONLY)


@cache
def _detector() -> Any:
    from lingua import Language, LanguageDetectorBuilder

    return LanguageDetectorBuilder.from_languages(*(getattr(Language, name) for name in ("ENGLISH", *OTHERS))).build()
