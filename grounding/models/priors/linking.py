import torch
from torch import Tensor

from grounding.core.geometry import iou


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
    # Only the order within a frame changes, so the first and last frames, with one neighbour, lose nothing.
    raised = logits + support
    return raised - raised.amax(-1, keepdim=True) + logits.amax(-1, keepdim=True)
