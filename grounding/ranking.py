"""One pass of VGN or IGN over one pair, from which both the answer and its explanation are read."""

from dataclasses import dataclass

import torch
from torch import Tensor

from grounding.geometry import distinct_best
from grounding.models.network import Encoded, ProposalNetwork, Scores
from grounding.models.pairs import Pair, collate

ANSWERS = 5


@dataclass(frozen=True)
class Ranking:
    network: ProposalNetwork
    pair: Pair
    encoded: Encoded
    scores: Scores
    extents: Tensor  # [T, 2] in seconds, or [T, 4] in pixels

    @property
    def evidence(self) -> Tensor:
        return self.network.evidence(self.scores)[0].amax(0)

    @property
    def confidence(self) -> float:
        return float(self.network.calibration(self.evidence))

    def best(self) -> list[tuple[list[float], float]]:
        """The extents and scores of the best proposals that are not near copies of each other."""
        logits = self.scores.logits[0].cpu()
        chosen = distinct_best(self.extents, logits, 0.5, ANSWERS)
        return list(zip(self.extents[chosen].tolist(), logits[chosen].sigmoid().tolist(), strict=True))


@torch.no_grad()
def rank(network: ProposalNetwork, pair: Pair, picture_size: tuple[int, int] | None = None) -> Ranking:
    encoded = network.encode(collate([pair], network.device))
    extents = pair.extents * torch.tensor(picture_size * 2) if picture_size else pair.extents
    return Ranking(network, pair, encoded, network(encoded), extents)
