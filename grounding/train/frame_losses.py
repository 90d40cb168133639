"""The losses of "Not All Frames Are Equal". Sums over frames and pairs are means, as in the authors' code."""

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.models.frame_mil import contextual_weights


def video_score(similarity: Tensor) -> Tensor:
    """Eq. 2, from Eq. 7's similarities: [..., K, T] to [..., 1], the video as a single bag."""
    return similarity.amax(-1, keepdim=True).mean(-2)


def frame_scores(similarity: Tensor) -> Tensor:
    """Eq. 4: [..., K, T] to [..., T]."""
    return similarity.mean(-2)


def contextual_scores(similarity: Tensor) -> Tensor:
    """Eq. 8 and 10: [..., K, T] to [..., T]. The gradient passes through the weights."""
    return (similarity * contextual_weights(similarity)).mean(-2)


def ranking(scores: Tensor, unrelated: Tensor, margin: float) -> Tensor:
    """Eq. 3 and 5. `scores[v, q]` is video v against sentence q: [B, B, T] to [B, T].

    The negatives are the rest of the batch, where `unrelated` [B, B] says that the videos differ.
    """
    matched = scores.diagonal().T[:, None]
    hinges = F.relu(scores - matched + margin) + F.relu(scores.transpose(0, 1) - matched + margin)
    return (hinges * unrelated[..., None]).sum(1) / unrelated.sum(1, keepdim=True).clamp(min=1)


def zhou_weighted(frame_ranking: Tensor, matched: Tensor, balance: float) -> Tensor:
    """Eq. 15, for frame scores in (0, 1): [B, T] twice to [B]."""
    return (balance * matched * frame_ranking - (1 - balance) * torch.log(2 * matched.clamp(min=1e-6))).mean(-1)


def visual_clustering(chosen: Tensor, weights: Tensor) -> Tensor:
    """Eq. 13, or Eq. 12 with weights of 1: regions [K, T, d] and weights [K, T] to a scalar."""
    unit, weights = F.normalize(chosen, dim=-1), weights.detach()
    pairs = (unit @ unit.mT * weights[:, :, None] * weights[:, None]).triu(1)
    phrases, frames = weights.shape
    return -pairs.sum() / max(1, phrases * frames * (frames - 1) // 2)
