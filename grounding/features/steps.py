"""A clip as one SigLIP vector a second, without paying for every second."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from grounding.encoders.cache import Arrays
from grounding.encoders.frozen import Encoders
from grounding.encoders.runtime import batches
from grounding.progress import Progress

CHUNK_STEPS = 16
RUNS_PER_CHUNK = 10
LONG_CLIP_STEPS, LONG_CLIP_RUNS_PER_CHUNK = 300, 8  # here the wait matters more than the last point of overlap
LONGEST_RUN = 3  # so every step is next to an encoded one
SAME_PICTURE = 1e-4  # mean squared difference of thumbnails: about three grey levels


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
        first = min(int((self.edges_s[1:] <= start_s).sum()), len(self) - 1)
        part = self.cut(first, max(first + 1, int((self.edges_s[:-1] < end_s).sum())))
        return Steps(part.vectors, part.change, part.edges_s.clamp(start_s, end_s))


def step_edges_s(duration_s: float) -> Tensor:
    """Whole seconds; the last step takes up the remainder, so that none is a sliver."""
    steps = max(1, math.floor(duration_s + 0.5))
    return torch.tensor([*range(steps), duration_s], dtype=torch.float64)


def similar_runs(thumbnails: np.ndarray, most_runs: int) -> list[range]:
    """Merges neighbouring steps, most alike first (Ward's criterion), so that cuts stay between runs."""
    runs = [range(step, step + 1) for step in range(len(thumbnails))]

    def merging_cost(a: range, b: range) -> float:
        if len(a) + len(b) > LONGEST_RUN:
            return math.inf
        difference = np.square(thumbnails[a].mean(0) - thumbnails[b].mean(0)).mean()
        return float(difference) * 2 * len(a) * len(b) / (len(a) + len(b))

    while len(runs) > 1:
        cost, at = min((merging_cost(runs[n], runs[n + 1]), n) for n in range(len(runs) - 1))
        if cost == math.inf or (len(runs) <= most_runs and cost > SAME_PICTURE):
            break
        runs[at : at + 2] = [range(runs[at].start, runs[at + 1].stop)]
    return runs


def encode_steps(frames: Iterable[np.ndarray], total: int, encoders: Encoders, progress: Progress) -> Arrays:
    """Encodes one frame for each run of similar steps. Frames stream through, so memory is flat in the length."""
    lengths: list[int] = []
    thumbnails: list[np.ndarray] = []
    most_runs = RUNS_PER_CHUNK if total <= LONG_CLIP_STEPS else LONG_CLIP_RUNS_PER_CHUNK

    def representatives() -> Iterator[np.ndarray]:
        for chunk in batches(frames, CHUNK_STEPS):
            progress(len(thumbnails) / total, "Watching the clip")
            small = np.stack([cv2.resize(f, (16, 16), interpolation=cv2.INTER_AREA) for f in chunk]) / np.float32(255)
            thumbnails.extend(small)
            singles = [range(step, step + 1) for step in range(len(chunk))]
            for run in singles if encoders.exact else similar_runs(small, most_runs):
                lengths.append(len(run))
                yield chunk[run[(len(run) - 1) // 2]]

    vectors = [
        encoders.siglip.embed_pictures(torch.from_numpy(np.stack(batch)))
        for batch in batches(representatives(), encoders.siglip.batch_size)
    ]
    change = np.abs(np.diff(np.stack(thumbnails), axis=0, prepend=thumbnails[0][None])).mean(axis=(1, 2, 3))
    return {"vectors": torch.cat(vectors), "run_lengths": torch.tensor(lengths), "change": torch.from_numpy(change)}
