"""Answers, best first. `to_dict()` is the JSON that `predict` prints."""

from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Literal

Box = tuple[float, float, float, float]  # x1, y1, x2, y2 in pixels of the upright, full-size picture
PRESENT_FROM = 0.5


@dataclass(frozen=True)
class Moment:
    start: float  # seconds from the first frame
    end: float
    score: float


@dataclass(frozen=True)
class Region:
    box: Box
    score: float


@dataclass(frozen=True, kw_only=True)
class Proposal:
    start: float | None = None
    end: float | None = None
    box: Box | None = None
    score: float
    contribution: float
    set: Literal["critical", "inessential"] | None
    attention: list[float]  # over the explanation's words
    neighbours: list[int]  # the proposals that send it an edge in the relation graph
    relations: list[str]  # the type of each of those edges


@dataclass(frozen=True)
class Counterfactual:
    level: str
    kind: str
    alignment: float
    scores: list[float]  # one for each proposal
    winner: int
    changed: list[int]  # the proposals that were damaged
    removed_edges: list[list[int]]  # [to, from]; an edge that changed type is in both lists
    added_edges: list[list[int]]


@dataclass(frozen=True)
class Deletion:
    """The alignment after blanking more and more proposals."""

    deleted: list[int]
    by_contribution: list[float]
    at_random: list[float]


@dataclass(frozen=True)
class Explanation:
    alignment: float
    method: str
    set_size: int  # M
    seed: int
    words: list[str]
    proposals: list[Proposal]  # best first; the numbers elsewhere index this list
    counterfactuals: list[Counterfactual]
    deletion: Deletion


@dataclass(frozen=True)
class ObjectFrame:
    time: float
    box: Box
    score: float  # the contextual similarity, Eq. 8: similarity x weight
    weight: float  # Eq. 9: relative to the other frames, and no sign of presence
    present: bool
    confidence: float
    similarity: float  # Eq. 7
    proposals: list[Region] | None = None


@dataclass(frozen=True)
class GroundedObject:
    phrase: str
    frames: list[ObjectFrame]
    cluster: list[list[float]] | None = None  # cosines between the frames' chosen regions, as in Eq. 12


@dataclass(frozen=True, kw_only=True)
class Result:
    sentence: str
    media: Path = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        return _plain(self)

    def _repr_png_(self) -> bytes:
        """Shows the answer as a picture in a notebook."""
        from grounding.ui.figures import answer_png  # only a notebook needs matplotlib for this

        return answer_png(self)


@dataclass(frozen=True, kw_only=True)
class MomentResult(Result):
    found: bool
    confidence: float
    moments: list[Moment]
    duration: float
    considered: list[list[float]] = field(repr=False, compare=False)  # every proposal's extent
    explanation: Explanation | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class RegionResult(Result):
    found: bool
    confidence: float
    regions: list[Region]
    size: tuple[int, int]
    considered: list[list[float]] = field(repr=False, compare=False)  # every proposal's extent
    explanation: Explanation | None = field(default=None, repr=False)


@dataclass(frozen=True, kw_only=True)
class ObjectsResult(Result):
    objects: list[GroundedObject]
    size: tuple[int, int]


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        items = ((f.name, getattr(value, f.name)) for f in fields(value) if f.compare)
        return {name: _plain(item) for name, item in items if item is not None or name == "set"}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value
