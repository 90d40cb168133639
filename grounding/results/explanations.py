from dataclasses import dataclass
from typing import Literal

from grounding.core.extents import Box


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
