"""A clip as one SigLIP vector a second, without paying for every second."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from grounding.core import turns
from grounding.core.progress import Progress
from grounding.encoders.runtime import Arrays, batches
from grounding.encoders.siglip import Siglip

FRAME_WORK = 0.1


@dataclass(frozen=True)
class Sampling:
    """Which of a clip's seconds share one encoded frame."""

    chunk_steps: int = 16
    runs_per_chunk: int = 10
    longest_run: int = 3  # so every step is next to an encoded one
    same_picture: float = 1e-4  # mean squared difference of thumbnails: about three grey levels
    thumbnail_side: int = 16

    @staticmethod
    def of(steps: int, exact: bool) -> "Sampling":
        """Past five minutes, the wait matters more than the last point of overlap."""
        return Sampling(longest_run=1) if exact else Sampling(runs_per_chunk=8) if steps > 300 else Sampling()


@dataclass(frozen=True)
class Steps:
    vectors: Tensor  # [n, D]
    change: Tensor  # [n]: how much the picture differs from the step before, 0..1
    edges_s: Tensor  # [n + 1]: step i lasts from edges_s[i] to edges_s[i + 1]

    def __len__(self) -> int:
        return len(self.vectors)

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


def step_edges_s(duration_s: float) -> Tensor:
    """Whole seconds; the last step takes up the remainder, so that none is a sliver."""
    steps = max(1, math.floor(duration_s + 0.5))
    return torch.tensor([*range(steps), duration_s], dtype=torch.float64)


def similar_runs(thumbnails: np.ndarray, sampling: Sampling) -> list[range]:
    """Merges neighbouring steps, most alike first (Ward's criterion), so that cuts stay between runs."""
    runs = [range(step, step + 1) for step in range(len(thumbnails))]

    def merging_cost(a: range, b: range) -> float:
        if len(a) + len(b) > sampling.longest_run:
            return math.inf
        difference = np.square(thumbnails[a].mean(0) - thumbnails[b].mean(0)).mean()
        return float(difference) * 2 * len(a) * len(b) / (len(a) + len(b))

    while len(runs) > 1:
        cost, at = min((merging_cost(runs[n], runs[n + 1]), n) for n in range(len(runs) - 1))
        if cost == math.inf or (len(runs) <= sampling.runs_per_chunk and cost > sampling.same_picture):
            break
        runs[at : at + 2] = [range(runs[at].start, runs[at + 1].stop)]
    return runs


def encode_pieces(
    frames: Iterable[np.ndarray], total: int, siglip: Siglip, sampling: Sampling, progress: Progress
) -> Iterator[Arrays]:
    """Yields each chunk of the `total` frames as soon as it is encoded, at one frame for each run of similar steps.

    Frames stream through, so memory is flat in the length.
    """
    waiting: deque[tuple[np.ndarray, list[range]]] = deque()
    size = (sampling.thumbnail_side, sampling.thumbnail_side)

    def representatives() -> Iterator[np.ndarray]:
        for chunk in batches(frames, sampling.chunk_steps):
            small = np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in chunk])
            waiting.append((small, runs := similar_runs(small / np.float32(255), sampling)))
            yield from (chunk[run[(len(run) - 1) // 2]] for run in runs)

    done, vectors = 0, []
    progress(0, "Watching the clip")
    for vector in turns.CLIPS.in_turn(siglip.embed_each(representatives()), total * FRAME_WORK, FRAME_WORK, progress):
        vectors.append(vector)
        thumbnails, runs = waiting[0]
        done += len(runs[len(vectors) - 1])
        if len(vectors) == len(runs):
            lengths = torch.tensor([len(run) for run in runs])
            yield {"vectors": torch.stack(vectors), "run_lengths": lengths, "thumbnails": torch.from_numpy(thumbnails)}
            waiting.popleft()
            vectors = []
        progress(done / total, "Watching the clip")


def joined_pieces(pieces: Sequence[Arrays], edges_s: Tensor) -> Steps:
    vectors, lengths, thumbnails = (
        torch.cat([p[name] for p in pieces]) for name in ("vectors", "run_lengths", "thumbnails")
    )
    change = (thumbnails / 255).diff(dim=0, prepend=thumbnails[:1] / 255).abs().mean((1, 2, 3))
    return Steps(vectors.float().repeat_interleave(lengths, 0), change, edges_s)
