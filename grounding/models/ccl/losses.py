"""Section 3.2: the losses. Each gives one value for each sample, [B]."""

import torch.nn.functional as F
from torch import Tensor

from grounding.models.ccl.layers import MASKED


def triplet(matched: Tensor, other_media: Tensor, other_sentence: Tensor, margin: float) -> Tensor:
    """Eq. 1, on alignments [B]."""
    return F.relu(margin - matched + other_media) + F.relu(margin - matched + other_sentence)


def diversity(scores: Tensor, mask: Tensor) -> Tensor:
    """Eq. 2: the entropy of the softmax of the scores [B, T]."""
    log_share = scores.masked_fill(~mask, MASKED).log_softmax(-1)
    return -(log_share.exp() * log_share).sum(-1)


def counterfactual_ranking(robust: Tensor, destructive: Tensor, margin: float) -> Tensor:
    """Eq. 4, on alignments [J, B]."""
    return F.relu(margin - robust.mean(0) + destructive.mean(0))


def consistency(original: Tensor, robust: Tensor, destructive: Tensor, mask: Tensor, temperature: float) -> Tensor:
    """Eq. 5, on scores [B, T] and [J, B, T]. The original is a pseudo label, so no gradient passes through it."""

    def log_share(scores: Tensor) -> Tensor:
        return (scores / temperature).masked_fill(~mask, MASKED).log_softmax(-1)

    label = log_share(original.detach()).exp()
    return (label * (log_share(destructive) - log_share(robust))).sum(-1).mean(0)
