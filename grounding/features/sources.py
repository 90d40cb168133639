"""The one path from files and text to features, shared by training, evaluation and the app."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor

from grounding.core.progress import Progress, silent
from grounding.encoders.settings import EncoderSettings
from grounding.features.boxes import Boxes
from grounding.features.encoders import Encoders
from grounding.features.sentences import Sentence
from grounding.features.steps import Steps
from grounding.features.uploads import Clip, Photo
from grounding.text.words import words_of


class ClipFeatures(Protocol):
    duration_s: float
    size: tuple[int, int]

    def steps(self, progress: Progress = silent) -> Steps: ...
    def boxes_at(self, times_s: Sequence[float], progress: Progress = silent) -> Iterator[Boxes]: ...


class PhotoFeatures(Protocol):
    boxes: Boxes
    size: tuple[int, int]

    def crops(self, box_numbers: Sequence[int]) -> Tensor: ...


class Source(Protocol):
    settings: EncoderSettings | None  # None for stored features

    def clip(self, path: Path) -> ClipFeatures: ...
    def photo(self, path: Path) -> PhotoFeatures: ...
    def sentences(self, texts: Sequence[str]) -> list[Sentence]: ...

    def files_behind(self, path: Path) -> list[Path]:
        """What the features of this media and its sentences are read from."""

    def queries(self, texts: Sequence[str]) -> Tensor:
        """[K, D] in the space of the detector's boxes."""


class EncodedSource:
    """Features computed from the media itself."""

    def __init__(self, encoders: Encoders) -> None:
        self.encoders = encoders
        self.settings: EncoderSettings | None = encoders.settings

    def clip(self, path: Path) -> Clip:
        return Clip(path, self.encoders)

    def photo(self, path: Path) -> Photo:
        return Photo(path, self.encoders)

    def files_behind(self, path: Path) -> list[Path]:
        return [path]

    def sentences(self, texts: Sequence[str]) -> list[Sentence]:
        siglip, words = self.encoders.siglip, [words_of(text) for text in texts]
        encoded = self.encoders.cache.each(("sentence", siglip.text_key), words, siglip.embed_sentences)
        return [Sentence(w, a["words"].float(), a["sentence"].float()) for w, a in zip(words, encoded, strict=True)]

    def queries(self, texts: Sequence[str]) -> Tensor:
        owlvit, cleaned = self.encoders.owlvit, [" ".join(words_of(text)) for text in texts]
        encoded = self.encoders.cache.each(("query", owlvit.text_key), cleaned, owlvit.embed_queries)
        return torch.stack([arrays["query"] for arrays in encoded]).float()
