"""Section 3.4: the Video Grounding Network."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from grounding.core.trees import Tree
from grounding.models.ccl.layers import GraphAttention, WordAttention, window_max
from grounding.models.ccl.network import EdgeTypes, GroundingNetwork, Proposals
from grounding.models.sequences import Padded, SequenceEncoder

TEMPORAL_EDGES = EdgeTypes(("overlapping",), directed=False)


class Video(NamedTuple):
    frames: Padded  # [B, n, D]: pre-extracted features
    windows: Tensor  # [B, T, 2]: each proposal's first frame, and one past its last
    edges: Tensor  # [B, T, T]
    mask: Tensor  # [B, T]


class VGN(GroundingNetwork):
    def __init__(self, visual_dim: int, word_dim: int, hidden: int, dropout: float, top_n: int) -> None:
        super().__init__(TEMPORAL_EDGES, top_n)
        self.frame_encoder = SequenceEncoder(visual_dim, hidden, dropout)
        self.word_encoder = SequenceEncoder(word_dim, hidden, dropout)
        self.word_attention = WordAttention(hidden)
        self.visual_gate, self.language_gate = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden)
        self.fusion = nn.Linear(2 * hidden, hidden)
        self.graph = nn.ModuleList([GraphAttention(hidden), GraphAttention(hidden)])
        self.scorer = nn.Linear(hidden, 1)

    def encode_media(self, media: Video) -> Proposals:
        """A Bi-GRU over the frames, then h_t = MaxPooling(f_s..f_e)."""
        return Proposals(window_max(self.frame_encoder(media.frames).vectors, media.windows), media.edges, media.mask)

    def encode_sentence(self, sentence: Padded) -> Padded:
        return self.word_encoder(sentence)

    def attend(self, h: Tensor, sentence: Padded) -> tuple[Tensor, Tensor]:
        return self.word_attention(h, sentence)

    def interact(self, h: Tensor, a: Tensor, layout: Tree) -> Tensor:
        """Gate-based fusion: each side decides what to keep of the other."""
        return self.fusion(torch.cat([h * self.visual_gate(a).sigmoid(), a * self.language_gate(h).sigmoid()], dim=-1))

    def relate(self, fused: Tensor, proposals: Proposals) -> Tensor:
        """A two-layer GAT, then a linear layer."""
        nodes = F.gelu(fused)
        for layer in self.graph:
            nodes = layer(nodes, proposals.edges)
        return self.scorer(nodes)[..., 0]
