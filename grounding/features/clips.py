"""A clip as a value that encodes itself on demand, once. Make one and ask it many questions."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from grounding.core import turns
from grounding.core.extents import Span
from grounding.core.files import content_digest
from grounding.core.progress import Progress, silent
from grounding.encoders.owlvit import DETECTION_WORK
from grounding.encoders.runtime import Arrays
from grounding.features.boxes import Boxes
from grounding.features.encoders import Encoders
from grounding.features.steps import Sampling, Steps, encode_pieces, joined_pieces, step_edges_s, steps_covering
from grounding.media import isolation, video
from grounding.media.checks import check_file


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

    def _probe(self) -> Arrays:
        info = turns.COPIES.once(lambda: isolation.call(video.probe, self.path))
        return {"duration_s": torch.tensor(info.duration_s, dtype=torch.float64), "size": torch.tensor(info.size)}

    def frames(self, times_s: Sequence[float], size: tuple[int, int]) -> Iterator[np.ndarray]:
        return isolation.stream(video.frames_at, self.path, times_s, size)

    def steps(self, progress: Progress = silent, segment: Span | None = None) -> Steps:
        """Each piece is cached as soon as it is ready, so stopped work goes on, and a segment costs only its own."""
        edges_s, siglip = step_edges_s(self.duration_s), self.encoders.siglip
        sampling, middles_s = Sampling.of(len(edges_s) - 1, self.encoders.exact), (edges_s[:-1] + edges_s[1:]) / 2
        wanted, length = steps_covering(edges_s, *(segment or (0, self.duration_s))), sampling.chunk_steps
        starts = range(wanted.start // length * length, wanted.stop, length)

        def encode(missing: list[int]) -> Iterator[Arrays]:
            times_s = torch.cat([middles_s[start : start + length] for start in missing]).tolist()
            frames = self.frames(times_s, (siglip.settings.frame_side, siglip.settings.frame_side))
            return encode_pieces(frames, len(times_s), siglip, sampling, progress)

        pieces = list(self.encoders.cache.each(("steps", siglip.picture_key, sampling, self.digest), starts, encode))
        steps = joined_pieces(pieces, edges_s[starts[0] : starts[-1] + length + 1])
        return steps.within(*segment) if segment else steps

    def boxes_at(self, times_s: Sequence[float], progress: Progress = silent) -> Iterator[Boxes]:
        """The boxes of the frame at each of the ascending times, as soon as each is ready."""
        owlvit = self.encoders.owlvit

        def decoded(missing_s: list[float]) -> Iterator[np.ndarray]:
            for time_s, pixels in zip(missing_s, self.frames(missing_s, (owlvit.settings.side,) * 2), strict=True):
                if self.on_frame:
                    self.on_frame(self, time_s, pixels)
                yield pixels

        def detect(missing_s: list[float]) -> Iterator[Arrays]:
            found = owlvit.detect_each(decoded(missing_s))
            return turns.CLIPS.in_turn(found, len(missing_s) * DETECTION_WORK, DETECTION_WORK, progress)

        key = ("frame boxes", owlvit.picture_key, self.digest)
        return map(Boxes.from_arrays, self.encoders.cache.each(key, [round(float(t), 3) for t in times_s], detect))
