"""A clip as a value that encodes itself on demand, once. Make one and ask it many questions."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from grounding.core import turns
from grounding.core.files import content_digest
from grounding.core.progress import Progress, silent
from grounding.encoders.owlvit import DETECTION_WORK
from grounding.encoders.runtime import Arrays
from grounding.features.boxes import Boxes
from grounding.features.encoders import Encoders
from grounding.features.steps import Sampling, Steps, encode_steps, step_edges_s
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

    def steps(self, progress: Progress = silent) -> Steps:
        edges_s, siglip = step_edges_s(self.duration_s), self.encoders.siglip
        sampling = Sampling.of(len(edges_s) - 1, self.encoders.exact)

        def encode() -> Arrays:
            middles_s = ((edges_s[:-1] + edges_s[1:]) / 2).tolist()
            frames = self.frames(middles_s, (siglip.settings.frame_side, siglip.settings.frame_side))
            return encode_steps(frames, len(middles_s), siglip, sampling, progress)

        arrays = self.encoders.cache.one(("steps", siglip.picture_key, sampling, self.digest), encode)
        return Steps(arrays["vectors"].float().repeat_interleave(arrays["run_lengths"], 0), arrays["change"], edges_s)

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
