"""From a frame as it is stored to the picture that a player shows: turned, mirrored, and in ordinary colours."""

from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from grounding.media import hdr

H264_COLOURS: dict[str, Any] = {"format": "yuv420p", "dst_colorspace": "ITU709", "dst_color_range": "MPEG"}


class Display:
    """How to show one stream, read from any of its frames."""

    def __init__(self, frame: av.VideoFrame) -> None:
        # The display matrix sends the pixel (x, y) to (a x + c y, b x + d y).
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self.transposed, self.mirrored = abs(b) > abs(a), a * d < b * c
        self.x_step, self.y_step = (-1 if entry < 0 else 1 for entry in ((c, b) if self.transposed else (a, d)))
        self.hdr_curve = frame.color_trc if frame.color_trc in hdr.CURVES else None
        self._scaler = VideoReformatter()

    def turned(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.transposed else size

    def rgb(self, frame: av.VideoFrame, size: tuple[int, int]) -> np.ndarray:
        """Scaled to `size` as shown: [height, width, 3]."""
        stored = self._scaler.reformat(frame, *self.turned(size), "rgb24", interpolation="BICUBIC").to_ndarray()
        pixels = np.ascontiguousarray(
            (stored.swapaxes(0, 1) if self.transposed else stored)[:: self.y_step, :: self.x_step]
        )
        return hdr.tone_mapped(pixels, self.hdr_curve) if self.hdr_curve else pixels

    def yuv(self, frame: av.VideoFrame, size: tuple[int, int]) -> av.VideoFrame:
        """The same, ready for the H.264 encoder."""
        if self.transposed or self.hdr_curve or -1 in (self.x_step, self.y_step):
            return as_yuv(self.rgb(frame, size))
        return self._scaler.reformat(frame, *size, **H264_COLOURS)


def as_yuv(pixels: np.ndarray) -> av.VideoFrame:
    return av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(**H264_COLOURS)
