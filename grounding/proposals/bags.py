"""Phrases and frames as frame-MIL reads them."""

from collections.abc import Sequence

import torch

from grounding.core import limits
from grounding.core.geometry import distinct_best
from grounding.core.trees import batched, mapped
from grounding.features.boxes import Boxes
from grounding.features.sources import Source
from grounding.models.building import device_of
from grounding.models.frame_mil.network import Phrases
from grounding.models.priors.objects import WORDINGS, AskedPhrases, Bag, ObjectModel
from grounding.models.sequences import Padded
from grounding.text.phrases import subject
from grounding.text.words import words_of

REGIONS = 20


def encode_phrase(text: str, sentence: str, source: Source) -> AskedPhrases:
    """One phrase, with no batch dimension. It is read within the sentence if it stands there."""
    own, around = words_of(text), words_of(sentence)
    first = next((n for n in range(len(around)) if around[n : n + len(own)] == own), None)
    context = source.word_vectors(text if first is None else sentence)
    place = torch.arange(len(context)) - (first or 0)
    wordings = source.queries([wording.format(phrase=text, subject=subject(text)) for wording in WORDINGS])
    return AskedPhrases(Phrases(Padded.whole(context), (place >= 0) & (place < len(own))), wordings)


def pictured(texts: Sequence[str], source: Source) -> torch.Tensor:
    """SigLIP's vectors, [K, D]."""
    worded = [f"a photo of {text}"[: limits.MAX_SENTENCE_CHARS] for text in texts]
    return source.sentences(worded)


def embed_phrases(model: ObjectModel, phrases: Sequence[AskedPhrases]) -> torch.Tensor:
    return model.embed_phrases(batched(phrases, device_of(model)))


def shortlist(boxes: Boxes, phrases: Sequence[AskedPhrases]) -> Bag:
    """One frame's best 20 distinct boxes for each phrase, or all of a stored file's regions: [N, ...]."""
    if not phrases[0].wordings.numel():
        return Bag(*boxes)
    best = [distinct_best(boxes.boxes_xyxy, boxes.mean_logits(phrase.wordings), 0.6, REGIONS) for phrase in phrases]
    return Bag(*boxes.only(torch.cat([kept[torch.arange(REGIONS).clamp(max=len(kept) - 1)] for kept in best])))


def stacked(frames: Sequence[Bag], model: ObjectModel) -> Bag:
    return mapped(lambda *parts: torch.stack(parts).to(device_of(model)), *frames)
