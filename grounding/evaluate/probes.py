"""Checks that need no label: plausible mismatches, and the faithfulness of explanations."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from grounding.data.rows import Labels, Row
from grounding.evaluate.metrics import BOX_THRESHOLD, Outcome, overlaps
from grounding.results.explanations import Explanation

COLOURS = ("red", "green", "blue", "yellow", "purple", "orange", "pink", "black", "white", "brown", "grey", "gray")
COLOUR = re.compile(rf"\b({'|'.join(COLOURS)})\b", re.IGNORECASE)


def mismatched_rows(rows: Sequence[Row]) -> Iterator[Row]:
    """For each file, another file's sentence, and one of its own with a colour changed.

    Both are taken to be absent, and now and then are not: "a man" fits many files.
    """
    random = Random(0)
    present = [row for row in rows if row.labels and not row.labels.absent]
    for media in dict.fromkeys(row.media for row in present):
        own, others = [row for row in present if row.media == media], [row for row in present if row.media != media]
        if others:
            other = random.choice(others)
            yield _absent(own[0], "other file's sentence", other.sentence, other.phrases)
        if coloured := [row for row in own if COLOUR.search(row.sentence)]:
            row = random.choice(coloured)
            named = " ".join(each.sentence for each in own).lower()
            wrong = random.choice([colour for colour in COLOURS[:7] if colour not in named] or ["turquoise"])
            phrases = tuple(COLOUR.sub(wrong, phrase) for phrase in row.phrases or () if COLOUR.search(phrase))
            yield _absent(row, "wrong colour", COLOUR.sub(wrong, row.sentence), phrases)


def _absent(row: Row, subset: str, sentence: str, phrases: tuple[str, ...] | None) -> Row:
    labels = Labels(absent=True)
    if row.labels and row.labels.tracks and row.times_s:
        phrases = phrases or (sentence,)
        labels = Labels(tracks=((None,) * len(row.times_s),) * len(phrases))
    return replace(row, subset=subset, sentence=sentence, phrases=phrases, labels=labels)


def faithfulness(explanation: Explanation, is_right: bool) -> Iterator[Outcome]:
    yield Outcome("winner_is_critical", explanation.proposals[0].set == "critical")
    yield Outcome("alignment", explanation.alignment)
    deletion = explanation.deletion
    shares = np.array(deletion.deleted) / deletion.deleted[-1]
    yield Outcome("deletion_area_by_contribution", float(np.trapezoid(deletion.by_contribution, shares)))
    yield Outcome("deletion_area_at_random", float(np.trapezoid(deletion.at_random, shares)))
    for run in explanation.counterfactuals:
        if is_right:
            yield Outcome(f"moves_{run.level}_{run.kind}", _moved(explanation, run.winner))
        yield Outcome(f"drop_{run.level}_{run.kind}", explanation.alignment - run.alignment)


def _moved(explanation: Explanation, winner: int) -> bool:
    before, after = (
        p.box or (p.start or 0, p.end or 0) for p in (explanation.proposals[0], explanation.proposals[winner])
    )
    return overlaps([after], before)[0] <= BOX_THRESHOLD
