"""What an explanation may ask of the pipeline that gave the answer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from torch import Tensor

from grounding.core.extents import Extent
from grounding.models.ranking import Ranking


class Heat(NamedTuple):
    picture: Tensor | None = None  # [rows, columns] over the photo, or over a frame; None with stored features
    seconds: Tensor | None = None
    time_s: float | None = None  # of that frame


class Case(Protocol):
    """One sentence asked of one clip or photo."""

    sentence: str
    ranking: Ranking

    def reworded(self, sentences: Sequence[str]) -> Iterator[Ranking]: ...

    def heat(self, proposal: int, time_s: float | None) -> Heat:
        """`proposal` indexes the ranking's tensors."""

    def without(self, part: Extent) -> Ranking | None:
        """With a box hidden or a span cut. None if nothing would be left."""
