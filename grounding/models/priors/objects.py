"""Frame-MIL together with a prior: OWL-ViT's own embeddings, which the paper's correct, and links across frames."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from grounding.models.config import ModelConfig, Scales
from grounding.models.frame_mil.network import FrameMIL, Matches, Phrases, similarity
from grounding.models.priors.calibration import Calibration
from grounding.models.priors.linking import linked

WORDINGS = ("{phrase}", "a photo of {phrase}", "{subject}", "a photo of a {subject}")


class AskedPhrases(NamedTuple):
    words: Phrases
    wordings: Tensor  # [K, 4, D]: the detector's query for each of WORDINGS


class Bag(NamedTuple):
    """N region proposals in each of T frames."""

    boxes_xyxy: Tensor  # [T, N, 4]
    vectors: Tensor  # [T, N, D]
    shift: Tensor  # [T, N]
    scale: Tensor  # [T, N]


class ObjectScores(NamedTuple):
    matches: Matches
    logits: Tensor  # [K, T, N]
    unlinked: Tensor  # [K, T, N]: from each frame alone

    def of_phrases(self, which: slice) -> "ObjectScores":
        matches = self.matches._replace(similarities=self.matches.similarities[which])
        return ObjectScores(matches, self.logits[which], self.unlinked[which])

    def evidence(self) -> Tensor:
        """What presence is judged by, [K, T, 1]. Links are left out: a wrong box can be a steady one."""
        return self.unlinked.amax(-1, keepdim=True)


def detector_logits(queries: Tensor, regions: Tensor, bag: Bag, scales: Scales) -> Tensor:
    """Eq. 1 with OWL-ViT's shift and scale: [K, T, N]."""
    return (similarity(queries, regions) + bag.shift) * bag.scale + scales.detector_offset


class ObjectPrior(nn.Module):
    """This one knows nothing, and leaves the paper's network as it is."""

    bounded = False  # whether its similarities lie in (0, 1)

    def queries(self, learned: Tensor, wordings: Tensor) -> Tensor:
        return learned

    def forward(self, queries: Tensor, learned_regions: Tensor, bag: Bag) -> ObjectScores:
        products = similarity(queries, learned_regions)
        return ObjectScores(Matches(products, learned_regions), products, products)


class DetectorPrior(ObjectPrior):
    bounded = True  # Eq. 8 and 15 need positive similarities

    def __init__(self, scales: Scales) -> None:
        super().__init__()
        self.scales = scales
        self.wording_mix = nn.Parameter(torch.zeros(len(WORDINGS) - 1))
        self.link_strength = nn.Parameter(torch.zeros(()))

    def queries(self, learned: Tensor, wordings: Tensor) -> Tensor:
        as_typed, others = wordings.split([1, len(WORDINGS) - 1], dim=1)
        reworded = self.scales.scalar_gain * self.wording_mix @ (others - as_typed)
        return as_typed[:, 0] + reworded + self.scales.frame_mil_gain * learned

    def forward(self, queries: Tensor, learned_regions: Tensor, bag: Bag) -> ObjectScores:
        regions = bag.vectors + self.scales.frame_mil_gain * learned_regions
        unlinked = detector_logits(queries, regions, bag, self.scales)
        logits = linked(unlinked, bag.boxes_xyxy, self.scales.scalar_gain * self.link_strength)
        return ObjectScores(Matches(logits.sigmoid(), regions), logits, unlinked)


class ObjectModel(nn.Module):
    """Frame-MIL as the product uses it: with its prior and its calibration."""

    def __init__(self, config: ModelConfig, network: FrameMIL, prior: ObjectPrior) -> None:
        super().__init__()
        self.config, self.network, self.prior, self.presence = config, network, prior, Calibration([1.0], 0.0)

    def embed_phrases(self, phrases: AskedPhrases) -> Tensor:
        return self.prior.queries(self.network.embed_phrases(phrases.words), phrases.wordings)

    def forward(self, queries: Tensor, bag: Bag) -> ObjectScores:
        return self.prior(queries, self.network.embed_regions(bag.vectors), bag)
