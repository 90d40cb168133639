"""A backdrop for a picture with clear parts, on which its subject can still be seen."""

import numpy as np
from PIL import Image

BACKDROPS = WHITE, _, _ = 255, 0, 128  # grey levels, the preferred first
ALIKE = 40  # levels
MOST_LOST = 0.25
SAMPLED_SIDE = 256


def backdrop_for(image: Image.Image) -> int | None:
    """The first level that hides little of an RGBA picture's outline. None if it is all clear or all solid."""
    pixels = np.asarray(image.resize((SAMPLED_SIDE, SAMPLED_SIDE), Image.Resampling.NEAREST), np.int16)
    alpha = pixels[..., 3]
    around = np.lib.stride_tricks.sliding_window_view(np.pad(alpha, 3, "edge"), (7, 7))
    weights = alpha * (around.min((2, 3)) < 255)  # what lies deeper inside does not touch the backdrop
    if not weights.any():
        return None
    lost = [np.average(np.abs(pixels[..., :3] - level).max(-1) < ALIKE, weights=weights) for level in BACKDROPS]
    return BACKDROPS[int(np.argmin(np.maximum(lost, MOST_LOST)))]


def flattened(image: Image.Image, backdrop: int | None) -> Image.Image:
    """RGBA to RGB."""
    flat = Image.new("RGB", image.size, (WHITE if backdrop is None else backdrop,) * 3)
    flat.paste(image, mask=image)
    return flat
