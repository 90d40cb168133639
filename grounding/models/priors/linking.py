"""Keeping hold of one thing from frame to frame."""

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core.geometry import iou

CLEAREST = 4.0  # sharpens the softmax that picks the boxes to resemble


def linked(logits: Tensor, boxes_xyxy: Tensor, strength: Tensor | float) -> Tensor:
    """Raises boxes that continue a likely box of the frames before and after: [K, T, N] to the same.

    This is the forward-backward algorithm on a chain whose transitions score `strength` x IoU.
    """
    transitions = strength * iou(boxes_xyxy[:-1], boxes_xyxy[1:])

    def messages(unary: Tensor, steps: Tensor) -> Tensor:
        passed = [torch.zeros_like(unary[:, 0])]
        for t, transition in enumerate(steps):
            belief = (unary[:, t] + passed[-1]).softmax(-1)
            passed.append((belief @ transition.exp()).log())
        return torch.stack(passed, dim=1)

    support = messages(logits, transitions) + messages(logits.flip(1), transitions.flip(0).mT).flip(1)
    return _levelled(logits + support, logits)


def resembling(logits: Tensor, vectors: Tensor, strength: Tensor | float) -> Tensor:
    """Raises boxes that look like the clearest ones of the whole clip: [K, T, N] and [T, N, D] to [K, T, N]."""
    clearest = (CLEAREST * logits.detach().flatten(1)).softmax(1) @ vectors.flatten(0, 1)
    raised = logits + strength * torch.einsum("kd,tnd->ktn", F.normalize(clearest, dim=-1), vectors)
    return _levelled(raised, logits)


def bridged(chances: Tensor) -> Tensor:
    """A frame that dips between two likelier ones goes half-way, in odds, to the lesser of them: [T] to [T]."""
    odds = F.pad(chances.logit(1e-6), (1, 1), value=-torch.inf)
    return torch.maximum(chances, ((odds[1:-1] + torch.minimum(odds[:-2], odds[2:])) / 2).sigmoid())


def _levelled(raised: Tensor, logits: Tensor) -> Tensor:
    """Only the order within a frame changes, so the first and last frames, with one neighbour, lose nothing."""
    return raised - raised.amax(-1, keepdim=True) + logits.amax(-1, keepdim=True)
