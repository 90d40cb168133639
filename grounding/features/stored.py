"""The papers' setting: features extracted elsewhere, one .npz for each media file, and GloVe word vectors."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from grounding.core.errors import GroundingError
from grounding.core.extents import Box, Span
from grounding.core.progress import Progress, silent
from grounding.encoders.settings import EncoderSettings
from grounding.features.boxes import Boxes
from grounding.features.steps import Steps
from grounding.features.viewing import Watched
from grounding.text.words import WORD, plain, words_of


class StoredMedia:
    """One .npz, as a clip or as a photo. docs/training.md lists its arrays."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with np.load(path) as arrays:
                self.arrays = {name: torch.from_numpy(arrays[name].astype(np.float32)) for name in arrays}
        except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise GroundingError(f"{path} is not a readable .npz file of numbers: {error}") from None
        self.duration_s = float(self._array("duration", 0)) if "duration" in self.arrays else 0.0
        width, height = self._array("size", 1).tolist() if "size" in self.arrays else (1, 1)
        self.size = (round(width), round(height))

    def _array(self, name: str, dimensions: int) -> Tensor:
        array = self.arrays.get(name)
        if array is None or array.dim() != dimensions or not array.numel() or not array.isfinite().all():
            raise GroundingError(f"{self.path} needs `{name}`: finite numbers in {dimensions} dimensions.")
        return array

    def _regions(self, boxes_xyxy: Tensor, vectors: Tensor) -> Boxes:
        if boxes_xyxy.shape != (len(vectors), 4):
            raise GroundingError(f"{self.path} needs one row of `boxes` for each row of `regions`.")
        fractions = boxes_xyxy / self._array("size", 1).repeat(2)
        return Boxes(fractions, vectors, shift=torch.zeros(len(vectors)), scale=torch.ones(len(vectors)))


class StoredClip(StoredMedia):
    def relevance(self, time_s: float, gradient: Tensor) -> None:
        return None

    def steps(self, progress: Progress = silent, segment: Span | None = None) -> Steps:
        vectors = self._array("frames", 2)
        edges_s = torch.linspace(0, float(self._array("duration", 0)), len(vectors) + 1, dtype=torch.float64)
        steps = Steps(vectors, torch.zeros(len(vectors)), edges_s)
        return steps.within(*segment) if segment else steps

    def steps_so_far(self, progress: Progress, segment: Span | None, pointed_at: object) -> Iterator[Watched]:
        yield Watched(self.steps(progress, segment), None)

    def crop_at(self, time_s: float, box_xyxy: Sequence[float]) -> Tensor:
        return torch.zeros(0)

    def motion(self, seconds: Sequence[int], progress: Progress = silent) -> Iterator[np.ndarray]:
        return iter(())

    def boxes_at(
        self, times_s: Sequence[float], progress: Progress = silent, followed: Sequence[int] = ()
    ) -> Iterator[Boxes]:
        self._array("duration", 0)
        for time_s in times_s:
            nearest = int((self._array("times", 1) - time_s).abs().argmin())
            yield self._regions(self._array("boxes", 3)[nearest], self._array("regions", 3)[nearest])


class StoredPhoto(StoredMedia):
    is_panorama = False

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.boxes = self._regions(self._array("boxes", 2), self._array("regions", 2))

    def zoomed(self, boxes_xyxy: Sequence[Sequence[float]]) -> "StoredPhoto":
        return self

    def closer(self) -> None:
        return None

    def crops(self, box_numbers: Sequence[int]) -> Tensor:
        return torch.zeros(len(box_numbers), 0)

    def relevance(self, number: int, on_box: Sequence[Tensor], on_crop: Tensor) -> list[tuple[Box, Tensor]]:
        return []


class StoredSource:
    def __init__(self, folder: Path, glove: Path, texts: Iterable[str]) -> None:
        self.folder, self.glove = folder, glove
        self.settings: EncoderSettings | None = None
        self.vectors, self.word_dim = read_glove(glove, {w for text in texts for w in WORD.findall(plain(text))})

    def clip(self, path: Path) -> StoredClip:
        return StoredClip(self._arrays_of(path))

    def photo(self, path: Path, hidden: tuple[Box, ...] = ()) -> StoredPhoto:
        if hidden:
            raise GroundingError("Pre-extracted features have no pixels to hide.")
        return StoredPhoto(self._arrays_of(path))

    def files_behind(self, path: Path) -> list[Path]:
        return [self._arrays_of(path), self.glove]

    def _arrays_of(self, path: Path) -> Path:
        return self.folder / f"{path.stem}.npz"

    def word_vectors(self, text: str) -> Tensor:
        return torch.stack([self.vectors.get(word, torch.zeros(self.word_dim)) for word in words_of(text)])

    def readings(self, texts: Sequence[str]) -> Sequence[None]:
        return [None] * len(texts)

    event_readings = readings

    def queries(self, texts: Sequence[str]) -> Tensor:
        return torch.zeros(len(texts), 0)

    sentences = queries


def read_glove(path: Path, vocabulary: set[str]) -> tuple[dict[str, Tensor], int]:
    """The vectors of the given words, and their width."""
    vectors: dict[str, Tensor] = {}
    width = number = 0
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for line in lines:
                number += 1
                width = width or len(line.split()) - 1
                word, _, rest = line.partition(" ")
                # The 840B file has "words" with spaces in them, which are longer lines.
                if word in vocabulary and len(values := rest.split()) <= width:
                    vectors[word] = torch.from_numpy(np.array(values, dtype=np.float32).reshape(width))
    except OSError as error:
        raise GroundingError(f"{path}: {error.strerror}.") from None
    except ValueError:
        raise GroundingError(f"{path}, line {number}: expected a word and {width} numbers, as in GloVe.") from None
    if not vectors:
        raise GroundingError(f"{path} has none of the sentences' words. Use a GloVe text file.")
    return vectors, width
