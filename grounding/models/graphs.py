"""Relation graphs. `edges[..., i, j]` is the type of the edge from proposal j to proposal i, or 0 for none."""

import torch
from torch import Tensor

from grounding.geometry import centre_size, intersection, iou, size

TEMPORAL_IOU = 0.3
SPATIAL_TYPES = ("inside", "around", "overlapping", "left", "right", "above", "below")  # where j is, seen from i
NEAR = 0.5  # between centres, as a fraction of the picture


def temporal_graph(windows: Tensor) -> Tensor:
    """Undirected, with one type: windows whose IoU is above 0.3. [T, 2] to [T, T]."""
    return (iou(windows.double(), windows.double()) > TEMPORAL_IOU).to(torch.uint8).fill_diagonal_(0)


def spatial_graph(boxes_xyxy: Tensor) -> Tensor:
    """Directed, with type 1 + the index in SPATIAL_TYPES. [T, 4] to [T, T]."""
    centres = centre_size(boxes_xyxy)[:, :2]
    offset = centres[None] - centres[:, None]
    dx, dy = offset.unbind(-1)
    edges = torch.where(dx.abs() >= dy.abs(), 4 + (dx > 0), 6 + (dy > 0)) * (offset.norm(dim=-1) < NEAR)
    j_inside_i = intersection(boxes_xyxy, boxes_xyxy) > 0.9 * size(boxes_xyxy)[None]
    edges[iou(boxes_xyxy, boxes_xyxy) > 0.3] = 3
    edges[j_inside_i & ~j_inside_i.T] = 1
    edges[j_inside_i.T & ~j_inside_i] = 2
    return edges.to(torch.uint8).fill_diagonal_(0)
