"""Section 3.1 of the CCL paper: an encoder, an interaction and a relation module, each open to intervention."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from grounding.models.calibration import Calibration
from grounding.models.config import ModelConfig
from grounding.models.layers import MASKED, SequenceEncoder, WordAttention, top_n_mean
from grounding.models.pairs import Batch


class Vectors(NamedTuple):
    """h or a for each proposal. The halves are one vector, kept apart because the wide one needs no gradient."""

    learned: Tensor  # [B, T, d]
    frozen: Tensor  # [B, T, F], in the frozen encoders' space


@dataclass(frozen=True)
class Encoded:
    """The encoder module's output."""

    proposals: Vectors  # H
    words: Tensor  # S: [B, N, d]
    word_mask: Tensor
    query: Tensor  # q: [B, Q]
    geometry: Tensor
    edges: Tensor
    mask: Tensor

    def with_sentences(self, order: Tensor) -> "Encoded":
        """The same media, each with the sentence of sample `order[b]`."""
        return replace(self, words=self.words[order], word_mask=self.word_mask[order], query=self.query[order])

    def with_media(self, order: Tensor) -> "Encoded":
        """The same sentences, each with the media of sample `order[b]`."""
        proposals = Vectors(*(half[order] for half in self.proposals))
        return replace(
            self, proposals=proposals, geometry=self.geometry[order], edges=self.edges[order], mask=self.mask[order]
        )


class Fused(NamedTuple):
    """The interaction module's output, L. Each proposal's row depends on that proposal alone."""

    features: Tensor  # [B, T, d]
    similarities: Tensor  # [B, T, S]: frozen h against frozen a. The first is the starting score.


@dataclass(frozen=True)
class Intervention:
    """What to put in place of one module's input."""

    proposals: Vectors | None = None
    language: Vectors | None = None
    edges: Tensor | None = None


@dataclass(frozen=True)
class Scores:
    logits: Tensor  # [B, T]
    alignment: Tensor  # Agg(K): [B]
    language: Vectors  # a
    attention: Tensor  # [B, T, N]
    fused: Fused

    @property
    def scores(self) -> Tensor:
        """K, in (0, 1); 0 for padding."""
        return self.logits.sigmoid()


class ProposalNetwork(nn.Module, ABC):
    """What VGN and IGN share. Untrained, it ranks as its frozen encoder does; training adds a correction."""

    edge_types: ClassVar[int]
    directed: ClassVar[bool]
    calibration: Calibration
    proposal_bank: Tensor
    query_bank: Tensor

    def __init__(self, config: ModelConfig, frozen_width: int, query_width: int, relation_width: int) -> None:
        super().__init__()
        self.config = config
        self.word_encoder = SequenceEncoder(config.word_dim, config.hidden, config.dropout)
        self.word_attention = WordAttention(config.hidden)
        self.correction = nn.Linear(relation_width, 1)
        if config.zero_shot:
            nn.init.zeros_(self.correction.weight)
            nn.init.zeros_(self.correction.bias)
        self.register_buffer("proposal_bank", torch.zeros(config.bank_size, config.hidden + frozen_width))
        self.register_buffer("query_bank", torch.zeros(config.bank_size, config.hidden + query_width))

    @property
    def device(self) -> torch.device:
        return self.proposal_bank.device

    @abstractmethod
    def encode_proposals(self, batch: Batch) -> Tensor:
        """The learned half of H: [B, T, d]."""

    @abstractmethod
    def interact(self, h: Vectors, a: Vectors, geometry: Tensor) -> Fused:
        """IM: MMI(h_t, a_t) for every proposal."""

    @abstractmethod
    def relate(self, features: Tensor, geometry: Tensor, edges: Tensor) -> Tensor:
        """RM: L to P, [B, T, relation_width]."""

    @abstractmethod
    def evidence(self, scores: Scores) -> Tensor:
        """Each proposal's signs that the thing is there, [B, T, E]. `calibration` reads the best of each."""

    def encode(self, batch: Batch) -> Encoded:
        """EM."""
        proposals = Vectors(self.encode_proposals(batch), batch.frozen)
        words = self.word_encoder(batch.words, batch.word_mask)
        return Encoded(proposals, words, batch.word_mask, batch.query, batch.geometry, batch.edges, batch.mask)

    def forward(self, encoded: Encoded, change: Intervention = Intervention()) -> Scores:
        h = change.proposals or encoded.proposals
        attended, attention = self.word_attention(h.learned, encoded.words, encoded.word_mask)
        a = change.language or Vectors(attended, encoded.query[:, None])
        fused = self.interact(h, a, encoded.geometry)
        logits = self.logits(fused, encoded, encoded.edges if change.edges is None else change.edges)
        return Scores(logits, self.alignment(logits, encoded.mask), a, attention, fused)

    def logits(self, fused: Fused, encoded: Encoded, edges: Tensor) -> Tensor:
        related = self.relate(fused.features, encoded.geometry, edges)
        logits = fused.similarities[..., 0] + self.correction(related)[..., 0]
        return logits.masked_fill(~encoded.mask, MASKED)

    def alignment(self, logits: Tensor, mask: Tensor) -> Tensor:
        return top_n_mean(logits.sigmoid(), mask, self.config.top_n)


def dot(h: Tensor, a: Tensor) -> Tensor:
    """P probes of each proposal against its language vector: [B, T, P, D] and [B, T or 1, D] to [B, T, P]."""
    if a.shape[1] == 1:  # one product for the whole sample is several times quicker
        return (h.flatten(1, 2) @ a.mT).view(h.shape[:3])
    return (h * a[:, :, None]).sum(-1)
