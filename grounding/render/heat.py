"""Heat as colour, for the page and the figures."""

from collections.abc import Sequence

import numpy as np
from PIL import ImageColor

from grounding.render import palette

WARM = 0.05  # of the hottest cell
STOPS, OPACITY = (0.1, 0.3, 0.65, 1), (0, 110, 165, 195)


def coloured(heat: Sequence[Sequence[float]]) -> np.ndarray:
    """[rows, columns] to RGBA. The top tenth of the warm cells is the brightest, so one peak cannot hide the rest."""
    values = np.clip(heat, 0, None)
    level = values / max(np.percentile(values[values >= WARM * values.max()], 90), 1e-12)
    channels = [*zip(*map(ImageColor.getrgb, palette.HEAT), strict=True), OPACITY]
    return np.stack([np.interp(level, STOPS, channel) for channel in channels], axis=-1).astype(np.uint8)
