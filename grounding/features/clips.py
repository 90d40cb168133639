"""A clip as a value that encodes itself on demand, once. Make one and ask it many questions."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, cycle, groupby, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from grounding.core import turns
from grounding.core.extents import Span
from grounding.core.files import content_digest
from grounding.core.progress import Progress, silent
from grounding.encoders import relevance
from grounding.encoders.owlvit import DETECTION_WORK
from grounding.encoders.runtime import Arrays
from grounding.features.boxes import Boxes, squashed
from grounding.features.encoders import Encoders
from grounding.features.steps import Steps
from grounding.features.timeline import Timeline
from grounding.features.viewing import GLANCING, Viewing, Watched
from grounding.media import isolation, motion, video
from grounding.media.checks import check_file
from grounding.media.motion import Flow

DECODING_WORK = 0.05  # of one wanted frame, or one second of flow
FRAMES_KEPT = 24  # of those that the detector saw, for their crops


class Clip:
    """`on_frame` is shown each frame that is decoded for the detector, so that nobody need decode it again."""

    def __init__(
        self, path: Path, encoders: Encoders, on_frame: Callable[["Clip", float, np.ndarray], None] | None = None
    ) -> None:
        check_file(path)
        self.path, self.encoders, self.digest, self.on_frame = path, encoders, content_digest(path), on_frame
        info = encoders.cache.one(("probe", self.digest), self._probe)
        self.duration_s = float(info["duration_s"])
        self.size = (int(info["size"][0]), int(info["size"][1]))
        self.timeline, self._glimpses = Timeline.of(self.duration_s, info["keys_s"]), dict[int, np.ndarray]()
        self._detected = deque[tuple[float, np.ndarray]](maxlen=FRAMES_KEPT)
        self._motion_key = ("motion", motion.PER_S, motion.SIDE, motion.GRID, self.digest)

    def _probe(self) -> Arrays:
        info = turns.COPIES.once(lambda: isolation.call(video.probe, self.path))
        return {name: torch.tensor(value, dtype=torch.float64) for name, value in vars(info).items()}

    def frames(self, times_s: Sequence[float], size: tuple[int, int]) -> Iterator[np.ndarray]:
        return isolation.stream(video.frames_at, self.path, times_s, size)

    def step_frames(self, steps: Sequence[int]) -> Iterator[np.ndarray]:
        """The frames of the ascending steps. Two decoders take alternate pieces, where each can start at its own."""
        timeline, size = self.timeline, (self.encoders.siglip.settings.frame_side,) * 2
        by_piece = [list(own) for _, own in groupby(steps, partial(bisect_right, [p.start for p in timeline.pieces]))]
        count = min(len(by_piece), 2 if timeline.pieces_stand_alone else 1)
        shares = ([timeline.times_s[step] for own in by_piece[n::count] for step in own] for n in range(count))
        decoders = isolation.streams(video.frames_at, [(self.path, times_s, size, count == 1) for times_s in shares])
        for own, decoder in zip(by_piece, cycle(decoders)):
            yield from islice(decoder, len(own))
        yield from chain(*decoders)  # nothing is left, but only a decoder that has finished is used again

    def glimpses(self, steps: Sequence[int], progress: Progress) -> list[np.ndarray]:
        """The frames of a few steps. They are kept, so that the filmstrip and the glance share one decoding."""
        if missing := [step for step in steps if step not in self._glimpses]:
            frames = turns.COPIES.in_turn(
                self.step_frames(missing), len(missing) * DECODING_WORK, DECODING_WORK, progress
            )
            for done, (step, frame) in enumerate(zip(missing, frames, strict=True), 1):
                self._glimpses[step] = frame
                progress(done / len(missing), GLANCING)
        return [self._glimpses[step] for step in steps]

    def steps(self, progress: Progress = silent, segment: Span | None = None) -> Steps:
        return Viewing(self, segment, progress).finished()

    def steps_so_far(
        self, progress: Progress, segment: Span | None, pointed_at: Callable[[], Sequence[Span]]
    ) -> Iterator[Watched]:
        return Viewing(self, segment, progress).sharpening(pointed_at)

    def motion(self, seconds: Sequence[int], progress: Progress = silent) -> Iterator[np.ndarray]:
        """The optical flow through each of the ascending whole seconds, as `Flow.cells`."""

        def measure(missing: list[int]) -> Iterator[Arrays]:
            flows = isolation.stream(motion.flows_and_frames, self.path, missing)
            return (
                _as_arrays(flow)
                for flow in turns.COPIES.in_turn(flows, len(missing) * DECODING_WORK, DECODING_WORK, progress)
                if isinstance(flow, Flow)
            )

        return (
            arrays["flow"].float().numpy() for arrays in self.encoders.cache.each(self._motion_key, seconds, measure)
        )

    def boxes_at(
        self, times_s: Sequence[float], progress: Progress = silent, followed: Sequence[int] = ()
    ) -> Iterator[Boxes]:
        """The boxes of the frame at each of the ascending times, as soon as each is ready.

        The same decoding leaves the `motion` of the `followed` seconds in the cache.
        """
        owlvit, cache = self.encoders.owlvit, self.encoders.cache

        def decoded(missing_s: list[float]) -> Iterator[np.ndarray]:
            seconds, due_s = sorted({*followed} - {*cache.known(self._motion_key, followed)}), iter(missing_s)
            for item in isolation.stream(
                motion.flows_and_frames, self.path, seconds, missing_s, (owlvit.settings.side,) * 2
            ):
                if isinstance(item, Flow):
                    cache.put(self._motion_key, item.second, _as_arrays(item))
                    continue
                self._detected.append((time_s := next(due_s), item))
                if self.on_frame:
                    self.on_frame(self, time_s, item)
                yield item

        def detect(missing_s: list[float]) -> Iterator[Arrays]:
            found = owlvit.detect_each(decoded(missing_s))
            return turns.CLIPS.in_turn(found, len(missing_s) * DETECTION_WORK, DETECTION_WORK, progress)

        key = ("frame boxes", owlvit.picture_key, self.digest)
        return map(Boxes.from_arrays, self.encoders.cache.each(key, [round(float(t), 3) for t in times_s], detect))

    def crop_at(self, time_s: float, box_xyxy: Sequence[float]) -> Tensor:
        """SigLIP's vector for what is inside a box, given as fractions of the frame: [D]."""
        siglip, side, time_s = self.encoders.siglip, self.encoders.owlvit.settings.side, round(time_s, 3)

        def encode() -> Arrays:
            [frame] = [pixels for kept_s, pixels in self._detected if kept_s == time_s][:1] or self.frames(
                [time_s], (side, side)
            )
            crops = squashed(frame, [box_xyxy], siglip.settings.crop_side)
            return {"crop": turns.PHOTOS.once(lambda: next(siglip.embed_each(crops)))}

        key = ("frame crop", siglip.picture_key, side, self.digest, time_s, tuple(box_xyxy))
        return self.encoders.cache.one(key, encode)["crop"].float()

    def relevance(self, time_s: float, gradient: Tensor) -> Tensor:
        """A gradient [D] on the vector of the frame at that time, as a grid of its patches."""
        siglip = self.encoders.siglip
        [frame] = self.frames([time_s], (siglip.settings.frame_side,) * 2)
        return turns.PHOTOS.once(lambda: relevance.of_vector(siglip.pictures, frame, gradient))


def _as_arrays(flow: Flow) -> Arrays:
    return {"flow": torch.from_numpy(flow.cells)}
