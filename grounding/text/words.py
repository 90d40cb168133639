"""A typed sentence to the words that the encoders read."""

import re
import unicodedata
from functools import lru_cache

from grounding.core import limits
from grounding.core.errors import GroundingError

WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
ENGLISH_ONLY = "The models read English only. Write the sentence in English."


def plain(text: str) -> str:
    """Lower case, with ligatures, wide letters and curly apostrophes undone and invisible marks dropped."""
    visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return visible.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


@lru_cache(4096)
def words_of(sentence: str) -> tuple[str, ...]:
    if len(sentence) > limits.MAX_SENTENCE_CHARS:
        raise GroundingError(
            f"The sentence has {len(sentence):,} characters; the limit is {limits.MAX_SENTENCE_CHARS:,}. Shorten it."
        )
    if not sentence.strip():
        raise GroundingError("The sentence is empty. Describe what to look for.")
    words = tuple(WORD.findall(plain(sentence)))
    if not words:
        raise GroundingError("The sentence has no words. Describe what to look for.")
    letters = [c for word in words for c in word if c.isalpha()]
    if 2 * sum("LATIN" in unicodedata.name(c, "") for c in letters) < len(letters):
        raise GroundingError(ENGLISH_ONLY)
    return words
