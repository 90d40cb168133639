from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Literal

import torch
from torch import Tensor

from grounding.data.rows import Row
from grounding.models.building import Model

Phase = Literal["mil", "ccl"]


class Objective(ABC):
    """What the training loop needs to know of a task."""

    model: Model

    @abstractmethod
    def losses(self, rows: Sequence[Row], phase: Phase, random: Random) -> dict[str, Tensor]:
        """The weighted terms of one batch's loss."""

    @abstractmethod
    def evidence(self, row: Row, asked: Row) -> Tensor:
        """The model's evidence [n, E] that what `asked` describes is in `row`'s media."""

    def begin(self, phase: Phase, random: Random) -> None:  # noqa: B027
        """Called before a phase's first step, even if it has no steps."""

    def after_step(self) -> None:  # noqa: B027
        """Called after each update of the weights."""


def unrelated(rows: Sequence[Row]) -> Tensor:
    """[B, B]: whether one row's sentence may serve as a negative for another's media."""
    return torch.tensor(
        [[(a.media, a.segment) != (b.media, b.segment) and a.sentence != b.sentence for b in rows] for a in rows]
    )
