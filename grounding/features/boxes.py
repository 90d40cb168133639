from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from grounding.encoders.cache import Arrays
from grounding.encoders.owlvit import OwlVit
from grounding.encoders.runtime import batches

OWL_OFFSET = 2.0  # added to a logit, it moves OWL-ViT's usual threshold of 0.1 to about one half


@dataclass(frozen=True)
class Boxes:
    """A detector's R boxes in one picture, before any query."""

    boxes_xyxy: Tensor  # [R, 4], as fractions of the picture
    vectors: Tensor  # [R, D]
    shift: Tensor  # [R]
    scale: Tensor  # [R]

    @staticmethod
    def from_arrays(arrays: Arrays) -> "Boxes":
        return Boxes(arrays["boxes_xyxy"], arrays["vectors"].float(), arrays["shift"], arrays["scale"])

    def logits(self, queries: Tensor) -> Tensor:
        """OWL-ViT's own score of each box for queries [K, D]: [K, R]."""
        return (queries @ self.vectors.T + self.shift) * self.scale


def detect_each(pictures: Iterable[np.ndarray], owlvit: OwlVit) -> Iterator[Arrays]:
    for batch in batches(pictures, owlvit.batch_size):
        found = owlvit.detect(torch.from_numpy(np.stack(batch)))
        yield from ({name: array[n] for name, array in found.items()} for n in range(len(batch)))
