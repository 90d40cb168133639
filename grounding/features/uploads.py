"""A clip or a photo as a value that encodes itself on demand, once. Make one and ask it many questions."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from grounding.encoders.cache import Arrays
from grounding.encoders.frozen import Encoders
from grounding.encoders.owlvit import PICTURE_SIDE
from grounding.encoders.siglip import FRAME_SIDE
from grounding.features.boxes import Boxes, detect_each
from grounding.features.steps import Steps, encode_steps, step_edges_s
from grounding.files import content_digest
from grounding.media import isolation, video
from grounding.media.checks import check_file
from grounding.media.photo import Picture, read_photo
from grounding.progress import Progress, silent

CROP_SIDE = 160


class Clip:
    """`on_frame` is shown each frame that is decoded for the detector, so that nobody need decode it again."""

    def __init__(
        self, path: Path, encoders: Encoders, on_frame: Callable[["Clip", float, np.ndarray], None] | None = None
    ) -> None:
        check_file(path)
        self.path, self.encoders, self.digest, self.on_frame = path, encoders, content_digest(path), on_frame
        info = encoders.cache.one(f"probe 1|{self.digest}", self._probe)
        self.duration_s = float(info["duration_s"])
        self.size = (int(info["size"][0]), int(info["size"][1]))

    def _probe(self) -> Arrays:
        info = isolation.call(video.probe, self.path)
        return {"duration_s": torch.tensor(info.duration_s, dtype=torch.float64), "size": torch.tensor(info.size)}

    def frames(self, times_s: Sequence[float], size: tuple[int, int]) -> Iterator[np.ndarray]:
        return isolation.stream(video.frames_at, self.path, times_s, size)

    def steps(self, progress: Progress = silent) -> Steps:
        edges_s = step_edges_s(self.duration_s)

        def encode() -> Arrays:
            middles_s = ((edges_s[:-1] + edges_s[1:]) / 2).tolist()
            frames = self.frames(middles_s, (FRAME_SIDE, FRAME_SIDE))
            return encode_steps(frames, len(middles_s), self.encoders, progress)

        settings = f"steps 2|{self.encoders.siglip.picture_settings}|{self.encoders.exact}|{self.digest}"
        arrays = self.encoders.cache.one(settings, encode)
        return Steps(arrays["vectors"].float().repeat_interleave(arrays["run_lengths"], 0), arrays["change"], edges_s)

    def boxes_at(self, times_s: Sequence[float]) -> Iterator[Boxes]:
        """The boxes of the frame at each of the ascending times, as soon as each is ready."""

        def decoded(missing_s: list[float]) -> Iterator[np.ndarray]:
            for time_s, pixels in zip(missing_s, self.frames(missing_s, (PICTURE_SIDE, PICTURE_SIDE)), strict=True):
                if self.on_frame:
                    self.on_frame(self, time_s, pixels)
                yield pixels

        def detect(missing_s: list[float]) -> Iterator[Arrays]:
            return detect_each(decoded(missing_s), self.encoders.owlvit)

        settings = f"frame boxes 2|{self.encoders.owlvit.picture_settings}|{self.digest}"
        return map(Boxes.from_arrays, self.encoders.cache.each(settings, [round(float(t), 3) for t in times_s], detect))


class Photo:
    def __init__(self, path: Path, encoders: Encoders) -> None:
        check_file(path)
        self.path, self.encoders, self.digest = path, encoders, content_digest(path)
        arrays = encoders.cache.one(f"photo boxes 1|{encoders.owlvit.picture_settings}|{self.digest}", self._detect)
        self.boxes = Boxes.from_arrays(arrays)
        self.size = (int(arrays["size"][0]), int(arrays["size"][1]))

    @cached_property
    def picture(self) -> Picture:
        return isolation.call(read_photo, self.path)

    def _detect(self) -> Arrays:
        [arrays] = detect_each([self._squashed([0, 0, 1, 1], PICTURE_SIDE)], self.encoders.owlvit)
        return {**arrays, "size": torch.tensor(self.picture.size)}

    def crops(self, box_numbers: Sequence[int]) -> Tensor:
        """SigLIP's vector for what is inside each box: [len(box_numbers), D]."""

        def encode(missing: list[int]) -> list[Arrays]:
            pixels = np.stack([self._squashed(self.boxes.boxes_xyxy[n].tolist(), CROP_SIDE) for n in missing])
            return [{"crop": crop} for crop in self.encoders.siglip.embed_pictures(torch.from_numpy(pixels))]

        settings = (
            f"crops 1|{self.encoders.siglip.picture_settings}|{self.encoders.owlvit.picture_settings}|{self.digest}"
        )
        return torch.stack([a["crop"] for a in self.encoders.cache.each(settings, box_numbers, encode)]).float()

    def _squashed(self, box_xyxy: Sequence[float], side: int) -> np.ndarray:
        image = Image.fromarray(self.picture.pixels)
        x1, y1, x2, y2 = (edge * extent for edge, extent in zip(box_xyxy, image.size * 2, strict=True))
        return np.array(image.resize((side, side), Image.Resampling.BICUBIC, box=(x1, y1, x2, y2)))
