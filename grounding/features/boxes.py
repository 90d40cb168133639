from dataclasses import dataclass

from torch import Tensor

from grounding.encoders.cache import Arrays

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
