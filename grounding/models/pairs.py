"""What VGN and IGN read: a sentence and a short list of proposals, alone and in padded batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from grounding.features.sentences import Sentence


@dataclass(frozen=True)
class Pair:
    extents: Tensor  # [T, 2] in seconds, or [T, 4] as fractions of the picture
    visual: Tensor  # [n, D] steps of a clip, or [T, D] regions of a photo
    frozen: Tensor  # [T, F]: the part of h in the encoders' own space
    geometry: Tensor  # [T, G]: where and how large each proposal is
    edges: Tensor  # [T, T]
    windows: Tensor  # [T, 2]: the rows of `visual` that each proposal covers
    sentence: Sentence
    query: Tensor  # [Q]: the part of a in the encoders' own space


@dataclass(frozen=True)
class Batch:
    """The same tensors with a leading batch dimension. Masks are true where the entry is real."""

    visual: Tensor
    visual_mask: Tensor
    frozen: Tensor
    geometry: Tensor
    edges: Tensor
    windows: Tensor
    mask: Tensor
    words: Tensor
    word_mask: Tensor
    query: Tensor


def padded(tensors: Sequence[Tensor]) -> Tensor:
    return pad_sequence(list(tensors), batch_first=True)


def mask_of(tensors: Sequence[Tensor]) -> Tensor:
    return padded([torch.ones(len(tensor), dtype=torch.bool) for tensor in tensors])


def collate(pairs: Sequence[Pair], device: torch.device) -> Batch:
    visual, words = [p.visual for p in pairs], [p.sentence.word_vectors for p in pairs]
    most = max(len(p.extents) for p in pairs)
    return Batch(
        visual=padded(visual).to(device),
        visual_mask=mask_of(visual).to(device),
        frozen=padded([p.frozen for p in pairs]).to(device),
        geometry=padded([p.geometry for p in pairs]).to(device),
        edges=torch.stack([torch.nn.functional.pad(p.edges, (0, most - len(p.edges)) * 2) for p in pairs]).to(device),
        windows=padded([p.windows for p in pairs]).to(device),
        mask=mask_of([p.extents for p in pairs]).to(device),
        words=padded(words).to(device),
        word_mask=mask_of(words).to(device),
        query=torch.stack([p.query for p in pairs]).to(device),
    )
