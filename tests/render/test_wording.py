import numpy as np
import pytest

from grounding.render import overlays, wording


@pytest.mark.parametrize(
    ("extent", "name"),
    [
        ((11, 17.04), "11 to 17 s"),
        ((59.96, 65.5), "1:00 to 1:05.5"),
        ((9, 3600), "9 s to 60:00"),
        ((1, 2, 3, 4), "box 3"),
    ],
)
def test_names(extent, name):
    assert wording.name_of(extent, 2).replace("\N{NO-BREAK SPACE}", " ") == name


@pytest.mark.parametrize(
    ("after", "said"),
    [
        ((402, 200, 700, 600), "stays where it was"),
        ((700, 200, 950, 680), "moves to a box further right"),
        ((400, 0, 700, 150), "moves to a box higher up"),
        ((500, 300, 600, 500), "shrinks to another box"),
        ((0, 0, 1200, 900), "grows to another box"),
    ],
)
def test_a_move_is_told_from_where_the_answer_was(after, said):
    assert wording.moved((400, 200, 700, 600), after) == said


@pytest.mark.parametrize(("is_guess", "least", "most"), [(False, 1, 1), (True, 0.3, 0.8)])
def test_a_guess_is_dashed_and_no_label_covers_the_thing(is_guess, least, most):
    pixels = np.zeros((400, 600, 3), np.uint8)
    overlays.draw_box(pixels, (100, 2, 500, 40), (600, 400), "a long label " * 20, is_guess)
    assert least <= pixels[2, 100:500].any(-1).mean() <= most
    assert not pixels[6:36, 105:495].any()
