"""Questions about a thing in a photo, made up without knowing their answers. The teacher finds those."""

import re
from dataclasses import replace
from random import Random

from grounding.core.cues import COLOURS, CUES
from grounding.text.colours import colours_in
from grounding.text.reading import Reading

KINDS = {"plain": 10, "place": 22, "corner": 6, "counted": 20, "size": 10, "related": 34, "colour": 6, "plural": 16}
PLACES = {"horizontal": 6, "vertical": 2, "depth": 2}
DENIED = 0.22


def made_up(about: Reading, landmark: str, random: Random) -> Reading:
    """Keeps the thing and its description, whose features are at hand, and draws the rest."""
    [kind] = random.choices(list(KINDS), list(KINDS.values()))
    reading = Reading(about.thing, about.description, about.attribute, about.colours)
    if kind == "plural":
        reading, kind = replace(reading, plural=True), random.choice(["plain"] * 6 + ["place", "counted", "related"])

    def given(*names: str) -> Reading:
        return replace(reading, **{name: random.choice(CUES[name]) for name in names})

    def maybe_denied(asked: Reading, part: str) -> Reading:
        return replace(asked, negation=part) if random.random() < DENIED else asked

    [place] = random.choices(list(PLACES), list(PLACES.values()))
    if kind in ("place", "size"):
        return maybe_denied(given(place if kind == "place" else "size"), "place")
    if kind == "corner":
        return given("horizontal", random.choice(["vertical", "vertical", "depth", "size"]))
    if kind == "counted":
        order = given(place if random.random() < 0.9 else "size")
        [number] = random.choices(CUES["number"], (8, 5, 2, 1, 0.5))
        return replace(order, number=number, horizontal=order.horizontal and random.choice(["left", "right"]))
    if kind == "related":
        reading = given("relation", *random.choices([[], ["horizontal"], ["landmark_side"]], (8, 1, 1))[0])
        relation = "near" if random.random() < 0.15 else reading.relation
        asked = replace(reading, relation=relation, landmark=landmark)
        return maybe_denied(asked, "relation") if relation in ("with", "near") or random.random() < 0.3 else asked
    if kind == "colour":  # mostly a near miss
        return maybe_denied(replace(reading, colours=(random.choice(COLOURS),)), "attribute")
    return reading


def spoken(reading: Reading) -> str:
    """Plain words for a reading. Only the paper's word encoder hears them."""
    related = [reading.relation, "the", reading.landmark_side, reading.landmark] if reading.relation else []
    parts = [
        reading.negation and "not",
        "every" if reading.plural else "the",
        reading.order,
        *reading.colours,
        reading.thing,
    ]
    return " ".join(filter(None, [*parts, *related]))


def in_another_colour(sentence: str, reading: Reading, avoided: set[str], random: Random) -> str:
    """A near miss: the sentence with its thing's colour changed to one that is not `avoided`."""
    wrong = random.choice([colour for colour in COLOURS if colour not in avoided] or COLOURS)
    return re.sub(
        r"\w+", lambda word: wrong if {*colours_in([word[0].lower()])} & {*reading.colours} else word[0], sentence
    )
