"""Which of several like things a phrase means in a frame. IGN says, since frame-MIL knows no "left" or "smaller"."""

from collections.abc import Sequence

import torch
from torch import Tensor

from grounding.core.geometry import iou
from grounding.features.boxes import Boxes
from grounding.features.sources import Source
from grounding.models.priors.composed import ProposalModel
from grounding.models.ranking import rank
from grounding.proposals import regions
from grounding.text.phrases import singular
from grounding.text.reading import OF_THE_THING

WEIGHT = 0.5  # beside frame-MIL's own logits
LEAST_CHANCE = 0.15  # of any box, so that a frame in which IGN errs can be outvoted by its neighbours


def question_about(phrase: str, texts: Sequence[str], model: ProposalModel, source: Source) -> regions.Question | None:
    """From the first of the texts that is about the phrase's thing and picks one out."""
    for text, reading in zip(texts, source.readings(texts), strict=True):
        picks_one = reading and (reading.order or reading.relation not in (None, *OF_THE_THING)) and not reading.plural
        if reading and picks_one and reading.thing.split()[-1] in map(singular, phrase.lower().split()):
            return regions.question_of(text, reading, source, model.config)
    return None


def votes(model: ProposalModel, question: regions.Question, frame: Boxes, boxes_xyxy: Tensor) -> Tensor:
    """The log chance that each of the boxes [N, 4] is the one meant. No crops are taken: they would double the wait."""
    kept, extents = regions.shortlist(frame, question.queries)
    listed, no_crops = frame.only(kept)._replace(boxes_xyxy=extents), torch.zeros_like(question.queries.crop)[None]
    chances = (
        rank(model, regions.pair_of_boxes(listed, no_crops, question, model.config.scales)).scores.logits[0].softmax(0)
    )
    return ((iou(boxes_xyxy, extents) > 0.6).float() @ chances.cpu() + LEAST_CHANCE).log() * WEIGHT
