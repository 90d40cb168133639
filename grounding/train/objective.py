from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Literal

import torch
from torch import Tensor
from tqdm import tqdm

from grounding.data.rows import Row
from grounding.features.sources import Source
from grounding.models.building import Model
from grounding.text.phrases import subject
from grounding.text.words import words_of
from grounding.train.recipe import Recipe

Phase = Literal["mil", "ccl"]
CALIBRATION_PAIRS = 300


class Objective(ABC):
    """What the training loop needs to know of a task."""

    model: Model
    source: Source
    recipe: Recipe

    @abstractmethod
    def losses(self, rows: Sequence[Row], phase: Phase, random: Random) -> dict[str, Tensor]:
        """The weighted terms of one batch's loss."""

    @abstractmethod
    def evidence(self, row: Row, asked: Row) -> Tensor:
        """The model's evidence [n, E] that what `asked` describes is in `row`'s media."""

    def calibrate(self, rows: Sequence[Row]) -> None:
        """Fits presence on files that training has not seen: each with its own sentences, and with other files'."""
        random = Random(self.recipe.seed)
        heads = {row.sentence: words_of(subject(row.sentence))[-1] for row in rows}
        matched, mismatched = [], []
        for row in tqdm(random.sample(rows, min(len(rows), CALIBRATION_PAIRS)), "Calibrating"):
            matched.append(self.evidence(row, row))
            # "a man" may fit any file, so a sentence is avoided if this file's own sentences name its subject.
            named = {word for own in rows if own.media == row.media for word in words_of(own.sentence)}
            others = [other for other in rows if other.media != row.media]
            others = [other for other in others if heads[other.sentence] not in named] or others
            mismatched.append(self.evidence(row, random.choice(others)))
        self.model.presence.fit(torch.cat(matched), torch.cat(mismatched), self.recipe.found_prior)

    def begin(self, phase: Phase, random: Random) -> None:  # noqa: B027
        """Called before a phase's first step, even if it has no steps."""

    def after_step(self) -> None:  # noqa: B027
        """Called after each update of the weights."""


def unrelated(rows: Sequence[Row]) -> Tensor:
    """[B, B]: whether one row's sentence may serve as a negative for another's media."""
    return torch.tensor(
        [[(a.media, a.segment) != (b.media, b.segment) and a.sentence != b.sentence for b in rows] for a in rows]
    )
