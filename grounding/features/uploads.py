"""A clip or a photo as a value that encodes itself on demand, once. Make one and ask it many questions."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from grounding.core import turns
from grounding.core.files import content_digest
from grounding.core.progress import Progress, silent
from grounding.encoders.runtime import Arrays
from grounding.features.boxes import Boxes
from grounding.features.encoders import Encoders
from grounding.features.steps import Sampling, Steps, encode_steps, step_edges_s
from grounding.media import isolation, video
from grounding.media.checks import check_file
from grounding.media.photo import Picture, read_photo

DETECTION_WORK = 0.4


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


class Photo:
    def __init__(self, path: Path, encoders: Encoders) -> None:
        check_file(path)
        self.path, self.encoders, self.digest = path, encoders, content_digest(path)
        self._picture: Picture | None = None
        arrays = encoders.cache.one(("photo boxes", encoders.owlvit.picture_key, self.digest), self._detect)
        self.boxes = Boxes.from_arrays(arrays)
        self.size = (int(arrays["size"][0]), int(arrays["size"][1]))

    @property
    def picture(self) -> Picture:
        # Not a cached_property: before Python 3.12 those share one lock, and every photo would wait for the slowest.
        if self._picture is None:
            side = self.encoders.owlvit.settings.photo_side
            self._picture = turns.PHOTOS.once(lambda: isolation.call(read_photo, self.path, side))
        return self._picture

    def _detect(self) -> Arrays:
        owlvit = self.encoders.owlvit
        [arrays] = turns.PHOTOS.in_turn(
            owlvit.detect_each([self._squashed([0, 0, 1, 1], owlvit.settings.side)]), DETECTION_WORK
        )
        return {**arrays, "size": torch.tensor(self.picture.size)}

    def crops(self, box_numbers: Sequence[int]) -> Tensor:
        """SigLIP's vector for what is inside each box: [len(box_numbers), D]."""
        siglip = self.encoders.siglip

        def encode(missing: list[int]) -> list[Arrays]:
            pictures = [self._squashed(self.boxes.boxes_xyxy[n].tolist(), siglip.settings.crop_side) for n in missing]
            return [{"crop": crop} for crop in turns.PHOTOS.in_turn(siglip.embed_each(pictures), 0)]

        key = ("crops", siglip.picture_key, self.encoders.owlvit.picture_key, self.digest)
        return torch.stack([a["crop"] for a in self.encoders.cache.each(key, box_numbers, encode)]).float()

    def _squashed(self, box_xyxy: Sequence[float], side: int) -> np.ndarray:
        image = Image.fromarray(self.picture.pixels)
        x1, y1, x2, y2 = (edge * extent for edge, extent in zip(box_xyxy, image.size * 2, strict=True))
        return np.array(image.resize((side, side), Image.Resampling.BICUBIC, box=(x1, y1, x2, y2)))
