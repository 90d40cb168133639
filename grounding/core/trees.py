"""Named tuples of tensors, nested at will, treated as one value. So a feature can have parts, each with a name."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

Tree = Any  # a tensor, or a tuple of trees
T = TypeVar("T")


def leaves(tree: Tree) -> list[Tensor]:
    return [tree] if isinstance(tree, Tensor) else [leaf for part in tree for leaf in leaves(part)]


def mapped(function: Callable[..., Tensor], tree: T, *others: T) -> T:
    """The same shape of tree, from the function of each leaf and of its fellows in the other trees."""
    first: Tree = tree
    if isinstance(first, Tensor):
        return function(first, *others)  # type: ignore[return-value]
    parts = [mapped(function, *fellows) for fellows in zip(first, *others, strict=True)]
    return first._make(parts) if hasattr(first, "_make") else tuple(parts)  # type: ignore[return-value]


def refilled(tree: T, new_leaves: Iterable[Tensor]) -> T:
    remaining = iter(new_leaves)
    return mapped(lambda _: next(remaining), tree)


def columns(tree: Tree) -> Tensor:
    """The leaves side by side, in the order of their names: [..., k] each to [..., the sum of the k]."""
    parts = leaves(tree)
    shape = torch.broadcast_shapes(*(part.shape[:-1] for part in parts))
    return torch.cat([part.expand(*shape, -1) for part in parts], dim=-1)


def batched(trees: Sequence[T], device: torch.device | None = None) -> T:
    """One tree with a leading batch dimension. Each leaf is padded with zeros, so a mask of ones comes out right."""

    def stacked(*tensors: Tensor) -> Tensor:
        shapes = [tensor.shape for tensor in tensors]
        if len(set(shapes)) == 1:
            return torch.stack(tensors).to(device)
        batch = tensors[0].new_zeros(len(tensors), *map(max, zip(*shapes, strict=True)))
        for row, tensor in zip(batch, tensors, strict=True):
            row[tuple(map(slice, tensor.shape))] = tensor
        return batch.to(device)

    return mapped(stacked, *trees)
