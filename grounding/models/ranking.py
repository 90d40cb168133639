"""One pass of VGN or IGN over one pair, from which both the answer and its explanation are read."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from grounding.core.extents import SAME_FROM, Extent
from grounding.core.geometry import distinct_best, iou
from grounding.core.trees import batched
from grounding.models.building import device_of
from grounding.models.ccl.network import Encoded, Scores
from grounding.models.priors.certainty import signs_of_certainty
from grounding.models.priors.composed import Both, ProposalModel

ANSWERS = 5
MATCH_IOU, MATCH_SHARE = 0.35, 0.5
SHARED_TIME = 0.25  # of the shorter, at most, between two moments that are listed
LEAST_REPEAT = 0.45  # within one scene all scores are low, and the runners-up are doubts and not repeats
REPEAT_ODDS = 7  # how many times lower than the best one's a repeat's odds may be


@dataclass(frozen=True)
class Pair:
    """A short list of proposals and a sentence, as a model reads them. No tensor has a batch dimension yet."""

    media: Both
    sentence: Both
    extents: Tensor  # [T, 2] in seconds, or [T, 4] as fractions of the picture
    words: tuple[str, ...]
    plural: bool = False
    relational: bool = True  # false if the sentence is known to name no order, size or landmark


@dataclass(frozen=True)
class Ranking:
    model: ProposalModel
    pair: Pair
    encoded: Encoded
    scores: Scores
    extents: Tensor  # [T, 2] in seconds, or [T, 4] in pixels

    @property
    def evidence(self) -> Tensor:
        return self.model.evidence(self.scores)[0]

    @property
    def confidence(self) -> float:
        return float(self.model.confidence(self.scores))

    @property
    def signs_of_certainty(self) -> Tensor:
        signs = signs_of_certainty(self.extents, self.scores.logits[0].cpu(), self.confidence, self.pair.plural)
        return torch.cat([signs, self.model.prior.clarity(self.scores.fused.prior, self.scores.logits)[0].cpu()])

    @property
    def certainty(self) -> float:
        """An answer cannot be right more often than its thing is there."""
        return min(self.confidence, float(self.model.certainty(self.signs_of_certainty.to(device_of(self.model)))))

    @property
    def order(self) -> Tensor:
        """The proposals, best first."""
        return self.scores.logits[0].argsort(descending=True, stable=True)

    @property
    def answer(self) -> list[float]:
        return self.extents[int(self.order[0])].tolist()

    def score_at(self, extent: Extent) -> float:
        """The best score of the proposals that are the same as an extent; 0 if none is."""
        same = iou(self.extents, self.extents.new_tensor([extent]))[:, 0] > SAME_FROM
        return float((self.scores.logits[0].sigmoid().cpu() * same).max())

    def best(self) -> list[tuple[list[float], float]]:
        """The extents and scores of the best proposals that are not near copies of each other."""
        return self._distinct(SHARED_TIME if self.is_timed else 0.5, ANSWERS)

    def matches(self) -> list[tuple[list[float], float]]:
        """Every separate proposal that scores about as well as the best."""
        first, *others = self._distinct(SHARED_TIME if self.is_timed else MATCH_IOU, len(self.extents))
        if self.is_timed and not self.pair.plural:  # "the last time" is one time
            return [first]
        least = (
            max(LEAST_REPEAT, first[1] / (first[1] + REPEAT_ODDS * (1 - first[1])))
            if self.is_timed
            else MATCH_SHARE * first[1]
        )
        return [first, *((extent, score) for extent, score in others if score >= least)]

    @property
    def is_timed(self) -> bool:
        return self.extents.shape[1] == 2

    def _distinct(self, most_overlap: float, count: int) -> list[tuple[list[float], float]]:
        logits = self.scores.logits[0].cpu()
        chosen = distinct_best(self.extents, logits, most_overlap, count, nested=self.is_timed)
        return list(zip(self.extents[chosen].tolist(), logits[chosen].sigmoid().tolist(), strict=True))


def encode_pairs(model: ProposalModel, pairs: Sequence[Pair]) -> Encoded:
    return model.encode(*batched([(pair.media, pair.sentence) for pair in pairs], device_of(model)))


@torch.no_grad()
def rank(model: ProposalModel, pair: Pair, picture_size: tuple[int, int] | None = None) -> Ranking:
    encoded = encode_pairs(model, [pair])
    extents = pair.extents * torch.tensor(picture_size * 2) if picture_size else pair.extents
    return Ranking(model, pair, encoded, model(encoded), extents)
