"""Frame-level MIL, from "Not All Frames Are Equal": each phrase against each region of each frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from grounding.encoders.phrases import subject
from grounding.encoders.words import words_of
from grounding.features.boxes import OWL_OFFSET, Boxes
from grounding.features.sources import Source
from grounding.geometry import distinct_best, iou, size
from grounding.models.calibration import Calibration
from grounding.models.config import ModelConfig
from grounding.models.layers import SequenceEncoder
from grounding.models.pairs import mask_of, padded

REGIONS = 20
WORDINGS = ("{phrase}", "a photo of {phrase}", "{subject}", "a photo of a {subject}")
EPSILON = 1e-5
ADAPTER_GAIN = 0.01  # OWL-ViT multiplies its cosines by ten or more, so small changes go far
SCALAR_GAIN = 10.0  # lets single numbers learn as fast as a layer of many


@dataclass(frozen=True)
class Phrase:
    text: str
    wordings: Tensor  # [4, D]: the detector's query for each of WORDINGS
    context: Tensor  # [N, Dw]: the word vectors of the sentence that it stands in
    span: slice  # its own words among those


class Bag(NamedTuple):
    """N region proposals in each of T frames."""

    boxes_xyxy: Tensor  # [T, N, 4]
    vectors: Tensor  # [T, N, D]
    shift: Tensor  # [T, N]
    scale: Tensor  # [T, N]

    def to(self, device: torch.device) -> "Bag":
        return Bag(*(tensor.to(device) for tensor in self))


class Matches(NamedTuple):
    unlinked: Tensor  # [K, T, N]: logits from each frame alone
    logits: Tensor  # [K, T, N]
    similarities: Tensor  # [K, T, N]: a, of Eq. 1
    regions: Tensor  # [T, N, d]: v

    def chosen_regions(self) -> Tensor:
        """Eq. 11: [K, T, d]."""
        return self.regions[torch.arange(len(self.regions)), self.logits.argmax(-1)]

    def frame_similarity(self) -> Tensor:
        """Eq. 7: [K, T]."""
        return self.similarities.amax(-1)

    def evidence(self) -> Tensor:
        """What `calibration` judges presence by, [K, T, 1]. Links are left out: a wrong box can be a steady one."""
        return self.unlinked.amax(-1, keepdim=True)


def contextual_weights(similarity: Tensor) -> Tensor:
    """Eq. 9, over the last dimension. Equal frames, or a single one, all get 1, where the equation has 0 / 0."""
    low, high = similarity.amin(-1, keepdim=True), similarity.amax(-1, keepdim=True)
    return (similarity - low + EPSILON) / (high - low + EPSILON)


def encode_phrases(texts: Sequence[str], sentence: str, source: Source) -> list[Phrase]:
    phrases = []
    for text in texts:
        own, around = words_of(text), words_of(sentence)
        first = next((n for n in range(len(around)) if around[n : n + len(own)] == own), None)
        [context] = source.sentences([text if first is None else sentence])
        wordings = source.queries([wording.format(phrase=text, subject=subject(text)) for wording in WORDINGS])
        phrases.append(Phrase(text, wordings, context.word_vectors, slice(first or 0, (first or 0) + len(own))))
    return phrases


def shortlist(boxes: Boxes, phrase: Phrase) -> Bag:
    """One frame's best 20 distinct boxes for the phrase, or all of a stored file's regions."""
    kept = torch.arange(len(boxes.vectors))
    if phrase.wordings.numel():
        logits = boxes.logits(phrase.wordings).mean(0).masked_fill(size(boxes.boxes_xyxy) < 1e-5, -torch.inf)
        kept = distinct_best(boxes.boxes_xyxy, logits, 0.6, REGIONS)
        kept = kept[torch.arange(REGIONS).clamp(max=len(kept) - 1)]
    return Bag(*(tensor[kept][None] for tensor in (boxes.boxes_xyxy, boxes.vectors, boxes.shift, boxes.scale)))


def joined(bags: Sequence[Bag], dim: int = 0) -> Bag:
    """More frames (dim 0) or more regions in each (dim 1)."""
    return Bag(*(torch.cat(tensors, dim) for tensors in zip(*bags, strict=True)))


def linked(logits: Tensor, boxes_xyxy: Tensor, strength: Tensor | float) -> Tensor:
    """Raises boxes that continue a likely box of the frames before and after: [K, T, N] to the same.

    This is the forward-backward algorithm on a chain whose transitions score `strength` x IoU.
    """
    transitions = strength * iou(boxes_xyxy[:-1], boxes_xyxy[1:])

    def messages(unary: Tensor, steps: Tensor) -> Tensor:
        passed = [torch.zeros_like(unary[:, 0])]
        for t, transition in enumerate(steps):
            belief = (unary[:, t] + passed[-1]).softmax(-1)
            passed.append((belief @ transition.exp()).log())
        return torch.stack(passed, dim=1)

    support = messages(logits, transitions) + messages(logits.flip(1), transitions.flip(0).mT).flip(1)
    # Only the order within a frame changes, so the first and last frames, with one neighbour, lose nothing.
    raised = logits + support
    return raised - raised.amax(-1, keepdim=True) + logits.amax(-1, keepdim=True)


class FrameMIL(nn.Module):
    """With frozen encoders, section 3.4's tanh embeddings are a correction to OWL-ViT's own; otherwise they are all."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        width = config.visual_dim if config.zero_shot else config.hidden
        self.dropout = nn.Dropout(config.dropout)
        self.context = None if config.finite_classes else SequenceEncoder(config.word_dim, config.hidden, 0, nn.LSTM)
        self.word_embedding = nn.Linear(config.word_dim if config.finite_classes else config.hidden, width)
        self.region_embedding = nn.Linear(config.visual_dim, width)
        self.wording_mix = nn.Parameter(torch.zeros(len(WORDINGS) - 1))
        self.link_strength = nn.Parameter(torch.zeros(()))
        if config.zero_shot:
            for parameter in (*self.word_embedding.parameters(), *self.region_embedding.parameters()):
                nn.init.zeros_(parameter)
        self.calibration = Calibration([1.0], 0.0)

    @property
    def device(self) -> torch.device:
        return self.link_strength.device

    def embed_phrases(self, phrases: Sequence[Phrase]) -> Tensor:
        """q: the mean of the phrase's word embeddings, [K, d]."""
        contexts = [phrase.context for phrase in phrases]
        words = padded(contexts).to(self.device)
        if self.context:
            words = self.context(words, mask_of(contexts))
        embedded = self.word_embedding(self.dropout(words)).tanh()
        learned = torch.stack([each[phrase.span].mean(0) for each, phrase in zip(embedded, phrases, strict=True)])
        if not self.config.zero_shot:
            return learned
        wordings = torch.stack([phrase.wordings for phrase in phrases]).to(self.device)
        as_typed = wordings[:, :1]
        return as_typed[:, 0] + SCALAR_GAIN * self.wording_mix @ (wordings[:, 1:] - as_typed) + ADAPTER_GAIN * learned

    def forward(self, queries: Tensor, bag: Bag) -> Matches:
        """Eq. 1 for queries [K, d]."""
        regions = self.region_embedding(self.dropout(bag.vectors)).tanh()
        if not self.config.zero_shot:
            products = torch.einsum("kd,tnd->ktn", queries, regions)
            return Matches(products, products, products, regions)
        regions = bag.vectors + ADAPTER_GAIN * regions
        unlinked = (torch.einsum("kd,tnd->ktn", queries, regions) + bag.shift) * bag.scale + OWL_OFFSET
        logits = linked(unlinked, bag.boxes_xyxy, SCALAR_GAIN * self.link_strength)
        return Matches(unlinked, logits, logits.sigmoid(), regions)  # Eq. 8 and 15 need positive similarities
