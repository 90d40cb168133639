from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Sentence:
    words: tuple[str, ...]
    word_vectors: Tensor  # [N, Dw]
    vector: Tensor  # [D] in the space of frames and crops; empty with stored features
