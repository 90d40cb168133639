"""VGN's label-free targets: questions about staged clips, whose answers follow from how they were staged."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from grounding.core import limits
from grounding.core.geometry import iou
from grounding.data.rows import Row
from grounding.features.sources import Source
from grounding.features.steps import Steps
from grounding.models.priors.composed import ProposalModel
from grounding.models.priors.moments import MomentPrior
from grounding.models.ranking import Pair
from grounding.proposals.moments import Question, moment_pair, question_of
from grounding.teachers.moments import ruled_scores, ruled_windows
from grounding.text.events import EventReading
from grounding.text.words import words_of
from grounding.train import staging
from grounding.train.ccl import CclObjective, Example, Target
from grounding.train.recipe import Recipe
from grounding.train.staging import some_of

Window = tuple[int, int]

TRIMMED_STEPS = 40  # a longer clip is taken to show more than its sentence says
TEMPERATURE = 0.5
THROUGHOUT = 0.18  # of the videos on one topic
CANDIDATES = 40  # clips drawn, of which the most alike make a video on one topic
REMEMBERED = 2048  # trimmed clips, of up to 120 kB


class Scene(NamedTuple):
    steps: Steps
    occurrences: list[Window]  # of the row's sentence, in order
    landmarks: Sequence[tuple[Row, list[Window]]] = ()  # other things that happen
    ordered: float = 0.0  # the chance of being asked which time
    leeway: float = 0.2  # of IoU in the target. A broad one teaches the safe bet, a narrow one the exact edge.
    ruled: bool = False  # the teacher chooses. Told the truth, VGN learns the staging's seams, which real scenes lack.


def set_usual_sentence(prior: MomentPrior, source: Source, rows: Sequence[Row]) -> None:
    sample = rows[:: 1 + len(rows) // 1000]
    prior.usual_sentence = source.sentences([row.sentence for row in sample]).mean(0)


class MomentObjective(CclObjective):
    def __init__(self, model: ProposalModel, source: Source, rows: Sequence[Row], recipe: Recipe) -> None:
        super().__init__(model, source, rows, recipe)
        self._first_rows = {(row.media, row.segment): row for row in reversed(rows)}
        self._trimmed = lru_cache(REMEMBERED)(self._described_part)

    def steps(self, row: Row) -> Steps:
        return self.source.clip(row.media).steps(segment=row.segment)

    def pair(self, row: Row, sentence: str) -> Pair:
        return moment_pair(self.steps(row), question_of(sentence, self.source), self.model.config)

    def untaught(self, row: Row, random: Random) -> Pair:
        steps = self.steps(row)
        steps = staging.backwards(steps) if self.recipe.mirror and random.random() < 0.5 else steps
        return moment_pair(steps, question_of(row.sentence, self.source), self.model.config)

    def taught(self, row: Row, random: Random) -> list[Example]:
        [stage] = random.choices((self._edited, self._on_one_topic, self._repeated, self._unbroken), (33, 19, 25, 23))
        drawn = [other for other in random.choices(self.rows, k=CANDIDATES) if other.media != row.media]
        scene = stage(row, drawn or [next(other for other in self.rows if other.media != row.media)], random)
        reading, landmark, fitting = asked_of(scene, row, random)
        text = spoken(reading)
        vectors = [self._vector(each) for each in (row, landmark) if each]
        pair = moment_pair(
            scene.steps,
            Question.of(words_of(text), self.source.word_vectors(text), reading, vectors),
            self.model.config,
        )
        overlaps = iou(pair.extents, scene.steps.extents(torch.tensor(fitting or scene.occurrences))).float()
        choice = (overlaps / scene.leeway).softmax(0).mean(1)
        if scene.ruled:
            choice = (ruled_scores(scene.steps, vectors[0], pair.media.network.windows) / TEMPERATURE).softmax(0)
        return [Example(row, pair, Target(choice, quality=overlaps.amax(1) * bool(fitting)))]

    def _edited(self, row: Row, others: Sequence[Row], random: Random) -> Scene:
        """Among unrelated clips. Some last only seconds, as many uploads do, and some moments last minutes."""
        short, alone = random.random() < 0.2, random.random() < 0.08
        lengths = random.choice(((1,), (1, 2, 3), (2, 3, 4, 6), (2, 3, 4, 6))) if short else (TRIMMED_STEPS,)
        count = 0 if alone else random.randint(*((1, 3) if short else (2, 8)))
        own, *clips = (some_of(self._clip(each), random.choice(lengths), random) for each in (row, *others[:count]))
        if not short and random.random() < 0.15:
            own = staging.looped(own, random.randint(2, 5) * len(own))
        clips.insert(place := random.randint(0, len(clips)), own)
        steps, spans = staging.joined(clips, 0, random)
        return Scene(steps, [spans[place]], ordered=0.1, leeway=0.08 if short else 0.15)

    def _on_one_topic(self, row: Row, others: Sequence[Row], random: Random) -> Scene:
        """Among the clips most like it. They all lean towards it, and it only partly shows what the sentence says.

        Or the sentence tells what the whole video is about, and its clip stands out no more than the others.
        """
        topic = self._clip(row).vectors.mean(0)
        alike = sorted(map(self._clip, others), key=lambda clip: -float(clip.vectors.mean(0) @ topic))[
            : random.randint(5, 14)
        ]
        leaning, length = random.uniform(0.1, 0.45), round(min(80, max(3, random.lognormvariate(math.log(12), 0.8))))
        pieces = [
            some_of(clip, random.choice((4, 7, 12, TRIMMED_STEPS)), random)
            for clip in random.choices(alike, k=random.randint(4, 22))
        ]
        clips = [staging.mixed(piece, topic[None], leaning * random.uniform(0.3, 1.7)) for piece in pieces]
        own, beside = (
            staging.looped(some_of(clip, length, random), length) for clip in (self._clip(row), random.choice(alike))
        )
        throughout = random.random() < THROUGHOUT
        own = staging.mixed(own, beside.vectors, random.uniform(0.5, 0.9) if throughout else random.uniform(0, 0.7))
        clips.insert(place := random.randint(0, len(clips)), own)
        titles = [  # unrelated, as a title or credits are
            [some_of(self._clip(random.choice(others)), random.randint(2, 12), random)] * random.randint(0, 1)
            for _ in range(2)
        ]
        steps, spans = staging.joined([*titles[0], *clips, *titles[1]], 0, random)
        spans = spans[len(titles[0]) :][: len(clips)]
        return Scene(steps, [(spans[0][0], spans[-1][1]) if throughout else spans[place]], ordered=0.05)

    def _repeated(self, row: Row, others: Sequence[Row], random: Random) -> Scene:
        """Pieces of a few clips, shuffled, with another between any two of the row's."""
        times = random.choices((1, 2, 3, 4, 5, 6), (5, 9, 7, 2, 1, 0.5))[0]
        order = random.choices(others[: random.randint(2, 6)], k=random.randint(max(1, times - 1), times + 4))
        for place in sorted(random.sample(range(len(order) + 1), times), reverse=True):
            order.insert(place, row)
        longest = random.choice((5, 8, 8, 14))
        clips = [some_of(self._clip(each), random.randint(2 + longest // 6, longest), random) for each in order]
        steps, spans = staging.joined(clips, random.choice((0, 0, 0, random.uniform(0, 0.6))), random)
        when = {each: [span for span, other in zip(spans, order, strict=True) if other == each] for each in order}
        return Scene(steps, when.pop(row), list(when.items()), ordered=0.7, leeway=0.1)

    def _unbroken(self, row: Row, others: Sequence[Row], random: Random) -> Scene:
        length = round(min(150, max(5, random.lognormvariate(math.log(26), 0.7))))
        parts = random.choices(([row], [row, row], [row, row, others[0]], [row, others[0]]), (24, 1, 1, 2))[0]
        parts = random.sample(parts, len(parts)) if length >= 8 * len(parts) else [row]
        spans = staging.action_spans(length, len(parts), random)
        actions = [(span, self._clip(part), self._vector(part)) for span, part in zip(spans, parts, strict=True)]
        steps = staging.one_scene(
            self._clip(row), [self._clip(other) for other in others[-8:]], length, actions, random
        )
        when = {each: [span for span, part in zip(spans, parts, strict=True) if part == each] for each in parts}
        return Scene(
            steps, when.pop(row), list(when.items()), ordered=0.7 if len(parts) > 1 else 0.03, ruled=len(parts) == 1
        )

    def _vector(self, row: Row) -> Tensor:
        return self.source.sentences([row.sentence])[0]

    def _clip(self, row: Row) -> Steps:
        """A trimmed clip's sentences share one entry."""
        shared = self._trimmed(self._first_rows[row.media, row.segment])
        return shared[0] if shared[1] else self._trimmed(row)[0]

    def _described_part(self, row: Row) -> tuple[Steps, bool]:
        """The part that the rule picks, and whether that is all of it."""
        if len(steps := self.steps(row)) <= TRIMMED_STEPS:
            return steps, True
        windows, scores = ruled_windows(steps, self._vector(row))
        part = steps.cut(*windows[scores.argmax()].tolist()).cut(0, TRIMMED_STEPS)
        return replace(part, vectors=part.vectors.clone()), False


def asked_of(scene: Scene, row: Row, random: Random) -> tuple[EventReading, Row | None, list[Window]]:
    """A reading, its landmark's row, and the occurrences that it is true of."""
    reading, landmark, fitting = EventReading(row.sentence), None, scene.occurrences
    if random.random() >= scene.ordered:
        return reading, None, fitting
    if random.random() < 0.45:
        relation = random.choice(("before", "after"))
        if not scene.landmarks:  # a caption that tells of two things in one breath is true of the whole
            return replace(reading, landmark=row.sentence, relation=relation), row, fitting
        landmark, when = min(random.choices(scene.landmarks, k=2), key=lambda each: len(each[1]))
        sides = {
            "before": [w for w in fitting if w[1] <= when[-1][0]],
            "after": [w for w in fitting if w[0] >= when[0][1]],
        }
        relation = (
            relation if sides[relation] or random.random() < 0.1 else max(sides, key=lambda side: len(sides[side]))
        )
        return replace(reading, landmark=landmark.sentence, relation=relation), landmark, sides[relation]
    counted_from = random.choice(("first", "first", "last"))
    number = random.randint(1, min(6, len(fitting) + (random.random() < 0.12)))
    number = 1 if counted_from == "last" and random.random() < 0.6 else number
    in_order = fitting if counted_from == "first" else fitting[::-1]
    return (
        replace(reading, counted_from=counted_from, number=number if number > 1 else None),
        None,
        in_order[number - 1 : number],
    )


def spoken(reading: EventReading) -> str:
    parts = (reading.order and f"the {reading.order} time", reading.thing, reading.relation, reading.landmark)
    return " ".join(filter(None, parts))[: limits.MAX_SENTENCE_CHARS]
