from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding.core.cues import EVENT_CUES
from grounding.text.events import assembled_event
from grounding.text.reading import Role
from grounding.train.reader.examples import clip_grammar_with


@pytest.mark.parametrize(
    ("sentence", "parts"),
    [
        ("When does she sit down?", ("she sit down", None, None, None)),
        ("the 2nd time he jumps", ("he jumps", "second", None, None)),
        ("find where the dog barks for the last time", ("the dog barks", "last", None, None)),
        ("he sits down after closing the door", ("he sits down", None, "after", "closing the door")),
        ("before eating, the man washes his hands", ("the man washes his hands", None, "before", "eating")),
        ("a dog runs after a ball", ("a dog runs after a ball", None, None, None)),
    ],
)
def test_the_bundled_reader(grounder, sentence, parts):
    [reading] = grounder.source("moment").event_readings([sentence])
    assert (reading.thing, reading.order, reading.relation, reading.landmark) == parts


@given(
    st.lists(st.sampled_from(Role), min_size=1, max_size=8),
    st.fixed_dictionaries({n: st.sampled_from((None, *v)) for n, v in EVENT_CUES.items()}),
)
def test_any_roles_and_cues_make_a_whole_reading(roles, cues):
    reading = assembled_event([f"w{n}" for n in range(len(roles))], roles, cues)
    assert reading.thing
    assert bool(reading.relation) == bool(reading.landmark)
    assert not {*reading.thing.split()} & {*(reading.landmark or "").split()}


def test_the_grammar_draws_every_cue_and_no_other():
    grammar, random = clip_grammar_with([]), Random(0)
    drawn = {cue for _ in range(3000) for cue in grammar.draw(random).cues.items()}
    assert drawn == {(name, str(value)) for name, values in EVENT_CUES.items() for value in values}
