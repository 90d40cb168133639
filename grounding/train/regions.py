"""IGN's label-free targets: the teacher's answers to each photo's own sentence, and to questions made up about it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from random import Random

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core.cues import COLOURS
from grounding.data.rows import Row
from grounding.features.boxes import Boxes
from grounding.features.sources import PhotoFeatures, Source
from grounding.models.ccl.network import Encoded, Scores
from grounding.models.priors.composed import Both
from grounding.models.priors.regions import RegionPrior
from grounding.models.ranking import Pair, rank
from grounding.models.sequences import Padded
from grounding.proposals import regions
from grounding.teachers.regions import lesson
from grounding.text.colours import colours_in
from grounding.text.phrases import common_nouns
from grounding.text.reading import Reading
from grounding.text.words import words_of
from grounding.train import questions
from grounding.train.ccl import CclObjective, Example, Target

MADE_UP = 4  # questions for each row, which share one short list
DESCRIBED = 0.5  # share of them that keep the row's description, and not only its noun
TEMPERATURE = 0.7
LIKELY_LANDMARKS = 6
COLOURED_THINGS = ("object", "shirt", "car", "dog", "bag", "flower")
FEWEST_COLOURED, MOST_COLOURED = 12, 300  # sentences to fit the colour check on
RIGHT_COLOUR_PRIOR = 0.87


def set_palettes(prior: RegionPrior, source: Source) -> None:
    for number, colour in enumerate(COLOURS):
        things = [f"{colour} {thing}" for thing in COLOURED_THINGS]
        pictured = source.sentences([regions.PICTURED.format(thing) for thing in things])
        prior.box_palette[number] = F.normalize(source.queries(things).mean(0), dim=0)
        prior.crop_palette[number] = F.normalize(pictured.mean(0), dim=0)


class RegionObjective(CclObjective):
    def pair(self, row: Row, sentence: str) -> Pair:
        return regions.region_pair(self.source.photo(row.media), sentence, self.source, self.model.config)

    def taught(self, row: Row, random: Random) -> list[Example]:
        photo, [reading] = self.source.photo(row.media), self.source.readings([row.sentence])
        assert reading
        pairs = [self._pair(photo, regions.question_of(row.sentence, reading, self.source, self.model.config), random)]
        about = reading if random.random() < DESCRIBED else Reading(reading.thing, reading.thing)
        landmark = self._landmark(photo.boxes, random)
        question = regions.question_of(
            about.description, replace(about, landmark=landmark), self.source, self.model.config
        )
        shared = self._pair(photo, question, random)
        pairs += [self._asked(shared, questions.made_up(about, landmark, random)) for _ in range(MADE_UP)]
        return [Example(row, pair) for pair in pairs]

    def targets(self, examples: Sequence[Example], encoded: Encoded, scores: Scores) -> Target:
        taught = lesson(scores.fused.prior, encoded.proposals)
        return Target((taught.logits / TEMPERATURE).softmax(-1), taught.fits)

    def _pair(self, photo: PhotoFeatures, question: regions.Question, random: Random) -> Pair:
        """Mirrored half of the time. The encoders' vectors hardly know left from right, so they stay."""
        boxes, crops = regions.listed(photo, question)
        x1, y1, x2, y2 = boxes.boxes_xyxy.unbind(-1)
        if random.random() < 0.5:
            boxes = boxes._replace(boxes_xyxy=torch.stack([1 - x2, y1, 1 - x1, y2], dim=-1))
        return regions.pair_of_boxes(boxes, crops, question, self.model.config.scales)

    def _asked(self, pair: Pair, reading: Reading) -> Pair:
        text, queries = questions.spoken(reading), pair.sentence.prior
        landmark = queries.landmark * bool(reading.landmark)
        sentence = F.pad(F.normalize((queries.sentence + landmark)[:-1], dim=0), (0, 1), value=1)
        queries = queries._replace(sentence=sentence, landmark=landmark, **regions.cue_vectors(reading))
        return replace(pair, sentence=Both(Padded.whole(self.source.word_vectors(text)), queries), words=words_of(text))

    @cached_property
    def _noun_queries(self) -> Tensor:
        return self.source.queries(common_nouns())

    def _landmark(self, boxes: Boxes, random: Random) -> str:
        """Mostly one of the things that the detector is surest of."""
        likely = boxes.logits(self._noun_queries).amax(1).topk(LIKELY_LANDMARKS).indices.tolist()
        return common_nouns()[random.choice(likely)] if random.random() < 0.85 else random.choice(common_nouns())

    def evidence(self, row: Row, asked: Row) -> Tensor:
        """With encoders, the last sign alone: the others tell a rare thing's absence, but not a likely one's."""
        signs = super().evidence(row, asked)
        return F.pad(signs[:, -1:], (signs.shape[1] - 1, 0))

    def calibrate(self, rows: Sequence[Row]) -> None:
        super().calibrate(rows)
        if isinstance(prior := self.model.prior, RegionPrior):
            self._calibrate_colours(prior, rows)

    def _calibrate_colours(self, prior: RegionPrior, rows: Sequence[Row]) -> None:
        """On the sentences and phrases that give their thing a colour, each against a near miss."""
        random = Random(self.recipe.seed)
        right: list[Tensor] = []
        wrong: list[Tensor] = []
        texts = list(
            {(row.media, text): (row, text) for row in rows for text in (row.sentence, *(row.phrases or ()))}.values()
        )
        for row, text in [each for each in texts if colours_in(words_of(each[1]))][:MOST_COLOURED]:
            [reading] = self.source.readings([text])
            if reading and reading.colours and not reading.negation:
                named = {c for other in rows if other.media == row.media for c in colours_in(words_of(other.sentence))}
                for found, asked in ((right, text), (wrong, questions.in_another_colour(text, reading, named, random))):
                    scores = rank(self.model, self.pair(row, asked)).scores
                    found.append(prior.colour_evidence(scores.fused.prior, scores.logits))
        if len(right) >= FEWEST_COLOURED:
            prior.colour_check.fit(torch.cat(right), torch.cat(wrong), RIGHT_COLOUR_PRIOR)
