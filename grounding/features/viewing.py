"""Encoding a clip's steps in any order: a glance at a few frames, then piece by piece. No frame is encoded twice."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, tee
from typing import NamedTuple, Protocol

import numpy as np
import torch

from grounding.core import turns
from grounding.core.extents import Span
from grounding.core.progress import Progress
from grounding.encoders.runtime import Arrays
from grounding.features.encoders import Encoders
from grounding.features.steps import Sampling, Steps, similar_runs, stand_ins, steps_covering
from grounding.features.timeline import Timeline

PIECE_WORK = 0.5
CLOSER_SHARE = 0.25  # of the pieces, at most, are looked at out of turn
UPDATES = 3  # while the rest is filled in
GLANCING, WATCHING = "Glancing through the clip", "Watching the clip"


class Watched(NamedTuple):
    steps: Steps
    seen_s: list[Span] | None  # None once all of it is


class Footage(Protocol):
    digest: str
    encoders: Encoders
    timeline: Timeline

    def step_frames(self, steps: Sequence[int]) -> Iterator[np.ndarray]: ...
    def glimpses(self, steps: Sequence[int], progress: Progress) -> list[np.ndarray]: ...


class Viewing:
    """What is known of a clip, or of a segment of it. Each piece is cached as soon as it is ready."""

    def __init__(self, clip: Footage, segment: Span | None, progress: Progress) -> None:
        self.clip, self.segment, self.progress = clip, segment, progress
        self.siglip, self.cache, edges_s = clip.encoders.siglip, clip.encoders.cache, clip.timeline.edges_s
        self.sampling = Sampling.of(len(edges_s) - 1, clip.encoders.exact, clip.encoders.settings.merges_tokens)
        wanted = steps_covering(edges_s, *(segment or (0, math.inf)))
        self.pieces = [
            piece for piece in clip.timeline.pieces if piece.start < wanted.stop and wanted.start < piece.stop
        ]
        self.key = (self.siglip.picture_key, self.sampling, clip.digest)
        self.encoded = self.cache.known(("piece", *self.key), self.pieces)
        self.glances = self.cache.known(("glance", *self.key), self._glanced(self.unseen))

    @property
    def unseen(self) -> list[range]:
        return [piece for piece in self.pieces if piece not in self.encoded]

    def finished(self) -> Steps:
        deque(self.encode(self.unseen), 0)
        return self.so_far().steps

    def sharpening(self, pointed_at: Callable[[], Sequence[Span]]) -> Iterator[Watched]:
        """After the glance, after a look round the spans of `pointed_at`, and a few times more. The last is whole."""
        if len(self.unseen) > 1 and self._glanced(self.unseen):
            self.glance()
            yield self.so_far()
            if self.clip.timeline.keys_are_near:
                deque(self.encode(self._around(pointed_at())), 0)
                yield self.so_far()
        rest = self.unseen
        for done, _ in enumerate(self.encode(rest), 1):
            if done % max(2, -(-len(rest) // UPDATES)) == 0 and done < len(rest):
                yield self.so_far()
        yield self.so_far()

    def glance(self) -> None:
        def encode(steps: list[int]) -> Iterator[Arrays]:
            frames = self.clip.glimpses(steps, self.progress)
            vectors = self.siglip.embed_each(frames, self.sampling.merging)
            for frame, vector in zip(frames, turns.CLIPS.in_turn(vectors, 0, 0, self.progress), strict=True):
                yield {"vectors": vector[None], "thumbnails": torch.from_numpy(self.sampling.thumbnail(frame))[None]}

        steps = self._glanced(self.unseen)
        for step, arrays in zip(steps, self.cache.each(("glance", *self.key), steps, encode), strict=True):
            self.glances[step] = arrays
            self.progress(len(self.glances) / len(self.clip.timeline.glanced), GLANCING)

    def encode(self, pieces: Sequence[range]) -> Iterator[None]:
        """Yields after each of the ascending pieces, which is when it can be stopped at no loss."""

        def in_turn(missing: list[range]) -> Iterator[Arrays]:
            self.progress(len(self.encoded) / len(self.pieces), WATCHING)
            return turns.CLIPS.in_turn(self._encoded(missing), PIECE_WORK * len(self.unseen), PIECE_WORK, self.progress)

        for piece, arrays in zip(pieces, self.cache.each(("piece", *self.key), pieces, in_turn), strict=True):
            self.encoded[piece] = arrays
            self.progress(len(self.encoded) / len(self.pieces), WATCHING)
            yield

    def so_far(self) -> Watched:
        """A step that is not yet seen is taken to look like the nearest one that is."""
        glanced = self._glanced(self.unseen)
        known = {range(step, step + 1): arrays for step, arrays in self.glances.items() if step in glanced}
        known = dict(sorted((known | self.encoded).items(), key=lambda item: item[0].start))
        vectors, thumbnails = (
            torch.cat([arrays[name] for arrays in known.values()]) for name in ("vectors", "thumbnails")
        )
        seen, first, end = (
            torch.tensor([step for part in known for step in part]),
            self.pieces[0].start,
            self.pieces[-1].stop,
        )
        nearest = torch.searchsorted(seen[:-1] + seen[1:], 2 * torch.arange(first, end))
        thumbnails, edges_s = thumbnails[nearest] / 255, self.clip.timeline.edges_s
        change = thumbnails.diff(dim=0, prepend=thumbnails[:1]).abs().mean((1, 2, 3))
        steps = Steps(vectors[nearest].float(), change, edges_s[first : end + 1])
        seen_s = [(float(edges_s[part.start]), float(edges_s[part.stop])) for part in known]
        return Watched(steps.within(*self.segment) if self.segment else steps, seen_s if self.unseen else None)

    def _glanced(self, pieces: Sequence[range]) -> list[int]:
        return [step for step in self.clip.timeline.glanced if any(step in piece for piece in pieces)]

    def _around(self, spans_s: Sequence[Span]) -> list[range]:
        """The unseen pieces nearest to the spans' ends, which the glance places least well. The first span leads."""
        steps = torch.searchsorted(self.clip.timeline.edges_s, torch.tensor(spans_s, dtype=torch.float64).flatten())
        nearest = (min(self.unseen, key=lambda piece: abs(piece[0] + piece[-1] - 2 * step)) for step in steps.tolist())
        most = min(len(self.unseen) - 1, max(2, int(CLOSER_SHARE * len(self.pieces))))
        return sorted(list(dict.fromkeys(nearest))[:most], key=lambda piece: piece.start)

    def _encoded(self, pieces: list[range]) -> Iterator[Arrays]:
        """One frame for each run of similar steps. Frames stream through, so memory is flat in the length."""
        sampling = self.sampling

        def plans() -> Iterator[_Plan]:
            frames = self.clip.step_frames([step for piece in pieces for step in piece])
            for piece in pieces:
                chunk = list(frames if piece == pieces[-1] else islice(frames, len(piece)))  # lets the decoder finish
                small = np.stack([sampling.thumbnail(frame) for frame in chunk])
                runs = [piece[run.start : run.stop] for run in similar_runs(small / np.float32(255), sampling)]
                shown = stand_ins(runs, self.clip.timeline.glanced)
                new = [step for step in dict.fromkeys(shown) if step not in self.glances]
                yield _Plan(small, shown, new, deque(chunk[step - piece.start] for step in new))

        planned, ahead = tee(plans())  # a GPU's batch spans many pieces
        vectors = self.siglip.embed_each((p.frames.popleft() for p in ahead for _ in p.new), sampling.merging)
        for plan in planned:
            own = {step: next(vectors) for step in plan.new}
            shown = [own[step] if step in own else self.glances[step]["vectors"][0] for step in plan.shown]
            yield {"vectors": torch.stack(shown), "thumbnails": torch.from_numpy(plan.thumbnails)}


class _Plan(NamedTuple):
    thumbnails: np.ndarray
    shown: list[int]  # for each step, the one that stands in for it
    new: list[int]  # those of them that are still to be encoded
    frames: deque[np.ndarray]
