"""A clip as one SigLIP vector a second, without paying for every second."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from grounding.core.extents import Span
from grounding.encoders.transformer import Merging

FEWEST_RUNS = 8  # unless they show the same picture


@dataclass(frozen=True)
class Sampling:
    """Which of a clip's seconds share one encoded frame, and how finely that is encoded."""

    share: float = 0.625  # of the steps that are encoded, at most
    longest_run: int = 3  # so every step is next to an encoded one
    same_picture: float = 1e-4  # mean squared difference of thumbnails: about three grey levels
    thumbnail_side: int = 16
    merging: Merging = tuple((layer, 12) for layer in range(11))  # from 196 tokens to 64

    @staticmethod
    def of(steps: int, exact: bool, merges_tokens: bool) -> "Sampling":
        if exact:
            return Sampling(longest_run=1, merging=())
        if (
            steps <= 45 or not merges_tokens
        ):  # a short clip is mostly one scene, whose frames differ too little to survive merging
            return Sampling(merging=())
        if steps <= 300:
            return Sampling()
        return Sampling(share=0.5, merging=((1, 50), (4, 46), (7, 36)))  # the wait matters more than the last point

    def thumbnail(self, frame: np.ndarray) -> np.ndarray:
        return cv2.resize(frame, (self.thumbnail_side,) * 2, interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Steps:
    vectors: Tensor  # [n, D]
    change: Tensor  # [n]: how much the picture differs from the step before, 0..1
    edges_s: Tensor  # [n + 1]: step i lasts from edges_s[i] to edges_s[i + 1]
    ends_s: Tensor | None = None  # [n]: where seconds were cut out, a step ends before the next begins

    def __len__(self) -> int:
        return len(self.vectors)

    def extents(self, windows: Tensor) -> Tensor:
        """[T, 2] in steps to the same in seconds."""
        ends_s = self.edges_s[1:] if self.ends_s is None else self.ends_s
        return torch.stack([self.edges_s[windows[:, 0]], ends_s[windows[:, 1] - 1]], dim=-1)

    def each(self) -> Tensor:
        """Every step's own extent: [n, 2]."""
        return self.extents(torch.arange(len(self))[:, None] + torch.tensor([0, 1]))

    def only(self, kept: Tensor) -> "Steps":
        """The ascending steps, joined up. The change across a join is the largest of those that it skips."""
        spans_s, joins = self.each()[kept], torch.searchsorted(kept, torch.arange(len(self)))
        change = self.change.new_zeros(len(kept) + 1).scatter_reduce(0, joins, self.change, "amax")
        return Steps(self.vectors[kept], change[:-1], torch.cat([spans_s[:, 0], spans_s[-1:, 1]]), spans_s[:, 1])

    def outside(self, spans_s: Sequence[Span]) -> Tensor:
        """The steps whose middles lie in none of the spans."""
        middles_s, (starts_s, ends_s) = self.each().mean(1, keepdim=True), torch.tensor(spans_s).view(-1, 2).T
        return ((middles_s < starts_s) | (middles_s >= ends_s)).all(1).nonzero()[:, 0]

    def cut(self, first: int, end: int) -> "Steps":
        return Steps(self.vectors[first:end], self.change[first:end], self.edges_s[first : end + 1])

    def within(self, start_s: float, end_s: float) -> "Steps":
        covered = steps_covering(self.edges_s, start_s, end_s)
        part = self.cut(covered.start, covered.stop)
        return Steps(part.vectors, part.change, part.edges_s.clamp(start_s, end_s))


def steps_covering(edges_s: Tensor, start_s: float, end_s: float) -> range:
    """At least one."""
    first = min(int((edges_s[1:] <= start_s).sum()), len(edges_s) - 2)
    return range(first, max(first + 1, int((edges_s[:-1] < end_s).sum())))


def similar_runs(thumbnails: np.ndarray, sampling: Sampling) -> list[range]:
    """Merges neighbouring steps, most alike first (Ward's criterion), so that cuts stay between runs."""
    runs = [range(step, step + 1) for step in range(len(thumbnails))]
    most = max(FEWEST_RUNS, round(sampling.share * len(runs)))

    def merging_cost(a: range, b: range) -> float:
        if len(a) + len(b) > sampling.longest_run:
            return math.inf
        difference = np.square(thumbnails[a].mean(0) - thumbnails[b].mean(0)).mean()
        return float(difference) * 2 * len(a) * len(b) / (len(a) + len(b))

    while len(runs) > 1:
        cost, at = min((merging_cost(runs[n], runs[n + 1]), n) for n in range(len(runs) - 1))
        if cost == math.inf or (len(runs) <= most and cost > sampling.same_picture):
            break
        runs[at : at + 2] = [range(runs[at].start, runs[at + 1].stop)]
    return runs


def stand_ins(runs: Sequence[range], glanced: Sequence[int]) -> list[int]:
    """For each step, the one whose frame is encoded for it: the nearest in its run that is encoded anyway."""
    choices = ([step for step in run if step in glanced] or [run[(len(run) - 1) // 2]] for run in runs)
    return [
        min(own, key=lambda other: abs(other - step)) for run, own in zip(runs, choices, strict=True) for step in run
    ]
