"""The Video Grounding Network of the CCL paper, section 3.4."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from grounding.features.sentences import Sentence
from grounding.features.steps import Steps
from grounding.models import windows as proposals
from grounding.models.calibration import Calibration
from grounding.models.config import ModelConfig
from grounding.models.graphs import temporal_graph
from grounding.models.layers import GraphAttention, SequenceEncoder, window_max
from grounding.models.network import Fused, ProposalNetwork, Scores, Vectors, dot
from grounding.models.pairs import Batch, Pair

PROBES = 4
GEOMETRY_WIDTH = 18
SIMILARITY_SCALE = 30.0  # SigLIP's cosines span about 0 to 0.15
START_OFFSET = 2.0
LEARNED_GAIN = 0.1  # the GRUs could memorise a small set of clips, so they weigh less than the similarities


def probes(steps: Steps, windows: Tensor) -> Tensor:
    """The frozen half of h: [T, 4, D].

    Against a sentence, the four tell how well a window matches it: compared with the rest of the clip,
    by itself, compared with what comes just before, and compared with what comes just after.
    """
    first, end = windows.unbind(-1)
    reach = ((end - first) // 2).clamp(min=2)
    step = torch.arange(len(steps))

    def mean_over(low: Tensor, high: Tensor) -> Tensor:
        covered = (step >= low[:, None]) & (step < high[:, None])
        return covered / covered.sum(1, keepdim=True).clamp(min=1)

    inside = mean_over(first, end)
    before = (inside - mean_over(first - reach, first)) * (first > 0)[:, None]
    after = (inside - mean_over(end, end + reach)) * (end < len(steps))[:, None]
    width = (end - first)[:, None]
    contrast = (inside - 1 / len(steps)) * width * proposals.contrast_weight(width, len(steps))
    return torch.stack([contrast, inside, before, after], dim=1) @ steps.vectors


def window_geometry(steps: Steps, windows: Tensor, means: Tensor) -> Tensor:
    """A window without the sentence: its length, its edges, its unity and how it stands out. [T, 15]"""
    n, width = len(steps), (windows[:, 1:] - windows[:, :1]).float()
    backdrop = steps.vectors.mean(0)
    novelty, change = proposals.novelty(steps), F.pad(steps.change[1:], (1, 1))
    interior = torch.stack([windows[:, 0] + (width[:, 0] > 1), windows[:, 1]], dim=-1)
    sharpest_inside = window_max(novelty[None, :-1, None], interior[None])[0] * (width > 1)
    columns = [
        width.log() / 2 - 1,
        width / n,
        torch.full_like(width, n / 30).log(),
        (windows == torch.tensor([0, n])).float(),
        4 * novelty[windows],
        6 * change[windows],
        4 * sharpest_inside,
        8 * (1 - means.norm(dim=-1, keepdim=True)),
        2 * (means - backdrop).norm(dim=-1, keepdim=True),
        3 * proposals.contrast(steps.vectors @ backdrop, windows)[:, None],
        8 * (1 - backdrop.norm()).expand_as(width),
        (8 * novelty.mean()).expand_as(width),
    ]
    return torch.cat(columns, dim=-1)


def yardsticks(steps: Steps, sentence: Sentence) -> Tensor:
    """The mean, best and spread of the sentence's similarity over the clip: [3]. All windows share them."""
    similarity = SIMILARITY_SCALE * steps.vectors @ sentence.vector
    return torch.stack([similarity.mean(), similarity.max(), similarity.std(correction=0)])


def moment_pair(steps: Steps, sentence: Sentence, config: ModelConfig) -> Pair:
    if config.paper_windows:
        steps = proposals.downsampled(steps)
        windows = proposals.paper_windows(len(steps))
    else:
        windows = proposals.shortlist(steps, sentence.vector)
    if config.zero_shot:
        frozen = probes(steps, windows)
        shared = yardsticks(steps, sentence).expand(len(windows), -1)
        geometry = torch.cat([window_geometry(steps, windows, frozen[:, 1]), shared], dim=-1)
    else:
        frozen, geometry = torch.zeros(len(windows), 0, 0), torch.zeros(len(windows), GEOMETRY_WIDTH)
    edges = temporal_graph(windows)
    return Pair(
        steps.edges_s[windows], steps.vectors, frozen.flatten(1), geometry, edges, windows, sentence, sentence.vector
    )


class VGN(ProposalNetwork):
    edge_types = 1
    directed = False

    def __init__(self, config: ModelConfig) -> None:
        hidden, shared = config.hidden, config.visual_dim * config.zero_shot
        super().__init__(config, frozen_width=PROBES * shared, query_width=shared, relation_width=hidden)
        self.frame_encoder = SequenceEncoder(config.visual_dim, hidden, config.dropout)
        self.visual_gate, self.language_gate = nn.Linear(hidden, hidden), nn.Linear(hidden, hidden)
        self.fusion = nn.Linear(2 * hidden, hidden)
        self.match = nn.Sequential(nn.Linear(PROBES + 1 + GEOMETRY_WIDTH, hidden), nn.GELU(), nn.Linear(hidden, hidden))
        self.graph = nn.ModuleList([GraphAttention(hidden), GraphAttention(hidden)])
        self.calibration = Calibration([3.0], -3.0)

    def encode_proposals(self, batch: Batch) -> Tensor:
        return window_max(self.frame_encoder(batch.visual, batch.visual_mask), batch.windows)

    def interact(self, h: Vectors, a: Vectors, geometry: Tensor) -> Fused:
        gated = [h.learned * self.visual_gate(a.learned).sigmoid(), a.learned * self.language_gate(h.learned).sigmoid()]
        fused = self.fusion(torch.cat(gated, dim=-1))
        if not self.config.zero_shot:
            return Fused(F.gelu(fused), geometry.new_zeros(*geometry.shape[:2], PROBES))
        products = SIMILARITY_SCALE * dot(h.frozen.unflatten(-1, (PROBES, -1)), a.frozen)
        # asinh keeps the order, and keeps a long clip's large contrasts from saturating the sigmoid
        similarities = products.asinh() - products.new_tensor([START_OFFSET, 0, 0, 0])
        in_spreads = (products[..., :1] / (3 * geometry[..., -1:] + 0.1)).asinh()
        match = self.match(torch.cat([similarities, in_spreads, geometry], dim=-1))
        return Fused(F.gelu(LEARNED_GAIN * fused + match), similarities)

    def relate(self, features: Tensor, geometry: Tensor, edges: Tensor) -> Tensor:
        for layer in self.graph:
            features = layer(features, edges)
        return features

    def evidence(self, scores: Scores) -> Tensor:
        """The window's own similarity. Its score would not do: that says where, even when the answer is nowhere."""
        return scores.fused.similarities[..., 1:2] if self.config.zero_shot else scores.logits[..., None]
