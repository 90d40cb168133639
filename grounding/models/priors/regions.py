"""IGN's prior: OWL-ViT's score of each box, and SigLIP's opinion of its crop."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from grounding.core.trees import columns
from grounding.models.ccl.network import Proposals
from grounding.models.config import ModelConfig, Scales
from grounding.models.priors.calibration import Calibration
from grounding.models.priors.composed import Both, dot
from grounding.models.priors.places import BoxShape, PlacePrior


class BoxFeatures(NamedTuple):
    detector: Tensor  # [B, T, D + 1]: its product with a query is OWL-ViT's logit, measured from `Scales.no_match`
    crop: Tensor  # [B, T, Ds]: SigLIP's vector, or zeros for a box that was not cropped


class BoxQueries(NamedTuple):
    sentence: Tensor  # [B, D + 1]: OWL-ViT's query, and a 1
    subject: Tensor  # the same for the thing alone
    description: Tensor  # [B, Ds]: SigLIP's vector


class BoxFindings(NamedTuple):
    """Each is [B, T, 1]."""

    start: Tensor  # OWL-ViT's mean logit for the sentence and its subject
    subject: Tensor
    crop: Tensor
    cropped: Tensor  # 1 or 0


def findings_of(h: BoxFeatures, a: BoxQueries, scales: Scales) -> BoxFindings:
    sentence, subject = (dot(h.detector, q) + scales.no_match + scales.detector_offset for q in (a.sentence, a.subject))
    crop = scales.crop_similarity * dot(h.crop, a.description)
    return BoxFindings((sentence + subject) / 2, subject, crop, h.crop.detach().norm(dim=-1, keepdim=True))


class RegionPrior(PlacePrior):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config.hidden)
        self.scales, box, crop = config.scales, config.visual_dim + 1, config.word_dim
        self.feature_width, self.language_width = box + crop, 2 * box + crop
        self.match = nn.Linear(len(BoxFindings._fields), config.hidden)

    def interact(self, h: BoxFeatures, a: Both, fused: Tensor, layout: BoxShape) -> Both:
        findings = findings_of(h, a.prior, self.scales)
        return Both(super().interact(h, a, fused, layout).network + self.match(columns(findings)), findings)

    def relate(self, findings: BoxFindings, proposals: Proposals) -> Tensor:
        return findings.start[..., 0] + super().relate(findings, proposals)

    def evidence(self, findings: BoxFindings, logits: Tensor) -> Tensor:
        """The best score, and SigLIP's second opinion."""
        return torch.stack([logits, findings.crop[..., 0]], dim=-1).amax(1)

    def untrained_presence(self) -> Calibration:
        return Calibration([1.0, 0.0], 0.0)
