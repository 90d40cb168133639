"""A typed sentence to the words that the encoders read."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from itertools import count

from grounding.core import limits
from grounding.core.errors import GroundingError

WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
ENGLISH_ONLY = "The models read English only. Write it in English."


def plain(text: str) -> str:
    """Lower case, with ligatures, wide letters and curly apostrophes undone and invisible marks dropped."""
    visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return visible.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


@lru_cache(4096)
def words_of(sentence: str, name: str = "The sentence") -> tuple[str, ...]:
    if len(sentence) > limits.MAX_SENTENCE_CHARS:
        raise GroundingError(
            f"{name} has {len(sentence):,} characters; the limit is {limits.MAX_SENTENCE_CHARS:,}. Shorten it."
        )
    if not sentence.strip():
        raise GroundingError(f"{name} is empty. Describe what to look for.")
    words = tuple(WORD.findall(plain(sentence)))
    if not words:
        raise GroundingError(f"{name} has no words. Describe what to look for.")
    letters = [c for word in words for c in word if c.isalpha()]
    if 2 * sum("LATIN" in unicodedata.name(c, "") for c in letters) < len(letters):
        raise GroundingError(ENGLISH_ONLY)
    return words


def without_words(sentence: str, numbers: Collection[int]) -> str:
    """The sentence less those of its `words_of`. Its commas stay, since they divide it."""
    counter = count()
    return " ".join(WORD.sub(lambda word: "" if next(counter) in numbers else word[0], plain(sentence)).split())


def mentions(text: str, noun: str) -> bool:
    """In the singular or the plural."""
    said = f" {' '.join(words_of(text))} "
    return any(f" {' '.join(words_of(noun))}{ending} " in said for ending in ("", "s", "es"))
