import pytest

from grounding.core.errors import GroundingError
from grounding.text.language import check_english


@pytest.mark.parametrize(
    "sentence",
    ["el perro de la derecha", "der Hund auf der linken Seite", "le chien qui est à gauche", "un uomo con un cappello"],
)
def test_other_languages_are_refused(sentence):
    with pytest.raises(GroundingError, match="English"):
        check_english(sentence)


@pytest.mark.parametrize("sentence", ["samoyed", "creme brulee", "a pink kayak", "grl in red drss", "the jalapeño"])
def test_short_english_and_typos_are_not(sentence):
    assert check_english(sentence) is None
