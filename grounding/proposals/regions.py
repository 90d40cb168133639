"""A photo and a sentence as IGN reads them."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from string import Template
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core import limits
from grounding.core.cues import COLOURS, CUE_NAMES
from grounding.core.geometry import distinct_best, iou, log_area
from grounding.features.boxes import Boxes
from grounding.features.sources import PhotoFeatures, Source
from grounding.models.ccl.ign import Image
from grounding.models.config import ModelConfig, Scales
from grounding.models.priors.composed import Both, PriorMedia
from grounding.models.priors.places import BoxShape
from grounding.models.priors.regions import FAR, BoxFeatures, BoxQueries, PhotoLayout
from grounding.models.priors.relations import Offsets
from grounding.models.ranking import Pair
from grounding.models.sequences import Padded
from grounding.proposals.graphs import spatial_graph
from grounding.text.reading import Reading
from grounding.text.words import words_of

SHORTLIST, LANDMARKS = 36, 8
CROPPED = 6  # boxes that SigLIP looks at as well; each costs about an eighth of the detector
AREA_PRIOR = 0.3  # OWL-ViT favours small boxes, and people mostly ask about large things
AVERAGED_FROM = 0.6  # IoU
PICTURED = "a photo of a {}"


class Question(NamedTuple):
    words: tuple[str, ...]
    word_vectors: Tensor
    queries: BoxQueries
    plural: bool = False
    relational: bool = True


def region_pair(photo: PhotoFeatures, text: str, source: Source, config: ModelConfig) -> Pair:
    return pair_for(photo, questions_of([text], source, config)[0], config)


def pair_for(photo: PhotoFeatures, question: Question, config: ModelConfig) -> Pair:
    """The best 36 distinct boxes for the thing and its landmark, or all of a stored file's regions."""
    if config.encoders:
        return pair_of_boxes(*listed(photo, question), question, config.scales)
    return pair_of_stored(photo.boxes, question.words, question.word_vectors)


def questions_of(texts: Sequence[str], source: Source, config: ModelConfig) -> list[Question]:
    readings = [reading or Reading(text, text) for text, reading in zip(texts, source.readings(texts), strict=True)]
    if len(texts) > 1:  # the encoders are quicker in batches, and remember
        asked, described = zip(*map(partial(_wordings, config=config), texts, readings), strict=True)
        source.queries([*chain(*asked)]), source.sentences(described)
    return [question_of(text, reading, source, config) for text, reading in zip(texts, readings, strict=True)]


def _wordings(text: str, reading: Reading, config: ModelConfig) -> tuple[list[str], str]:
    """What OWL-ViT is asked, and what SigLIP is."""
    named = (reading.thing, reading.landmark or reading.thing)
    asked = [text, *named, *map(PICTURED.format, (*named, reading.description))]
    described = Template(config.crop_wording).safe_substitute(sentence=text, description=reading.description)
    return [each[: limits.MAX_SENTENCE_CHARS] for each in asked], described[: limits.MAX_SENTENCE_CHARS]


def question_of(text: str, reading: Reading, source: Source, config: ModelConfig) -> Question:
    asked, described = _wordings(text, reading, config)
    sentence, subject, landmark, pictured, pictured_landmark, description = F.pad(
        source.queries(asked), (0, 1), value=1
    )
    queries = BoxQueries(
        sentence=sentence,
        subject=subject,
        crop=source.sentences([described])[0],
        thing=(subject + pictured) / 2,
        description=description,
        landmark=(landmark + pictured_landmark) / 2 * bool(reading.landmark),
        **cue_vectors(reading),
    )
    relational = bool(reading.order or reading.relation)
    return Question(words_of(text), source.word_vectors(text), queries, reading.plural, relational)


def cue_vectors(reading: Reading) -> dict[str, Tensor]:
    cues = reading.cues()
    return {
        "cues": torch.tensor([float(name in cues) for name in CUE_NAMES]),
        "colours": torch.tensor([float(colour in reading.colours) for colour in COLOURS]),
    }


def listed(photo: PhotoFeatures, question: Question) -> tuple[Boxes, Tensor]:
    """The short list, and the crops of its first boxes."""
    kept, extents = shortlist(photo.boxes, question.queries)
    return photo.boxes.only(kept)._replace(boxes_xyxy=extents), photo.crops(kept[:CROPPED].tolist())


def shortlist(boxes: Boxes, queries: BoxQueries) -> tuple[Tensor, Tensor]:
    """The numbers of the boxes, the thing's best first; and their extents, each averaged with its near copies."""
    logits = boxes.mean_logits(torch.stack([queries.thing, queries.thing, queries.description])[:, :-1])
    kept, extents = _distinct(boxes.boxes_xyxy, logits, AREA_PRIOR, SHORTLIST)
    if not queries.landmark.any():
        return kept, extents
    others, other_extents = _distinct(boxes.boxes_xyxy, boxes.mean_logits(queries.landmark[None, :-1]), 0.1, LANDMARKS)
    new = iou(other_extents, extents[: SHORTLIST - LANDMARKS]).amax(1) < 0.8
    room = SHORTLIST - int(new.sum())
    return torch.cat([kept[:room], others[new]]), torch.cat([extents[:room], other_extents[new]])


def _distinct(boxes_xyxy: Tensor, logits: Tensor, area_prior: float, count: int) -> tuple[Tensor, Tensor]:
    kept = distinct_best(boxes_xyxy, logits + area_prior * log_area(boxes_xyxy), 0.5, count)
    kept = kept[logits[kept].isfinite()]
    copies = iou(boxes_xyxy[kept], boxes_xyxy) >= AVERAGED_FROM
    return kept, logits.masked_fill(~copies, -torch.inf).softmax(-1) @ boxes_xyxy


def pair_of_boxes(boxes: Boxes, crops: Tensor, question: Question, scales: Scales) -> Pair:
    """`crops` are of the first boxes."""
    # (cosine + shift) x scale as one dot product: the box carries its shift, and each query ends in a 1.
    offset = boxes.shift * boxes.scale - scales.no_match
    detector = torch.cat([boxes.vectors * boxes.scale[:, None], offset[:, None]], dim=-1)
    features = BoxFeatures(detector, F.pad(crops, (0, 0, 0, len(detector) - len(crops))))
    extents, layout = boxes.boxes_xyxy, PhotoLayout(BoxShape.of(boxes.boxes_xyxy), crops.mean(0, keepdim=True))
    image = _image(boxes)
    image = image._replace(edges=image.edges.masked_fill(image.edges == 0, FAR).fill_diagonal_(0))
    media = Both(image, PriorMedia(features, layout, Offsets.of(extents)))
    sentence = Both(Padded.whole(question.word_vectors), question.queries)
    return Pair(media, sentence, extents, question.words, question.plural, question.relational)


def pair_of_stored(boxes: Boxes, words: tuple[str, ...], word_vectors: Tensor) -> Pair:
    media = Both(_image(boxes), PriorMedia(layout=BoxShape.of(boxes.boxes_xyxy)))
    return Pair(media, Both(Padded.whole(word_vectors), ()), boxes.boxes_xyxy, words)


def _image(boxes: Boxes) -> Image:
    real = torch.ones(len(boxes.vectors), dtype=torch.bool)
    return Image(boxes.vectors, boxes.boxes_xyxy, spatial_graph(boxes.boxes_xyxy), real)
