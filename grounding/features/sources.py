"""The one path from files and text to features, shared by training, evaluation and the app."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from grounding.core.extents import Box, Span
from grounding.core.progress import Progress, silent
from grounding.encoders.reader import TrainedReader
from grounding.encoders.runtime import Arrays
from grounding.encoders.settings import EncoderSettings
from grounding.features.boxes import Boxes
from grounding.features.cache import Key
from grounding.features.clips import Clip
from grounding.features.encoders import Encoders
from grounding.features.photos import Photo
from grounding.features.steps import Steps
from grounding.features.viewing import Watched
from grounding.text.events import EventReading, assembled_event
from grounding.text.reading import Reading, Role, assembled, tokens_of
from grounding.text.words import mentions, words_of

MOST_REMEMBERED = 20_000


class ClipFeatures(Protocol):
    duration_s: float
    size: tuple[int, int]

    def steps(self, progress: Progress = silent, segment: Span | None = None) -> Steps: ...
    def steps_so_far(
        self, progress: Progress, segment: Span | None, pointed_at: Callable[[], Sequence[Span]]
    ) -> Iterator[Watched]: ...
    def crop_at(self, time_s: float, box_xyxy: Sequence[float]) -> Tensor: ...
    def relevance(self, time_s: float, gradient: Tensor) -> Tensor | None: ...
    def motion(self, seconds: Sequence[int], progress: Progress = silent) -> Iterator[np.ndarray]: ...
    def boxes_at(
        self, times_s: Sequence[float], progress: Progress = silent, followed: Sequence[int] = ()
    ) -> Iterator[Boxes]: ...


class PhotoFeatures(Protocol):
    boxes: Boxes
    size: tuple[int, int]

    @property
    def is_panorama(self) -> bool: ...
    def closer(self) -> "PhotoFeatures | None": ...
    def zoomed(self, boxes_xyxy: Sequence[Sequence[float]]) -> "PhotoFeatures": ...
    def crops(self, box_numbers: Sequence[int]) -> Tensor: ...
    def relevance(self, number: int, on_box: Sequence[Tensor], on_crop: Tensor) -> list[tuple[Box, Tensor]]: ...


class Source(Protocol):
    settings: EncoderSettings | None  # None for stored features

    def clip(self, path: Path) -> ClipFeatures: ...
    def photo(self, path: Path, hidden: tuple[Box, ...] = ()) -> PhotoFeatures: ...
    def word_vectors(self, text: str) -> Tensor: ...
    def readings(self, texts: Sequence[str]) -> Sequence[Reading | None]: ...
    def event_readings(self, texts: Sequence[str]) -> Sequence[EventReading | None]: ...

    def files_behind(self, path: Path) -> list[Path]:
        """What the features of this media and its sentences are read from."""

    def sentences(self, texts: Sequence[str]) -> Tensor:
        """[K, D] in the space of frames and crops."""

    def queries(self, texts: Sequence[str]) -> Tensor:
        """[K, D] in the space of the detector's boxes."""


class Glossary(Protocol):
    words: tuple[str, ...]
    queries: Tensor
    sentences: Tensor


class EncodedSource:
    """Features computed from the media itself."""

    def __init__(self, encoders: Encoders, glossary: Glossary | None = None) -> None:
        self.encoders, self.glossary = encoders, glossary
        self._texts: dict[tuple[str, str], Tensor] = {}  # training asks for the same few words at every step
        self.settings: EncoderSettings | None = encoders.settings

    def clip(self, path: Path) -> Clip:
        return Clip(path, self.encoders)

    def photo(self, path: Path, hidden: tuple[Box, ...] = ()) -> Photo:
        return Photo(path, self.encoders, hidden=hidden)

    def files_behind(self, path: Path) -> list[Path]:
        return [path]

    def sentences(self, texts: Sequence[str]) -> Tensor:
        siglip, words = self.encoders.siglip, [words_of(text) for text in texts]
        encoded = self.encoders.cache.each(("sentence", siglip.text_key), words, siglip.embed_sentences)
        vectors = torch.stack([arrays["sentence"] for arrays in encoded]).float()
        return self._glossed(vectors, texts, "sentences")

    def word_vectors(self, text: str) -> Tensor:
        siglip = self.encoders.siglip
        return self._text_vectors("word", siglip.text_key, words_of(text), siglip.embed_words)

    def readings(self, texts: Sequence[str]) -> Sequence[Reading | None]:
        return [assembled(*parts) for parts in self._read(texts, self.encoders.photo_reader)]

    def event_readings(self, texts: Sequence[str]) -> Sequence[EventReading | None]:
        return [assembled_event(*parts) for parts in self._read(texts, self.encoders.clip_reader)]

    def _read(
        self, texts: Sequence[str], reader: TrainedReader
    ) -> Iterator[tuple[Sequence[str], list[Role], dict[str, Any]]]:
        tokens = [tuple(tokens_of(text)) for text in texts]
        read = self.encoders.cache.each(("reading", reader.key), tokens, reader.read_each)
        return ((own, *reader.named(arrays)) for own, arrays in zip(tokens, read, strict=True))

    def queries(self, texts: Sequence[str]) -> Tensor:
        owlvit, cleaned = self.encoders.owlvit, [" ".join(words_of(text)) for text in texts]
        vectors = self._text_vectors("query", owlvit.text_key, cleaned, owlvit.embed_queries)
        return self._glossed(vectors, texts, "queries")

    def _glossed(self, vectors: Tensor, texts: Sequence[str], kind: str) -> Tensor:
        if not (self.glossary and self.glossary.words):
            return vectors
        has = torch.tensor([[float(mentions(text, word)) for word in self.glossary.words] for text in texts])
        return vectors + has @ getattr(self.glossary, kind).cpu()

    def _text_vectors(
        self, kind: str, key: Key, texts: Sequence[str], encode: Callable[[list[str]], Iterable[Arrays]]
    ) -> Tensor:
        known = {text: self._texts[kind, text] for text in texts if (kind, text) in self._texts}
        if missing := [text for text in texts if text not in known]:
            encoded = self.encoders.cache.each((kind, key), missing, encode)
            known |= {text: arrays[kind] for text, arrays in zip(missing, encoded, strict=True)}
            if len(self._texts) < MOST_REMEMBERED:
                self._texts |= {(kind, text): known[text] for text in missing}
        return torch.stack([known[text] for text in texts]).float()
