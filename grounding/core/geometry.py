"""Overlap of extents: spans [start, end] and boxes [x1, y1, x2, y2] alike."""

import torch
import torch.nn.functional as F
import torchvision.ops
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


def distinct_best(extents: Tensor, scores: Tensor, max_iou: float, count: int) -> Tensor:
    """Non-maximum suppression: the indices of up to `count` extents, best first."""
    if extents.shape[-1] == 2:
        starts, ends = extents.chunk(2, dim=-1)
        extents = torch.cat([F.pad(starts, (0, 1)), F.pad(ends, (0, 1), value=1)], dim=-1)
    return torchvision.ops.nms(extents.float(), scores.float(), max_iou)[:count]
