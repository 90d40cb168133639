"""Frame-level MIL: each of K phrases against each of N regions in each of T frames."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from grounding.models.sequences import Padded, SequenceEncoder


class Phrases(NamedTuple):
    sentence: Padded  # [K, n, Dw]: the word vectors of the sentence that each phrase stands in
    own_words: Tensor  # [K, n] bool


class Matches(NamedTuple):
    similarities: Tensor  # a: [K, T, N]
    regions: Tensor  # v: [T, N, d]

    def frame_similarity(self) -> Tensor:
        """Eq. 7: [K, T]."""
        return self.similarities.amax(-1)

    def chosen_regions(self) -> Tensor:
        """Eq. 11: [K, T, d]."""
        return self.regions[torch.arange(len(self.regions)), self.similarities.argmax(-1)]


def similarity(queries: Tensor, regions: Tensor) -> Tensor:
    """Eq. 1: [K, d] and [T, N, d] to [K, T, N]."""
    return torch.einsum("kd,tnd->ktn", queries, regions)


class FrameMIL(nn.Module):
    """Section 3.4. Words are read in context by a BiLSTM, unless they are `finite_classes`."""

    def __init__(
        self, visual_dim: int, word_dim: int, hidden: int, width: int, dropout: float, finite_classes: bool
    ) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.context = nn.Identity() if finite_classes else SequenceEncoder(word_dim, hidden, 0, nn.LSTM)
        self.word_embedding = nn.Linear(word_dim if finite_classes else hidden, width)
        self.region_embedding = nn.Linear(visual_dim, width)

    def embed_phrases(self, phrases: Phrases) -> Tensor:
        """q, the mean of a phrase's word embeddings: [K, d]."""
        words = self.word_embedding(self.dropout(self.context(phrases.sentence).vectors)).tanh()
        return (words * phrases.own_words[..., None]).sum(1) / phrases.own_words.sum(1, keepdim=True)

    def embed_regions(self, regions: Tensor) -> Tensor:
        """v: [T, N, D] to [T, N, d]."""
        return self.region_embedding(self.dropout(regions)).tanh()

    def forward(self, phrases: Phrases, regions: Tensor) -> Matches:
        embedded = self.embed_regions(regions)
        return Matches(similarity(self.embed_phrases(phrases), embedded), embedded)
