"""Overlap of extents: spans [start, end] and boxes [x1, y1, x2, y2] alike."""

import numpy as np
import torch
from torch import Tensor


def size(extents: Tensor) -> Tensor:
    """Length or area: [..., 2 or 4] to [...]."""
    low, high = extents.chunk(2, dim=-1)
    return (high - low).clamp(min=0).prod(-1)


def log_area(boxes_xyxy: Tensor) -> Tensor:
    """Of boxes given as fractions of the picture."""
    return size(boxes_xyxy).clamp(min=1e-4).log()


def intersection(a: Tensor, b: Tensor) -> Tensor:
    """[..., A, C] and [..., B, C] to [..., A, B]."""
    (low_a, high_a), (low_b, high_b) = a.unsqueeze(-2).chunk(2, -1), b.unsqueeze(-3).chunk(2, -1)
    return (torch.minimum(high_a, high_b) - torch.maximum(low_a, low_b)).clamp(min=0).prod(-1)


def iou(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union: [..., A, C] and [..., B, C] to [..., A, B]."""
    shared = intersection(a, b)
    return shared / (size(a).unsqueeze(-1) + size(b).unsqueeze(-2) - shared).clamp(min=1e-12)


def centre_size(boxes_xyxy: Tensor) -> Tensor:
    low, high = boxes_xyxy.chunk(2, dim=-1)
    return torch.cat([(low + high) / 2, high - low], dim=-1)


def distinct_best(extents: Tensor, scores: Tensor, max_iou: float, count: int, nested: bool = False) -> Tensor:
    """Non-maximum suppression: the indices of up to `count` extents, best first.

    With `nested`, overlap is measured as a share of the smaller one, so a part is never kept beside its whole.
    torchvision has it for boxes, but importing that would add a second to every command.
    """
    order = scores.argsort(descending=True, stable=True)
    low, high = (part.T.contiguous().numpy(force=True) for part in extents[order].float().chunk(2, dim=-1))
    sizes, left, kept = (high - low).prod(0), np.ones(len(order), bool), list[int]()
    while left.any() and len(kept) < count:
        kept.append(best := int(left.argmax()))
        shared = np.maximum(np.minimum(high, high[:, best, None]) - np.maximum(low, low[:, best, None]), 0).prod(0)
        left &= shared <= max_iou * (np.minimum(sizes, sizes[best]) if nested else sizes + sizes[best] - shared)
        left[best] = False
    return order[kept]
