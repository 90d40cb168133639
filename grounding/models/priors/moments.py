"""VGN's prior: how much better SigLIP matches the sentence inside a window than outside it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from grounding.core.trees import columns
from grounding.models.ccl.layers import MASKED
from grounding.models.ccl.network import Proposals
from grounding.models.config import ModelConfig
from grounding.models.priors.calibration import Calibration
from grounding.models.priors.composed import Both, Prior, dot
from grounding.models.sequences import Padded


class Probes(NamedTuple):
    """A window's vectors in SigLIP's space, [B, T, D]; or their products with a sentence, [B, T, 1]."""

    contrast: Tensor  # the window against the rest of the clip
    inside: Tensor  # the window by itself
    before: Tensor  # against what comes just before
    after: Tensor  # against what comes just after


class WindowShape(NamedTuple):
    """A window without the sentence. Each is [B, T, 1], or [B, T, 2] for its two ends, and near -1..1."""

    log_length: Tensor
    share_of_clip: Tensor
    log_clip_length: Tensor
    at_clip_ends: Tensor
    novelty_at_ends: Tensor
    change_at_ends: Tensor
    sharpest_inside: Tensor
    variety: Tensor
    distance_from_backdrop: Tensor
    backdrop_contrast: Tensor
    clip_variety: Tensor
    clip_novelty: Tensor


class ClipLayout(NamedTuple):
    shape: WindowShape
    steps: Padded  # [B, n, D]


class Yardsticks(NamedTuple):
    """The sentence's similarity over the whole clip, against which a window's is judged. Each is [B, T or 1, 1]."""

    mean: Tensor
    best: Tensor
    spread: Tensor


class WindowFindings(NamedTuple):
    start: Tensor  # [B, T, 1]
    inside: Tensor


def yardsticks(similarity: Tensor, mask: Tensor) -> Yardsticks:
    """From [B, T or 1, n] and [B, 1, n]."""
    share = mask / mask.sum(-1, keepdim=True)
    mean = (similarity * share).sum(-1, keepdim=True)
    spread = ((similarity - mean) * share.sqrt()).norm(dim=-1, keepdim=True)
    return Yardsticks(mean, similarity.masked_fill(~mask, MASKED).amax(-1, keepdim=True), spread)


class MomentPrior(Prior):
    MATCH_WIDTH = 4 + 1 + 15 + 3  # the columns that `interact` joins

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.scales, hidden = config.scales, config.hidden
        self.feature_width, self.language_width = len(Probes._fields) * config.visual_dim, config.visual_dim
        self.match = nn.Sequential(nn.Linear(self.MATCH_WIDTH, hidden), nn.GELU(), nn.Linear(hidden, hidden))

    def interact(self, h: Probes, a: Both, fused: Tensor, layout: ClipLayout) -> Both:
        sentence = self.scales.frame_similarity * a.prior
        products = Probes(*(dot(probe, sentence) for probe in h))
        over_clip = yardsticks(sentence @ layout.steps.vectors.mT, layout.steps.mask[:, None])
        in_spreads = (products.contrast / (3 * over_clip.spread + 0.1)).asinh()
        # asinh keeps the order, and keeps a long clip's large contrasts from saturating the sigmoid
        similarities = Probes(*(product.asinh() for product in products))
        similarities = similarities._replace(contrast=similarities.contrast - self.scales.contrast_offset)
        match = self.match(columns((similarities, in_spreads, layout.shape, over_clip)))
        return Both(self.scales.vgn_gain * fused + match, WindowFindings(similarities.contrast, similarities.inside))

    def relate(self, findings: WindowFindings, proposals: Proposals) -> Tensor:
        return findings.start[..., 0]

    def evidence(self, findings: WindowFindings, logits: Tensor) -> Tensor:
        """The windows' own similarity. Their scores would not do: those say where, even when the answer is nowhere."""
        return torch.where(logits[..., None] > MASKED, findings.inside, MASKED).amax(1)

    def untrained_presence(self) -> Calibration:
        return Calibration([3.0], -3.0)
