"""Section 3.4: the Image Grounding Network."""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor, nn

from grounding.core.geometry import centre_size
from grounding.models.ccl.layers import GatedGraphConvolution, WordAttention
from grounding.models.ccl.network import EdgeTypes, GroundingNetwork, Proposals
from grounding.models.sequences import Padded, SequenceEncoder

# Where the sender of an edge is, seen from its receiver. The paper leaves the types to its supplement.
SpatialEdge = IntEnum("SpatialEdge", "INSIDE AROUND OVERLAPPING LEFT RIGHT ABOVE BELOW")
SPATIAL_EDGES = EdgeTypes(tuple(edge.name.lower() for edge in SpatialEdge), directed=True)


class Image(NamedTuple):
    regions: Tensor  # [B, T, D]: a detector's features
    boxes_xyxy: Tensor  # [B, T, 4], as fractions of the picture
    edges: Tensor  # [B, T, T]
    mask: Tensor  # [B, T]


def spatial_features(boxes_xyxy: Tensor) -> Tensor:
    """h^s = [x, y, w, h], moved to -1..1."""
    return 2 * centre_size(boxes_xyxy) - 1


class IGN(GroundingNetwork):
    def __init__(self, visual_dim: int, word_dim: int, hidden: int, dropout: float, top_n: int) -> None:
        super().__init__(SPATIAL_EDGES, top_n)
        self.region_encoder = nn.Sequential(nn.Linear(visual_dim, hidden), nn.Tanh(), nn.Dropout(dropout))
        self.word_encoder = SequenceEncoder(word_dim, hidden, dropout)
        self.word_attention = WordAttention(hidden)
        self.fusion = nn.Linear(2 * hidden, hidden)
        self.graph = GatedGraphConvolution(hidden, len(SpatialEdge))
        self.spatial = nn.Linear(4, hidden)
        self.scorer = nn.Linear(2 * hidden, 1)

    def encode_media(self, media: Image) -> Proposals:
        return Proposals(
            self.region_encoder(media.regions), media.edges, media.mask, spatial_features(media.boxes_xyxy)
        )

    def encode_sentence(self, sentence: Padded) -> Padded:
        return self.word_encoder(sentence)

    def attend(self, h: Tensor, sentence: Padded) -> tuple[Tensor, Tensor]:
        return self.word_attention(h, sentence)

    def interact(self, h: Tensor, a: Tensor, layout: Tensor) -> Tensor:
        """l_t = W [h_t; c_t] + b."""
        return self.fusion(torch.cat([h, a], dim=-1))

    def relate(self, fused: Tensor, proposals: Proposals) -> Tensor:
        """A GCN with edge-wise gates gives x_t; then p_t = [x_t; W h^s_t], and a linear layer."""
        x = self.graph(fused, proposals.edges)
        return self.scorer(torch.cat([x, self.spatial(proposals.layout).expand_as(x)], dim=-1))[..., 0]
